"""Checks the SQL cases of tests/sql/, whose form tests/README.md describes.

sqlfile.py --command 'build/galley sql' FILE...
"""

from __future__ import annotations

import argparse
import csv
import io
import json
import re
import shlex
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import forks
from outcomes import report

SEPARATOR = "next_case"
ERROR = "error"


@dataclass
class Case:
    line: int
    # The comments and blank lines before it.
    preamble: list[str]
    text: str
    expected: list[str] = field(default_factory=list)

    @property
    def is_setup(self) -> bool:
        return self.text.upper().startswith("CREATE ")

    @property
    def is_query(self) -> bool:
        return re.match(r"[(\s]*(SELECT|WITH|VALUES|TABLE)\b", self.text, re.IGNORECASE) is not None

    @property
    def is_ordered(self) -> bool:
        outermost, count = self.text, 1
        while count:
            outermost, count = re.subn(r"\([^()]*\)", "", outermost)
        return re.search(r"\bORDER\s+BY\b", outermost, re.IGNORECASE) is not None

    @property
    def fails(self) -> bool:
        return len(self.expected) == 1 and self.expected[0].split(":")[0] == ERROR

    @property
    def statement(self) -> str:
        if self.is_setup or self.is_query:
            return self.text
        return f"SELECT typeof({self.text}) AS t, ({self.text}) IS NULL AS n, CAST(({self.text}) AS STRING) AS v"

    def result(self, rows: list[list[str | None]]) -> list[str]:
        """The lines that stand for the rows that `statement` gave."""
        if not self.is_query:
            type_name, is_null, text = rows[0]
            return [f"{type_name} {'NULL' if is_null == 'true' else json.dumps(text, ensure_ascii=False)}"]
        lines = [" | ".join("NULL" if cell is None else cell.replace("\n", "\\n") or "''" for cell in r) for r in rows]
        return (lines if self.is_ordered else sorted(lines)) or ["no rows"]


def load(path: Path) -> list[Case]:
    cases: list[Case] = []
    preamble: list[str] = []
    for number, line in enumerate(path.read_text().split("\n"), 1):
        if line.startswith("> "):
            cases[-1].expected.append(line[2:])
        elif not line or line.startswith("#"):
            preamble.append(line)
        elif line.startswith(" "):
            cases[-1].text += "\n" + line
        else:
            cases.append(Case(number, preamble, line))
            preamble = []
    return cases


def save(path: Path, cases: list[Case]) -> None:
    lines = [line for c in cases for line in (*c.preamble, c.text, *(f"> {row}" for row in c.expected))]
    path.write_text("\n".join(lines) + "\n")


def rows_of(text: str) -> list[list[str | None]]:
    """CSV after its header, in which NULL is nothing and an empty text is in quotes."""
    marked = re.sub(r'"(?:[^"]|"")*"', lambda match: "\ue000" if match[0] == '""' else match[0], text)
    rows = list(csv.reader(io.StringIO(marked, newline="")))[1:]
    return [["" if cell == "\ue000" else cell or None for cell in row or [""]] for row in rows]


def run(command: list[str], setup: list[Case], cases: list[Case]) -> tuple[list[str], str]:
    """The output of each case that ran to its end, and the error that stopped the next."""
    statements = [case.text for case in setup]
    for case in cases:
        statements += [case.statement, f"SELECT 0 AS {SEPARATOR}"]
    with tempfile.NamedTemporaryFile("w", suffix=".sql") as script:
        script.write("\n;\n".join(statements))
        script.flush()
        done = forks.run([*command, script.name, "--format", "csv"], timeout=300)
    error = done.stderr.decode(errors="replace")
    if done.returncode not in (0, 1, 2):
        error = f"internal error: exit status {done.returncode}: {error}"
    return done.stdout.decode(errors="replace").split(f"{SEPARATOR}\n0\n")[:-1], error


def check_failure(command: list[str], setup: list[Case], case: Case) -> str | None:
    outputs, error = run(command, setup, [case])
    if outputs:
        return f"{case.text}\nexpected an error, got {case.result(rows_of(outputs[0]))}"
    wanted = case.expected[0].removeprefix(ERROR).removeprefix(":").strip()
    return None if wanted in error and "internal error" not in error else f"{case.text}\nthe wrong error: {error}"


def check(path: Path, command: list[str], with_errors: bool = True) -> list[tuple[str, str | None]]:
    """Each case's place, and why it failed if it did. Cases share a process, as far as they succeed."""
    cases = load(path)
    setup = [case for case in cases if case.is_setup]
    verdicts = {case.line: check_failure(command, setup, case) for case in cases if case.fails and with_errors}
    waiting = [case for case in cases if not case.is_setup and not case.fails]
    step = len(waiting)
    while waiting:
        outputs, error = run(command, setup, waiting[:step])
        for case, output in zip(waiting, outputs, strict=False):
            got = case.result(rows_of(output))
            verdicts[case.line] = None if got == case.expected else f"{case.text}\nwant {case.expected}\ngot  {got}"
        is_stopped = len(outputs) < len(waiting[:step])
        waiting = waiting[len(outputs) :]
        if is_stopped and step == 1:
            verdicts[waiting[0].line] = f"{waiting[0].text}\n{error}"
            waiting = waiting[1:]
        # A syntax error stops a script before its first statement, so the culprit is found by halves.
        step = max(1, min(step, len(waiting)) // 2) if is_stopped else step * 2
    return [(f"{path.name}:{line}", why) for line, why in sorted(verdicts.items())]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default="build/galley sql")
    parser.add_argument("files", nargs="+", type=Path)
    options = parser.parse_args()
    return report(outcome for path in options.files for outcome in check(path, shlex.split(options.command)))


if __name__ == "__main__":
    sys.exit(main())
