"""Times the ETL jobs and TPC-H on Spark, with Galley and with Spark SQL, and checks that both give the same rows.

    spark.py --data DIR --galley build/galley --peer PYTHON_WITH_PYSPARK [--only filter,q01] [--runs N]

Each engine has one Spark context for all its runs, with the same settings, so start-up is left out for both.
"""

from __future__ import annotations

import argparse
import csv
import importlib
import io
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import etl
import spark_peer
import sql

MASTER = "local-cluster[2,1,4096]"
SETTINGS = {
    "spark.executor.memory": "4g",
    # The default of 200 would slow Spark SQL on two cores.
    "spark.sql.shuffle.partitions": "4",
    "spark.eventLog.enabled": "true",
    "spark.eventLog.compress": "false",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}
LEAST_SPEED = {"ETL": 3, "TPC-H": 2}


@dataclass
class Run:
    began: float
    seconds: float
    result: Any


class Galley:
    def __init__(self, context: Any) -> None:
        self.context = context

    def timed(self, arguments: list[str]) -> Run:
        began = time.time()
        done = self.context.run(arguments)
        if done.returncode:
            sys.exit(f"galley {' '.join(arguments)} failed:\n{done.stderr}")
        return Run(began, time.time() - began, done.stdout)

    def job(self, job: str, data: Path, out: Path) -> Run:
        return self.timed(["run", str(etl.HERE / "jobs" / f"{job}.tdl"), "-D", f"DATA={data}", "-D", f"OUT={out}"])

    def query(self, query: str, tables: list[Path]) -> Run:
        run = self.timed(["sql", "--format", "csv", "-c", sql.with_views(tables, query)])
        run.result = list(csv.reader(io.StringIO(run.result)))[1:]
        return run


class SparkSql:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def timed(self, **request: object) -> Run:
        assert self.process.stdin and self.process.stdout
        began = time.time()
        print(json.dumps(request, default=str), file=self.process.stdin, flush=True)
        return Run(began, *json.loads(self.process.stdout.readline()))

    def job(self, job: str, data: Path, out: Path) -> Run:
        return self.timed(job=job, data=data, out=out)

    def query(self, query: str, tables: list[Path]) -> Run:
        return self.timed(query=query, tables=tables)


Engine = Galley | SparkSql


def run_job(engine: Engine, job: str, data: Path, out: Path) -> Run:
    shutil.rmtree(out, ignore_errors=True)
    run = engine.job(job, data, out)
    run.seconds += etl.seconds_to_sync(out)
    run.result = [tuple(etl.WORKER.submit(etl.fingerprint, out).result())]
    return run


def run_query(engine: Engine, path: Path) -> Run:
    query = path.read_text()
    run = engine.query(query, sql.tables_in(path.parent, query))
    run.result = [tuple(map(sql.cell, row or [""])) for row in run.result]
    return run


def shuffled_bytes(folder: Path, run: Run) -> int:
    """What Spark's event log says that the run's tasks wrote to shuffles."""
    (log,) = folder.glob("app-*")
    events = (json.loads(line) for line in log.read_text().splitlines() if "SparkListenerTaskEnd" in line)
    return sum(
        event["Task Metrics"]["Shuffle Write Metrics"]["Shuffle Bytes Written"]
        for event in events
        if 0 <= event["Task Info"]["Launch Time"] / 1000 - run.began <= run.seconds
    )


def start(options: argparse.Namespace, logs: list[Path], stack: ExitStack) -> list[Engine]:
    ours, theirs = (SETTINGS | {"spark.eventLog.dir": str(log)} for log in logs)
    os.environ["GALLEY"] = options.galley
    sys.path.append(str(etl.HERE.parent / "tests/cli"))
    galley = Galley(stack.enter_context(importlib.import_module("spark_context").SharedContext(MASTER, ours)))
    command = [options.peer, spark_peer.__file__, MASTER, json.dumps(theirs)]
    peer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    engines: list[Engine] = [galley, SparkSql(stack.enter_context(peer))]
    for engine in engines:
        engine.query("SELECT id % 2, count(*) FROM range(1000) GROUP BY 1", [])
    return engines


def compare(name: str, work: Callable[[Engine], Run], engines: list[Engine], runs: int) -> list[Run]:
    """The median run of each engine."""
    rounds = [[work(engine) for engine in engines] for _ in range(runs)]
    if not all(sql.same(theirs.result, ours.result) for ours, theirs in rounds):
        sys.exit(f"{name}: the engines disagree")
    ours, theirs = (sorted(own, key=lambda run: run.seconds)[runs // 2] for own in zip(*rounds, strict=True))
    print(f"{name:10}{ours.seconds:7.2f} s   Spark SQL {theirs.seconds:6.2f} s", end="")
    print(f"{theirs.seconds / ours.seconds:7.1f} times as fast", flush=True)
    return [ours, theirs]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="where the inputs are kept; TPC-H is in tpch/")
    parser.add_argument("--galley", required=True)
    parser.add_argument("--peer", required=True)
    parser.add_argument("--only", default="")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    data = options.data.resolve() / str(options.rows)
    etl.WORKER.submit(etl.generate, data, options.rows).result()

    def is_wanted(name: str) -> bool:
        return not options.only or name in options.only.split(",")

    with tempfile.TemporaryDirectory(dir=data) as scratch:
        logs = [Path(tempfile.mkdtemp(dir=scratch)) for _ in range(2)]
        with ExitStack() as stack:
            engines = start(options, logs, stack)
            jobs = {
                job: compare(job, partial(run_job, job=job, data=data, out=Path(scratch, "out")), engines, options.runs)
                for job in filter(is_wanted, sorted(spark_peer.QUERIES))
            }
            queries = {
                path.stem: compare(path.stem, partial(run_query, path=path), engines, options.runs)
                for path in sorted(data.parent.glob("tpch/*.sql"))
                if is_wanted(path.stem)
            }
        for job, runs in jobs.items():
            ours, theirs = (shuffled_bytes(log, run) / options.rows for log, run in zip(logs, runs, strict=True))
            print(f"{job:10}shuffled for each signal: {ours:5.1f} bytes   Spark SQL {theirs:5.1f}")

    is_slow = False
    for (suite, least), pairs in zip(LEAST_SPEED.items(), (jobs, queries), strict=True):
        speeds = [theirs.seconds / ours.seconds for ours, theirs in pairs.values()]
        mean = statistics.geometric_mean(speeds) if speeds else math.nan
        print(f"{suite}: geometric mean of the speed over Spark SQL's {mean:.2f} (at least {least})")
        is_slow |= mean < least
    return int(is_slow)


if __name__ == "__main__":
    sys.exit(main())
