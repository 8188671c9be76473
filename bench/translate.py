"""Times the translation of many statements of Impala, beside sqlglot's from Hive to Spark.

translate.py --galley build/galley [--statements 10000]

The statements are those of tests/impala/cases.jsonl and seeded reports of many clauses, as far as both take them.
Galley's time is that of its whole process. sqlglot's is that of its calls, without Python's start.
"""

from __future__ import annotations

import argparse
import json
import logging
import random
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import sqlglot

IMPALA = Path(__file__).resolve().parents[1] / "tests" / "impala"
VALUES = [
    "s.id + {n}",
    "s.pay * 1.{n}",
    "round(s.pay / {n}, 2)",
    "upper(s.name)",
    "substr(s.name, 1, {n})",
    "concat(s.name, '-', d.title)",
    "coalesce(d.title, 'none {n}')",
    "year(s.hired)",
    "date_add(s.hired, {n})",
    "datediff(s.hired, '2020-01-01')",
    "CAST(s.pay AS BIGINT)",
    "CASE WHEN s.pay > {n} THEN 'high' WHEN s.active THEN 'low' ELSE NULL END",
    "regexp_replace(s.name, '[aeiou]', '')",
    "if(s.active, s.id % {n}, 0)",
]
CONDITIONS = [
    "s.id > {n}",
    "s.pay BETWEEN {n} AND 2000",
    "s.name LIKE 'A%'",
    "s.dept_id IN (10, 20, {n})",
    "s.hired >= '2020-01-01'",
    "d.title IS NOT NULL",
    "s.dept_id IN (SELECT dept_id FROM dept WHERE title <> 'x{n}')",
]
REPORTS = [
    "SELECT {items} FROM {tables} WHERE {where} ORDER BY c0 DESC LIMIT {n}",
    "SELECT {value} AS k, count(*) AS n, sum(s.pay) AS v FROM {tables} WHERE {where} GROUP BY 1 HAVING count(*) > 1",
    "WITH w AS (SELECT {items} FROM {tables} WHERE {where}) SELECT c0, max(c1) AS most FROM w GROUP BY c0",
    "SELECT {items}, row_number() OVER (PARTITION BY s.dept_id ORDER BY s.pay DESC) AS r FROM {tables} WHERE {where}",
    "SELECT s.id FROM {tables} WHERE {where} UNION ALL SELECT id FROM nums WHERE i < {n}",
    "INSERT INTO words SELECT s.id, CAST(s.id + {n} AS STRING) FROM {tables} WHERE {where}",
]


def report(chance: random.Random) -> str:
    def some(forms: list[str], least: int, most: int) -> list[str]:
        return [form.format(n=chance.randint(1, 999)) for form in chance.sample(forms, chance.randint(least, most))]

    return chance.choice(REPORTS).format(
        items=", ".join(f"{value} AS c{place}" for place, value in enumerate(some(VALUES, 2, 8))),
        value=some(VALUES, 1, 1)[0],
        tables=f"staff s {chance.choice(['JOIN', 'LEFT JOIN'])} dept d ON s.dept_id = d.dept_id",
        where=" AND ".join(some(CONDITIONS, 1, 4)),
        n=chance.randint(1, 999),
    )


def by_galley(galley: str, statements: list[str]) -> bytes:
    command = [galley, "translate", "--from", "impala", "--to", "spark", "--format", "jsonl"]
    command += ["--schema", str(IMPALA / "tables.sql")]
    return subprocess.run(command, input="\n;\n".join(statements).encode(), capture_output=True, check=False).stdout


def by_sqlglot(statement: str) -> bool:
    try:
        return bool(sqlglot.transpile(statement, read="hive", write="spark", pretty=True))
    except Exception:
        return False


def taken_by_both(galley: str, statements: list[str]) -> list[str]:
    lines = by_galley(galley, statements).splitlines()
    return [one for one, line in zip(statements, lines, strict=True) if "sql" in json.loads(line) and by_sqlglot(one)]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--galley", default="build/galley")
    parser.add_argument("--statements", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    logging.disable()

    chance = random.Random(1)
    cases = [json.loads(line) for line in (IMPALA / "cases.jsonl").read_text().splitlines()]
    queries = taken_by_both(options.galley, [one["sql"] for one in cases if not one["setup"] and ";" not in one["sql"]])
    half = options.statements // 2
    reports = taken_by_both(options.galley, [report(chance) for _ in range(half)])
    statements = reports + chance.choices(queries, k=options.statements - len(reports))
    chance.shuffle(statements)

    own, peer = [], []
    for _ in range(options.runs):
        own.append(seconds(lambda: by_galley(options.galley, statements)))
        peer.append(seconds(lambda: list(map(by_sqlglot, statements))))
    size = sum(map(len, statements)) // len(statements)
    print(f"{len(statements)} statements of {size} characters on average, of which {len(reports)} are reports")
    print(f"Galley {statistics.median(own):.3f} s, sqlglot {sqlglot.__version__} {statistics.median(peer):.3f} s")
    print(f"Galley is {statistics.median(peer) / statistics.median(own):.1f} times as fast")


if __name__ == "__main__":
    main()
