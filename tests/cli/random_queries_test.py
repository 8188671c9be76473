"""GALLEY_QUERIES and GALLEY_FIRST_SEED choose other seeds."""

import os
import random
import sys
import tempfile
import unittest
from pathlib import Path

import duckdb
from random_queries import COLUMNS, TABLES, Queries, table_rows

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import sqlfile  # noqa: E402

FIRST_SEED = int(os.environ.get("GALLEY_FIRST_SEED", "0"))
COUNT = int(os.environ.get("GALLEY_QUERIES", "300"))


def plain(cell):
    try:
        return "NULL" if cell is None else f"{float(cell) + 0:.6f}"
    except ValueError:
        return cell


def comparable(case, rows):
    rows = [[plain(cell) for cell in row] for row in rows]
    return rows if case.is_ordered else sorted(rows)


class RandomQueriesTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = tempfile.TemporaryDirectory()
        cls.duck = duckdb.connect(config={"threads": 1})
        cls.setup = []
        rng = random.Random(FIRST_SEED)
        for table, count in zip(TABLES, (12, 15, 18, 6), strict=True):
            folder, rows = Path(cls.scratch.name, table), table_rows(rng, count)
            folder.mkdir()
            for part in range(3):
                some = ", ".join(rows[part * count // 3 : (part + 1) * count // 3])
                cls.duck.sql(f"COPY (FROM (VALUES {some}) t({', '.join(COLUMNS)})) TO '{folder}/{part}.parquet'")
            cls.duck.sql(f"CREATE TABLE {table} AS FROM '{folder}/*.parquet'")
            order = ", sorted_by 'a'" if table in ("t1", "t2") else ""
            view = f"CREATE TEMPORARY VIEW {table} USING parquet OPTIONS (path '{folder}/*.parquet'{order})"
            cls.setup.append(sqlfile.Case(0, [], view))
        cls.cases = [
            sqlfile.Case(seed, [], Queries(seed).any_query()) for seed in range(FIRST_SEED, FIRST_SEED + COUNT)
        ]
        cls.expected = cls.results("--optimizer", "off")

    @classmethod
    def tearDownClass(cls):
        cls.scratch.cleanup()

    @classmethod
    def results(cls, *flags):
        """For each case its rows, or its error."""
        results = []
        while waiting := cls.cases[len(results) :]:
            outputs, error = sqlfile.run([os.environ["GALLEY"], "sql", *flags], cls.setup, waiting)
            results += [comparable(case, sqlfile.rows_of(text)) for case, text in zip(waiting, outputs, strict=False)]
            results += [error] * (len(outputs) < len(waiting))
        return results

    def assert_agree(self, results):
        faults = [
            f"seed {case.line}: {case.text}\nunoptimized: {str(want)[:300]}\ngot:         {str(got)[:300]}"
            for case, want, got in zip(self.cases, self.expected, results, strict=True)
            if got is not None and (got != want or isinstance(got, str))
        ]
        self.assertFalse(
            bool(faults), f"{len(faults)} differ; the shortest:\n" + "\n".join(sorted(faults, key=len)[:3])
        )

    def test_most_queries_have_rows(self):
        self.assertGreater(sum(bool(rows) for rows in self.expected), COUNT / 2)

    def test_optimizer_changes_nothing(self):
        self.assert_agree(self.results())

    def test_shaken_costs_change_nothing(self):
        self.assert_agree(self.results("--shake-costs", str(FIRST_SEED + 1), "--batch-rows", "3"))

    def test_spilling_changes_nothing(self):
        self.assert_agree(self.results("--spill", "always"))

    def test_plans_for_a_cluster_change_nothing(self):
        self.assert_agree(self.results("--workers", "3"))
        self.assert_agree(self.results("--workers", "2", "--shake-costs", str(FIRST_SEED + 2)))

    def test_duckdb_agrees(self):
        def answer(case):
            try:
                return comparable(case, self.duck.sql(case.text).fetchall())
            except (duckdb.NotImplementedException, duckdb.BinderException):
                return None

        answers = [answer(case) for case in self.cases]
        self.assertLess(answers.count(None), COUNT / 10)
        self.assert_agree(answers)
