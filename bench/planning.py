"""Times the planning of joins of many tables: the time of EXPLAIN, less that of `SELECT 1`.

planning.py --command 'build/galley sql'
"""

from __future__ import annotations

import argparse
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable

import duckdb

# For each table but the first, the conditions that link it to earlier ones.
SHAPES: dict[str, Callable[[int], list[str]]] = {
    "chain": lambda i: [f"t{i - 1}.c1 = t{i}.c0"],
    "star": lambda i: [f"t0.c{i} = t{i}.c0"],
    "clique": lambda i: [f"t{j}.c{i} = t{i}.c{j}" for j in range(i)],
}
MOST_TABLES = 60


def seconds(command: list[str], script: str) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run(command, input=script, text=True, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default="build/galley sql")
    command = shlex.split(parser.parse_args().command)
    with tempfile.TemporaryDirectory() as folder:
        for table in range(MOST_TABLES):
            columns = ", ".join(
                f"range % {50 + 37 * column * table % 900} AS c{column}" for column in range(MOST_TABLES)
            )
            duckdb.sql(f"COPY (SELECT {columns} FROM range({100 + table * 7919 % 3000})) TO '{folder}/{table}.parquet'")
        idle = seconds(command, "SELECT 1")
        for count in (15, MOST_TABLES):
            tables = ", ".join(f"'{folder}/{table}.parquet' t{table}" for table in range(count))
            for shape, links in SHAPES.items():
                conditions = " AND ".join(link for table in range(1, count) for link in links(table))
                query = f"EXPLAIN SELECT count(*) FROM {tables} WHERE {conditions}"
                here, cluster = (seconds([*command, "--workers", n], query) - idle for n in ("1", "8"))
                print(f"{count} tables, {shape:6} {here * 1000:5.0f} ms   for 8 workers {cluster * 1000:5.0f} ms")


if __name__ == "__main__":
    main()
