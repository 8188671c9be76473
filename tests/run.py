"""Runs all tests against one or more build folders, and ends with the line `N passed, N failed`.

run.py [--spark-4 HOME] [--only-spark] [--impala VERSION PYTHON]... --tpch FOLDER BUILD_FOLDER...

The first folder is tested on the Spark of SPARK_HOME too, and its translations of Impala on each `--impala`.
"""

from __future__ import annotations

import argparse
import json
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import casefile
import impala_cases
import sanitizers
import spark_cases
import sqlfile
from outcomes import Outcome, report

HERE = Path(__file__).resolve().parent

# A result must not depend on how a plan is run, so every case is replayed in each of these ways.
REPLAYS = {
    "default": [],
    "optimizer off": ["--optimizer", "off"],
    "one thread": ["--threads", "1"],
    "three-row batches": ["--batch-rows", "3", "--threads", "3"],
    "three workers": ["--workers", "3"],
}

# The cases that define functions or transforms are replayed in each tier too.
TIER_REPLAYS = {
    "bytecode": ["--jit", "off"],
    "native": ["--jit", "always"],
    "bytecode, three-row batches": ["--jit", "off", "--batch-rows", "3"],
    "native, three-row batches": ["--jit", "always", "--batch-rows", "3"],
}
PROCEDURAL = re.compile(r"\b(BEGIN|FUNCTION|ARR_PUT|ATTR_PUT|ATTR_REMOVE)\b")

SQL_REPLAYS = REPLAYS | {
    "all spills": ["--spill", "always", "--batch-rows", "3"],
    "shaken costs": ["--shake-costs", "1"],
}


def unit_tests(build: Path) -> Iterator[Outcome]:
    with tempfile.TemporaryDirectory() as scratch:
        results = Path(scratch, "report.json")
        command = [str(build / "galley_tests"), "--gtest_brief=1", f"--gtest_output=json:{results}"]
        if sanitizers.is_sanitized(build):
            # Their frames are several times as large.
            command = ["sh", "-c", 'ulimit -s 65536 && exec "$@"', "sh", *command]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        suites = json.loads(results.read_text(errors="replace"))["testsuites"] if results.exists() else []
    outcomes = [
        (f"{suite['name']}.{test['name']}", "\n".join(fault["failure"] for fault in test.get("failures", [])) or None)
        for suite in suites
        for test in suite["testsuite"]
        if test["result"] != "SKIPPED"
    ]
    yield from outcomes
    if done.returncode and not any(why for _, why in outcomes):
        yield "galley_tests", f"exit status {done.returncode}: {(done.stdout + done.stderr)[-4000:]}"


def conformance_cases(build: Path) -> Iterator[Outcome]:
    cases = [case for path in sorted(HERE.glob("cases/*.cases")) for case in casefile.load(path)]
    procedural = [case for case in cases if PROCEDURAL.search("\n".join(case.sections["script"]))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for replay, flags in (REPLAYS | TIER_REPLAYS).items():
            chosen = procedural if replay in TIER_REPLAYS else cases
            run = partial(casefile.run, command=[str(build / "galley"), "-l", *flags], timeout=120)
            for case, why in zip(chosen, pool.map(run, chosen), strict=True):
                yield f"{case.topic}/{case.name} ({replay})", why


def sql_cases(build: Path) -> Iterator[Outcome]:
    def replay(path: Path, name: str) -> list[Outcome]:
        command = [str(build / "galley"), "sql", *SQL_REPLAYS[name]]
        outcomes = sqlfile.check(path, command, with_errors=name in ("default", "optimizer off"))
        return [(f"{place} ({name})", why) for place, why in outcomes]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = [pool.submit(replay, path, name) for path in sorted(HERE.glob("sql/*.cases")) for name in SQL_REPLAYS]
        for run in runs:
            yield from run.result()


def command_tests(build: Path) -> Iterator[Outcome]:
    # Unlike a fork, a new interpreter stops its servers when it ends.
    with ProcessPoolExecutor(os.cpu_count(), multiprocessing.get_context("spawn")) as pool:
        yield from chain.from_iterable(pool.map(partial(run_module, build), modules(on_spark=False)))


def command_tests_on_spark(build: Path) -> Iterator[Outcome]:
    return chain.from_iterable(run_module(build, name) for name in modules(on_spark=True))


def modules(on_spark: bool) -> list[str]:
    return sorted(path.name for path in HERE.glob("cli/*_test.py") if path.name.startswith("spark_") == on_spark)


def run_module(build: Path, name: str) -> list[Outcome]:
    os.environ["GALLEY"] = str(build / "galley")
    module = unittest.TestLoader().discover(str(HERE / "cli"), name)
    outcomes: dict[str, str | None] = dict.fromkeys(test.id() for test in tests_in(module))
    result = module.run(unittest.TestResult())
    assert result is not None
    outcomes |= {test.id(): trace for test, trace in result.errors + result.failures}
    for test, reason in result.skipped:
        print(f"SKIP {test.id()}: {reason}", flush=True)
        outcomes.pop(test.id(), None)
    return list(outcomes.items())


def tests_in(test: unittest.TestCase | unittest.TestSuite) -> Iterator[unittest.TestCase]:
    if isinstance(test, unittest.TestCase):
        yield test
    else:
        for inner in test:
            yield from tests_in(inner)


def main(reports: Path) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=Path)
    parser.add_argument("--tpch", type=Path, required=True, help="the tables and queries of bench/sql.py generate")
    parser.add_argument("--spark-4", type=Path, help="run all cases on SPARK_HOME, and the usual part on this Spark")
    parser.add_argument("--only-spark", action="store_true")
    parser.add_argument("--impala", nargs=2, action="append", default=[], help="a Spark's version, and its Python")
    options = parser.parse_args()

    # Before any thread: a program fails to start if another thread changes the environment meanwhile.
    sanitizers.direct_reports_to(reports)
    sanitizers.prepare_for(options.builds[0])

    # These keep one core busy, so they begin now, beside the unit tests.
    galley = options.builds[0].resolve() / "galley"
    checks = [impala_cases.check(galley, Path(python), version) for version, python in options.impala]
    translations = ThreadPoolExecutor(1).submit(lambda: list(chain.from_iterable(checks)))

    def impala_on_spark(_: Path) -> Iterator[Outcome]:
        yield from translations.result()

    def cases_on_spark(build: Path) -> Iterator[Outcome]:
        return spark_cases.check(build, Path(os.environ["SPARK_HOME"]), options.tpch, whole=bool(options.spark_4))

    def cases_on_spark_4(build: Path) -> Iterator[Outcome]:
        return spark_cases.check(build, options.spark_4, options.tpch, whole=False)

    groups: list[tuple[Path, Callable[[Path], Iterator[Outcome]]]] = []
    for build in [] if options.only_spark else options.builds:
        groups += [(build, group) for group in (unit_tests, conformance_cases, sql_cases, command_tests)]
    # They are over before the first tests that send signals or watch the clock.
    first = next((at for at, (_, group) in enumerate(groups) if group is command_tests), 0)
    groups.insert(first, (options.builds[0], impala_on_spark))
    groups += [(options.builds[0], group) for group in (cases_on_spark, command_tests_on_spark)]
    if options.spark_4:
        groups.append((options.builds[0], cases_on_spark_4))

    def run_groups() -> Iterator[Outcome]:
        for build, group in groups:
            print(f"{time.strftime('%T')} {build.name}: {group.__name__.replace('_', ' ')}", flush=True)
            sanitizers.prepare_for(build)
            yield from group(build.resolve())
            yield from sanitizers.reports_in(reports)

    return report(run_groups())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
