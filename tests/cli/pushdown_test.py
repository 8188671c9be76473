"""Push-down changes no result. GALLEY_QUERIES and GALLEY_FIRST_SEED choose other seeds."""

import os
import random
import re

import servers
from command import CommandTest
from random_predicates import COLUMNS, SqlPredicates, TdlPredicates, row_groups, values_list

SEED = int(os.environ.get("GALLEY_FIRST_SEED", "0"))
COUNT = int(os.environ.get("GALLEY_QUERIES", "120"))
GROUPS = row_groups(random.Random(SEED))
ROWS = [row for group in GROUPS for row in group]
NAMES = ", ".join(["id", *COLUMNS])


def query_of(rows):
    return f"(SELECT * FROM VALUES {values_list(rows, 0)} t({NAMES}))"


class SourceTest(CommandTest):
    """A subclass makes a source of the rows, and says from a plan whether it left any out."""

    count = COUNT

    def sql(self, statements, *flags):
        self.write("job.sql", ";\n".join(statements) + ";")
        return self.galley("sql", "job.sql", "--format", "csv", *flags).stdout

    def view(self):
        options = ", ".join(f"{name} '{value}'" for name, value in self.options.items())
        return f"CREATE TEMPORARY VIEW t USING {self.adapter} OPTIONS ({options})"

    def create(self, partitions):
        options = dict(self.options)
        path = options.pop("path", None) or options.pop("urls")
        listed = ", ".join(f"@{name}='{value}'" for name, value in options.items())
        return f"CREATE t {self.adapter}({listed}) FROM '{path}' PARTITION {partitions};"

    def ids_of_sql(self, queries, *flags):
        results = re.split(r"^id\n", self.sql([self.view(), *queries], *flags), flags=re.MULTILINE)[1:]
        return [sorted(map(int, result.split())) for result in results]

    def ids_of_script(self, *flags):
        lines = self.galley("run", "job.tdl", *flags).stdout.splitlines()
        return [sorted(map(int, re.findall(r"\d+", line))) for line in lines]

    def compare(self, predicates, pushed, plain, plans):
        for predicate, some, others in zip(predicates, pushed, plain, strict=True):
            self.assertEqual(some, others, predicate)
        self.assertGreater(sum(0 < len(ids) < len(ROWS) for ids in plain), len(predicates) / 2)
        self.assertGreater(sum(map(self.has_pruned, re.split(r"\bScan ", plans)[1:])), len(predicates) / 3)

    def predicates(self, language, favoured):
        maker = language(random.Random(SEED), favoured)
        return [maker.predicate(number % 3) for number in range(self.count)]

    def check_sql(self, favoured=tuple(COLUMNS)):
        predicates = self.predicates(SqlPredicates, favoured)
        queries = [f"SELECT id FROM t WHERE {predicate}" for predicate in predicates]
        plans = self.sql([self.view(), *(f"EXPLAIN ANALYZE {query}" for query in queries)])
        self.compare(predicates, self.ids_of_sql(queries), self.ids_of_sql(queries, "--push-down", "off"), plans)

    def check_tdl(self, favoured=tuple(COLUMNS), partitions=3):
        predicates = self.predicates(TdlPredicates, favoured)
        lines = [f"LET $ids = SELECT id FROM t WHERE {predicate}; RAISE INFO $ids;" for predicate in predicates]
        self.write_script(self.create(partitions), *lines)
        plans = self.galley("explain", "job.tdl").stdout
        self.compare(predicates, self.ids_of_script(), self.ids_of_script("--push-down", "off"), plans)

    def check_joins(self, columns):
        """The few rows of the build side give the ranges."""
        picks = random.Random(SEED)
        keys = [f"t.{column} {sign} u.{column}" for column in columns for sign in ("=", "<=>")]
        keys += ["t.k = u.b", "t.k = u.x", "t.p = u.k", "year(t.d) = year(u.ts)", "t.d = CAST(u.ts AS DATE)"]
        queries = [f"SELECT t.id FROM t JOIN {query_of(picks.sample(ROWS, 3))} u ON {key}" for key in keys]
        plans = self.sql([self.view(), *(f"EXPLAIN ANALYZE {query}" for query in queries)])
        self.assertEqual(plans.count("range from a join"), len(keys))
        self.compare(keys, self.ids_of_sql(queries), self.ids_of_sql(queries, "--push-down", "off"), plans)

    def check_dealing(self):
        """Partitions that are taken at different times, and under different conditions, add up."""
        tests = ["d IS NOT NULL", "d != '1969-12-31'", "d != '2025-01-01'"]
        place = list(COLUMNS).index("d") + 1
        self.write_script(
            self.create(3),
            f"SELECT * FROM t INTO u WHERE {' AND '.join(tests)};",
            "LET $a = SELECT id FROM u; LET $a = SELECT id FROM u;",
            "LET $ids = SELECT id FROM u PARTITION 0; RAISE INFO $ids;",
            f"LET $ids = SELECT id FROM t PARTITION 1 WHERE {tests[1]}; RAISE INFO $ids;",
            "LET $ids = SELECT id FROM t PARTITION 2; RAISE INFO $ids;",
        )
        parts = self.ids_of_script()
        wanted = [int(row[0]) for row in ROWS if row[place] not in (None, "1969-12-31", "2025-01-01")]
        self.assertTrue(all(parts))
        self.assertEqual(sorted(id for part in parts for id in part if id in wanted), wanted)


class ParquetTest(SourceTest):
    adapter, options = "parquet", {"path": "t/*"}

    def setUp(self):
        super().setUp()
        self.sql(f"COPY {query_of(group)} TO 't/{number:02}' (format parquet)" for number, group in enumerate(GROUPS))

    def has_pruned(self, plan):
        return bool(re.search(r"\b[1-9]\d* of \d+ row groups (skipped|ruled out)", plan))

    def test_sql(self):
        self.check_sql()

    def test_tdl(self):
        self.check_tdl()

    def test_tdl_in_one_partition(self):
        self.check_tdl(partitions=1)

    def test_joins(self):
        self.check_joins(COLUMNS)

    def test_dealing(self):
        self.check_dealing()

    def test_without_push_down_nothing_is_skipped(self):
        query = "EXPLAIN ANALYZE SELECT t.id FROM t JOIN (VALUES (1), (2)) u(k) ON t.k = u.k WHERE year(d) = 2024"
        plan = self.sql([self.view(), query], "--push-down", "off")
        self.assertNotIn("range", plan)
        self.assertIn(f" 0 of {len(GROUPS)} row groups skipped", plan)

    def test_condition_that_can_fail_prunes_under_joins_and_views(self):
        joined = "SELECT a.d AS day, b.id FROM t a LEFT JOIN t b ON a.id = b.k"
        plan = self.sql(
            [
                self.view(),
                f"EXPLAIN SELECT id FROM ({joined}) WHERE day + 1 > '2024-03-01' AND (id + 1 > 5 OR id IS NULL)",
            ]
        )
        self.assertEqual(re.findall(r"range (.*)", plan), ["d > DATE '2024-02-29'"])
        self.assertRegex(plan, r"[1-9]\d* of 24 row groups ruled out")

    def test_skipping_hides_no_error_of_the_condition(self):
        for query in ("SELECT id FROM t WHERE k * 2 BETWEEN 6 AND 7", "SELECT id FROM t WHERE CAST(b AS INT) = 5"):
            self.assertIn("out of range", self.galley("sql", "-c", f"{self.view()}; {query}", status=1).stderr)
        # In TDL nothing short-circuits.
        for test in ("INT s > 0", "FLOOR(x) > 0"):
            self.run_script(self.create(1), f"LET $ids = SELECT id FROM t WHERE id < 0 AND {test};", status=1)

    def test_data_set_that_only_reads_gets_ranges_at_each_use(self):
        uses = [f"LET $ids = SELECT id FROM u WHERE n = {number};" for number in range(3)]
        self.write_script(self.create(2), "SELECT id, k AS n FROM t INTO u;", *uses)
        self.assertEqual(
            re.findall(r"range (.*)", self.galley("explain", "job.tdl").stdout), ["k = 0", "k = 1", "k = 2"]
        )


class FoldersTest(SourceTest):
    count = COUNT // 2

    def partition(self, adapter, columns):
        types = ", ".join(f"{column} {COLUMNS[column][0]}" for column in columns)
        self.adapter, self.options = adapter, {"path": columns[0], "partition_types": types, "merge_schema": "true"}
        self.sql([f"COPY {query_of(ROWS)} TO '{columns[0]}' (format {adapter}, partition_by ({', '.join(columns)}))"])

    def has_pruned(self, plan):
        return any(int(some) < int(all) for some, all in re.findall(r"(\d+) of (\d+) folders", plan))

    def test_sql_and_tdl(self):
        for columns in (["s", "d"], ["x", "k"], ["ts", "p"]):
            with self.subTest(columns):
                self.partition("parquet", columns)
                self.check_sql(columns)
                self.check_tdl(columns)

    def test_joins(self):
        self.partition("parquet", ["d", "s", "k"])
        self.check_joins(["d", "s", "k"])

    def test_dealing(self):
        self.partition("parquet", ["d"])
        self.check_dealing()


class PostgresTest(SourceTest):
    adapter, count = "postgres", COUNT // 2

    @classmethod
    def setUpClass(cls):
        server = servers.postgres(0)
        server.sql(
            f"CREATE TABLE predicates AS SELECT * FROM (VALUES {values_list(ROWS, 1)}) t({NAMES}); ANALYZE predicates"
        )
        cls.options = {"urls": server.url(), "table": "predicates"}

    def has_pruned(self, plan):
        rows = re.search(r"actual rows (\d+)", plan)
        return int(rows[1]) < len(ROWS) if rows else " WHERE " in plan

    def test_sql(self):
        self.check_sql()

    def test_tdl(self):
        self.check_tdl()

    def test_joins(self):
        self.check_joins(COLUMNS)

    def test_dealing(self):
        self.check_dealing()

    def test_enforced_condition_leaves_the_plan_with_its_column(self):
        plan = self.sql([self.view(), "EXPLAIN SELECT id FROM t WHERE year(d) = 2024 AND (k < 5 OR k IS NULL)"])
        self.assertNotRegex(plan, r"Filter|where|-> .*\b[dk]\b")
        self.assertIn("range k < 5 OR k IS NULL, enforced by the source", plan)
        self.assertLess(int(re.findall(r"estimated rows (\d+)", plan)[-1]), len(ROWS) / 2)
