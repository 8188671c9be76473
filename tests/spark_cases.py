#!/usr/bin/env python3
"""Runs TDL cases and TPC-H on Spark, all in one context whose executors are processes of their own."""

from __future__ import annotations

import argparse
import csv
import io
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import casefile
from outcomes import Outcome, report

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE / "cli"), str(HERE.parent / "bench")]

import sql as tpch  # noqa: E402
from spark_context import LOCAL_CLUSTER, SharedContext  # noqa: E402

# Even the smallest input is spread over the executors.
SETTINGS = {"spark.galley.minTaskBytes": "1"}

# The part has every kind of stage: scans, hashed, numbered and gathering exchanges, broadcasts, persisted data sets,
# transforms with state, rows from and to the driver, and writes of each format.
PART = "(analyze|galley_spatial_pipelines|galley_sql|partitions|select|text_output|transforms_defined)/|parquet/.*write"
QUERIES_OF_PART = {"q02", "q03", "q11", "q13", "q15", "q18", "q21", "q22"}


def check_query(context: SharedContext, path: Path) -> str | None:
    query = path.read_text()
    tables = tpch.tables_in(path.parent, query)
    done = context.run(["sql", "--format", "csv", "-c", tpch.with_views(tables, query)])
    if done.returncode:
        return f"exit status {done.returncode}: {done.stderr[:300]}"
    got = [tuple(map(tpch.cell, row or [""])) for row in csv.reader(io.StringIO(done.stdout))][1:]
    want = tpch.with_duckdb(tables, query)[0]
    return None if tpch.same(want, got) else f"DuckDB has {len(want)} rows, {want[:2]}; we have {len(got)}, {got[:2]}"


def check(build: Path, spark: Path, queries: Path, whole: bool, only: str = "") -> Iterator[Outcome]:
    os.environ["GALLEY"] = str(build / "galley")
    with SharedContext(LOCAL_CLUSTER, SETTINGS, spark_home=spark) as context:
        for case in (case for path in sorted(HERE.glob("cases/*.cases")) for case in casefile.load(path)):
            name = f"{case.topic}/{case.name}"
            if (whole or re.match(PART, name)) and re.search(only, name):
                yield f"{name} (Spark)", casefile.run_by(case, context.run)
        for number in range(1, 23):
            name = f"q{number:02}"
            if (whole or name in QUERIES_OF_PART) and re.search(only, f"tpch/{name}"):
                yield f"tpch/{name} (Spark)", check_query(context, queries / f"{name}.sql")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    parser.add_argument("--spark", type=Path, default=os.environ.get("SPARK_HOME"))
    parser.add_argument("--tpch", type=Path, default=HERE.parent / "build/test-data/tpch")
    parser.add_argument("--part", action="store_true", help="only those that ./dev test runs")
    parser.add_argument("--only", default="", help="regular expression over topic/name and tpch/qNN")
    options = parser.parse_args()
    return report(check(options.build, options.spark, options.tpch, not options.part, options.only))


if __name__ == "__main__":
    sys.exit(main())
