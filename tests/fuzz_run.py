"""Runs the libFuzzer targets of tests/fuzz/, one after the other, each until its first finding.

The folder has the programs. Their corpora stay there from run to run, and so do their logs and findings.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import re
import resource
import subprocess
import sys
from pathlib import Path

from fuzz_seeds import SEEDS

# As the program gives its own threads.
STACK_BYTES = 64 << 20
FLAGS = ["-max_len=4096", "-timeout=20", "-rss_limit_mb=2048", "-print_final_stats=1", "-reload=0"]


def fuzz(folder: Path, target: str, seconds: int) -> tuple[str, bool]:
    """A line about the run, and whether it has found nothing."""
    corpus, log = folder / "corpus" / target, folder / f"{target}.log"
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in SEEDS[target]():
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)

    def set_limits() -> None:
        for limit, value in ((resource.RLIMIT_STACK, STACK_BYTES), (resource.RLIMIT_CPU, seconds)):
            resource.setrlimit(limit, (value, resource.getrlimit(limit)[1]))

    with log.open("wb") as output:
        status = subprocess.call(
            [folder / target, *FLAGS, f"-artifact_prefix={folder / target}-", corpus],
            env={**os.environ, "UBSAN_OPTIONS": "print_stacktrace=1"},
            stderr=output,
            preexec_fn=set_limits,
        )
    text = log.read_text(errors="replace")

    def last(pattern: str) -> str:
        return str(["0", *re.findall(pattern, text)][-1])

    runs, covered = int(last(r"executed_units: (\d+)")), last(r" cov: (\d+)")
    edges = last(r"\((\d+) inline 8-bit counters")
    findings = "no finding" if status == 0 else f"a finding: see {log}"
    return f"{target}: {runs:,} runs, {covered} of {edges} edges covered, {findings}", status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("target", choices=["all", *SEEDS])
    parser.add_argument("seconds", type=int, help="of CPU time, for each target")
    options = parser.parse_args()
    targets = SEEDS if options.target == "all" else [options.target]
    outcomes = [fuzz(options.folder, target, options.seconds) for target in targets]
    print("\n".join(line for line, _ in outcomes))
    return 0 if all(is_clean for _, is_clean in outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
