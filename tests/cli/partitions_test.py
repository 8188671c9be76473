"""Partitioned folders. The expected results are model-derived, or computed here."""

import datetime
import json
import os
import random
import resource
import shutil
import subprocess

import duckdb
import servers
from buckets import Bucket
from command import TIMEOUT, CommandTest

FORMATS = ["parquet", "csv", "json"]
NULL = "__HIVE_DEFAULT_PARTITION__"
TEXTS = ["AC/DC", "ac/dc", "", None, "..", ".", "%41", "A", NULL, "NULL", "null", " a ", "a+b", "x=y", "é😀", "a\nb"]
TEXTS += ["*?[a]{b,c}\\", "007", "2024-03-01", "_x", "it's", "x.crc", "x_$folder$"]
DAYS = [str(datetime.date(2022, 1, 1) + datetime.timedelta(n)) for n in range(1000)]
THOUSAND_DAYS = "SELECT id, date_add(DATE '2022-01-01', CAST(id % 1000 AS INT)) AS day FROM range(3000)"


def literal(text):
    return "NULL" if text is None else f"CAST(X'{text.encode().hex()}' AS STRING)"


def table_of_texts(texts):
    return f"SELECT * FROM VALUES {', '.join(f'({n}, {literal(text)})' for n, text in enumerate(texts))} AS t(id, k)"


class PartitionsTest(CommandTest):
    def sql(self, *statements, flags=(), **options):
        self.write("job.sql", ";\n".join(statements))
        return self.galley("sql", "job.sql", "--format", "jsonl", *flags, **options)

    def rows(self, *statements, warning=None, **options):
        done = self.sql(*statements, **options)
        if warning:
            self.assertIn(warning, done.stderr)
        else:
            self.assertEqual(done.stderr, "")
        return [tuple(json.loads(line).values()) for line in done.stdout.splitlines()]

    def fails(self, message, *statements):
        self.assertIn(message, self.sql(*statements, status=1).stderr)

    def write_ids(self, *folders):
        """A CSV file with one row in each folder of `t`."""
        shutil.rmtree(self.folder / "t", ignore_errors=True)
        for number, folder in enumerate(folders):
            self.write(f"t/{folder}/a.csv", f"id\n{number}\n")


def view(adapter, options="", path="t"):
    return f"CREATE OR REPLACE TEMPORARY VIEW v USING {adapter} OPTIONS (path '{path}'{options and ', '}{options})"


class Names(PartitionsTest):
    def test_a_type_never_changes_a_value(self):
        for names, expected in [
            (["1", "-2", NULL], "INT"),
            (["1", "NULL"], "INT"),
            (["1", "3000000000"], "BIGINT"),
            (["1.5", "-2.0"], "DOUBLE"),
            (["1.50", "12.25"], "DECIMAL(38,2)"),
            (["2024-03-01", "0001-01-01"], "DATE"),
            (["2024-03-01 10%3A00%3A00"], "TIMESTAMP"),
            (["true", "false"], "BOOLEAN"),
            *(([text, "7"], "STRING") for text in ["007", "+7", "-0", "1.5", "1e3", " 1", "", "9" * 30]),
            *(([text], "STRING") for text in ["2024-3-1", "2024-02-30", "TRUE", "NULL", NULL]),
        ]:
            with self.subTest(names):
                self.write_ids(*(f"k={name}" for name in names))
                self.assertEqual(self.rows("DESCRIBE 't'"), [("id", "BIGINT"), ("k", expected)])

    def test_escapes(self):
        self.write_ids("k=a%2fb", "k=100%", "k=%zz+", "k=%C3%A9", "k=", f"k={NULL}", "k=NULL", "k=a=b")
        expected = ["a/b", "100%", "%zz+", "é", "", None, "NULL", "a=b"]
        self.assertEqual(self.rows("SELECT k FROM 't' ORDER BY id"), [(text,) for text in expected])

    def test_types_can_be_given_or_switched_off(self):
        self.write_ids("m=01/d=5", "m=/d=6")
        for options, expected in [
            ("partition_types 'M INT'", [(1, None, 6), (0, 1, 5)]),
            ("infer_partition_types false", [(1, "", "6"), (0, "01", "5")]),
            ("hive_partitioning false", [(1,), (0,)]),
            ("schema 'd STRING, id INT'", [("6", 1, ""), ("5", 0, "01")]),
        ]:
            with self.subTest(options):
                self.assertEqual(self.rows(view("csv", options), "SELECT * FROM v"), expected)

    def test_a_name_that_does_not_fit_fails_only_those_who_use_it(self):
        self.write_ids("a=1/k=1", "a=2/k=x")
        typed = view("csv", "partition_types 'k INT'")
        self.fails("t/a=2/k=x: error: 'x' does not fit the column k, which is INT", typed, "SELECT k FROM v")
        self.fails("'x' does not fit", typed, "SELECT id FROM v WHERE k = 1")
        self.assertEqual(self.rows(typed, "SELECT count(id) FROM v", "SELECT k FROM v WHERE a = 1"), [(2,), (1,)])

    def test_paths(self):
        self.write_ids("y=1/m=1", "y=1/m=2", "y=2/m=1")
        self.write("t/_SUCCESS", "")
        self.write("t/_temporary/y=3/a.csv", "id\n9\n")
        everything = [(0, 1, 1), (1, 1, 2), (2, 2, 1)]
        for path, expected in [
            *((path, everything) for path in ["t", "t/", "t/*/*/*.csv", "t/**/*.csv", "t/y=*", "file:t", "[t]/*"]),
            ("t/*/m=1", [(0, 1, 1), (2, 2, 1)]),
            ("t/y=2,t/y=1", [(2, 1), (0, 1), (1, 2)]),
            ("t/y=1/m=2", [(1,)]),
        ]:
            with self.subTest(path):
                self.assertEqual(self.rows(f"SELECT * FROM '{path}'"), expected)
        named = view("csv", "partition_types 'y INT'", "t/y=2,t/y=1/m=2/a.csv")
        self.assertEqual(self.rows(named, "SELECT id, y FROM v", warning="no folder named m="), [(2, 2), (1, 1)])

    def test_irregular_layouts_lose_no_row(self):
        self.write_ids("a=1/b=2", "b=4/A=3/more", "a=5", ".")
        (self.folder / "t/a=5/loop").symlink_to("..")
        expected = [(0, 1, 2), (1, 3, 4), (2, 5, None), (3, None, None)]
        self.assertEqual(self.rows("SELECT id, a, b FROM 't' ORDER BY id", warning="is in no folder named"), expected)
        self.assertEqual(self.rows("SELECT id FROM 't' WHERE b IS NULL ORDER BY id", warning="NULL"), [(2,), (3,)])
        self.write_ids("a=1/a=2")
        self.assertEqual(self.rows("SELECT * FROM 't'", warning="names a twice"), [(0, 1)])

    def test_a_column_in_both_the_files_and_the_names(self):
        self.write("t/k=1/a.csv", "k,id\n1,10\n")
        self.write("t/k=2/a.csv", "k,id\n3,20\n")
        self.assertEqual(self.rows("SELECT * FROM 't'", warning="both in the files and"), [(1, 10), (2, 20)])
        done = self.run_script("CREATE t csv() VALUE (k, id) FROM 't';", "COPY t csv() INTO 'out';")
        self.assertIn("both in the files and", done.stderr)
        self.write("u/ts=2024-03-01/a.csv", "ts\n2024-03-01 10:00:00\n")
        self.assertEqual(self.rows("SELECT * FROM 'u'", warning="read from the files"), [("2024-03-01 10:00:00",)])

    def test_file_column(self):
        self.write_ids("k=1", "k=2")
        first, second = (str(self.folder / f"t/k={k}/a.csv") for k in (1, 2))
        named = "file_column 'f'"
        self.assertEqual(self.rows(view("csv", named), "SELECT * FROM v"), [(0, 1, first), (1, 2, second)])
        self.assertEqual(self.rows(view("csv", named, "t/k=2/a.csv"), "SELECT * FROM v"), [(1, second)])
        self.assertEqual(self.rows(view("csv", named), "SELECT id FROM v WHERE f LIKE '%=2/%'"), [(1,)])
        self.fails("file_column cannot be ID", view("csv", "file_column 'ID'"))

    def test_sorted_by_may_name_a_folder_column(self):
        self.write_ids("k=1", "k=2")
        self.assertEqual(self.rows(view("csv", "sorted_by 'k, id'"), "SELECT * FROM v"), [(0, 1), (1, 2)])


class Pruning(PartitionsTest):
    def test_one_day_of_a_thousand_needs_one_folder(self):
        for day in DAYS:
            self.write(f"t/day={day}/part-00000", b"\xff\xfe\xfd garbage")
        for adapter in FORMATS:
            with self.subTest(adapter):
                shutil.rmtree(self.folder / f"t/day={DAYS[500]}")
                options = f"format {adapter}, partition_by day, partition_overwrite written"
                self.sql(f"COPY ({THOUSAND_DAYS} WHERE id % 1000 = 500) TO 'new' ({options})")
                (self.folder / f"new/day={DAYS[500]}").rename(self.folder / f"t/day={DAYS[500]}")
                query = f"SELECT id FROM 't' WHERE day = DATE '{DAYS[500]}'"
                self.assertEqual(self.rows(query), [(500,), (1500,), (2500,)])
                self.assertIn("1 of 1000 folders by day", self.sql(f"EXPLAIN {query}").stdout)
                self.assertIn("1 of 1000 folders by day", self.sql(f"EXPLAIN ANALYZE {query}").stdout)
                self.sql(f"SELECT sum(id) FROM {adapter}.`t`", status=1)
                for options in ["@schema='id BIGINT'", ""]:
                    self.run_script(
                        f"CREATE t {adapter}({options}) FROM 't';",
                        f"SELECT id FROM t INTO u WHERE day == '{DAYS[500]}';",
                        "COPY u csv(@header=FALSE) INTO 'out';",
                    )
                    self.assertEqual(self.contents("out"), {"u/part-00000.csv": "500\n1500\n2500\n"})

    def test_a_folder_that_is_ruled_out_is_not_listed(self):
        self.write_ids(*(f"y={y}/m={m}" for y in (1, 2, 3) for m in range(12)))
        # Listing a folder with a broken link is an error.
        for year in (1, 3):
            (self.folder / f"t/y={year}/broken").symlink_to("nowhere")
        self.assertEqual(self.rows("SELECT id FROM 't' WHERE y = 2 AND m BETWEEN 3 AND 4"), [(15,), (16,)])
        self.assertEqual(self.rows("SELECT id FROM 't' WHERE y & 1 = 0 AND m = 3"), [(15,)])
        self.fails("broken", "SELECT id FROM 't' WHERE m = 3")

    def test_random_predicates_give_the_rows_of_one_file(self):
        chance = random.Random(int(os.environ.get("GALLEY_FIRST_SEED", "1")))
        values = {
            "n": ["-1", "0", "9", "10", "NULL"],
            "s": ["'a'", "'A'", "'ab'", "''", "'b/c'", "NULL"],
            "x": ["-0.0D", "1.5D", "double('NaN')", "NULL"],
            "v": ["1", "2", "3", "NULL"],
        }
        rows = ", ".join(f"({n}, {', '.join(map(chance.choice, values.values()))})" for n in range(150))
        self.sql(f"COPY (SELECT * FROM VALUES {rows} AS t(id, n, s, x, v)) TO 'whole.parquet'")

        def predicate(depth):
            column = chance.choice(list(values))
            a, b = chance.choices(values[column], k=2)
            if depth == 0:
                comparison = f"{column} {chance.choice(['=', '<>', '<', '>=', '<=>'])} {a}"
                others = [f"{column} IN ({a}, {b})", f"{column} BETWEEN {a} AND {b}", f"{column} IS NULL"]
                return chance.choice([comparison] * 4 + others + ["s LIKE 'a%'", "n < v", "lower(s) = 'a'"])
            left, right = predicate(chance.randrange(depth)), predicate(chance.randrange(depth))
            return f"{chance.choice(['', '', 'NOT '])}({left} {chance.choice(['AND', 'AND', 'OR'])} {right})"

        queries = [f"SELECT {n} AS q, id, n, s FROM v WHERE {predicate(n % 3)} ORDER BY id" for n in range(45)]
        expected = self.rows(view("parquet", path="whole.parquet"), *queries)
        for adapter in FORMATS:
            self.sql(f"COPY 'whole.parquet' TO '{adapter}' (format {adapter}, partition_by (n, s, x))")
            for flags in [(), ("--push-down", "off")]:
                with self.subTest(adapter=adapter, flags=flags):
                    table = view(adapter, "merge_schema true", adapter)
                    self.assertEqual(self.rows(table, *queries, flags=flags), expected)


class Schemas(PartitionsTest):
    def write_days(self, adapter, first, usual, count=20):
        self.sql(
            *(f"COPY (SELECT {usual if n else first}) TO 't/day={DAYS[n]}' (format {adapter})" for n in range(count))
        )

    def test_few_folders_are_all_looked_into(self):
        for adapter in FORMATS:
            with self.subTest(adapter):
                shutil.rmtree(self.folder / "t", ignore_errors=True)
                self.write_days(adapter, "1.5D AS x, 'a' AS old", "2 AS x", count=3)
                done = self.sql(
                    view(adapter), "SELECT x, old FROM v", f"SELECT x, old FROM 't' WHERE day = '{DAYS[2]}'"
                )
                expected = [{"x": 1.5, "old": "a"}] + [{"x": 2.0, "old": None}] * 3
                self.assertEqual(list(map(json.loads, done.stdout.splitlines())), expected)

    def test_other_columns_and_types_are_never_lost_in_silence(self):
        for adapter in FORMATS:
            with self.subTest(adapter):
                shutil.rmtree(self.folder / "t", ignore_errors=True)
                self.write_days(adapter, "1.5D AS x, 'a' AS old", "2 AS x")
                self.fails("merge_schema", view(adapter), "SELECT sum(x) FROM v WHERE day IS NOT NULL")
                query = "SELECT count(*) FROM v WHERE day IS NOT NULL"
                done = self.sql(view(adapter), query, status=int(adapter == "json"))
                self.assertRegex(done.stderr, "(?s)'old'.*merge_schema")
                merged = self.sql(
                    view(adapter, "mergeSchema true"), "SELECT sum(x), max(old) FROM v WHERE day IS NOT NULL"
                )
                self.assertEqual(list(json.loads(merged.stdout).values()), [39.5, "a"])
                # A script that does not use the names reads the files as if they had none.
                self.assertEqual(self.sql("SELECT sum(x), max(old) FROM 't' WHERE x > 0").stdout, merged.stdout)
                warning = "has no column 'old'" if adapter == "csv" else None
                self.assertEqual(self.rows("SELECT sum(x), count(day) FROM 't'", warning=warning), [(39.5, 20)])
                self.run_script(f"CREATE t {adapter}() FROM 't';", "COPY t csv() VALUE (x, old) INTO 'out';")
                self.assertEqual(self.contents("out"), {"t/part-00000.csv": "x,old\n1.5,a\n" + "2.0,\n" * 19})

    def test_a_value_list_finds_its_columns_in_earlier_folders(self):
        self.write_days("parquet", "1 AS x, 'a' AS old", "2 AS x")
        self.run_script("CREATE t parquet() VALUE (day, old) FROM 't';", "COPY t csv() INTO 'out';")
        lines = self.contents("out")["t/part-00000.csv"].splitlines()
        self.assertEqual(lines, ["day,old", f"{DAYS[0]},a", *(f"{day}," for day in DAYS[1:20])])

    def test_narrower_and_missing_columns(self):
        self.write_days("parquet", "1 AS x", "2L AS x, 'b' AS new")
        query = "SELECT sum(x), count(new), count(day) FROM v WHERE day IS NOT NULL"
        self.assertEqual(self.rows(view("parquet"), query), [(39, 19, 20)])

    def test_a_column_without_values_in_the_last_folder(self):
        self.write_days("csv", "1 AS id, 10 AS x", "2 AS id, CAST(NULL AS INT) AS x")
        query = "SELECT max(x), count(day) FROM v WHERE day IS NOT NULL"
        self.assertEqual(self.rows(view("csv"), query, warning="has no value in"), [("10", 20)])

    def test_names_that_are_null_in_the_last_folder(self):
        self.write_ids(*(f"day={day}/n={n if n < 19 else NULL}" for n, day in enumerate(DAYS[:20])))
        self.assertEqual(self.rows(view("csv"), "SELECT max(n) FROM v WHERE day IS NOT NULL"), [(18,)])

    def test_names_that_are_numbers_in_the_last_folder(self):
        rows = "SELECT id, date_add(DATE '2022-01-01', int(id)) AS day, if(id = 0, '01', '12') AS zip FROM range(20)"
        for adapter in FORMATS:
            with self.subTest(adapter):
                self.sql(f"COPY ({rows}) TO '{adapter}' (format {adapter}, partition_by (day, zip))")
                table = view(adapter, path=adapter)
                self.assertEqual(self.rows(table, "SELECT min(zip), count(day) FROM v"), [("01", 20)])
                self.assertEqual(self.rows(table, "SELECT min(zip) FROM v WHERE id < 5"), [("01",)])
        self.assertEqual(
            self.rows(view("parquet", path="parquet"), f"SELECT zip FROM v WHERE day = '{DAYS[0]}'"), [("01",)]
        )

    def test_parquet_keeps_the_types_of_the_names(self):
        row = "SELECT 1 AS id, 2L AS a, 1.5 AS `b c`, 2.5F AS d, TIMESTAMP_NTZ '2024-03-01 10:00' AS e, int(NULL) AS f"
        self.sql(f"COPY ({row}) TO 't' (partition_by (a, `b c`, d, e, f))")
        self.assertEqual(self.rows("DESCRIBE 't'"), self.rows(f"DESCRIBE {row}"))
        self.assertEqual(self.rows("SELECT * FROM 't'"), self.rows(row))
        (self.folder / "t/a=2").rename(self.folder / "t/a=x")
        self.assertEqual(self.rows("SELECT a FROM 't'"), [("x",)])

    def test_a_data_set_outlives_its_folders(self):
        self.write_days("csv", "1 AS x", "1 AS x")
        self.run_script(
            "CREATE old csv() FROM 't';",
            f"CREATE t AS SELECT 5 AS x, '{DAYS[3]}' AS day;",
            "COPY t csv(@partition_by='day') INTO '.';",
            "COPY old csv() INTO 'out';",
        )
        self.assertEqual(self.contents("t"), {f"day={DAYS[3]}/part-00000.csv": "x\n5\n"})
        self.assertEqual(self.rows("SELECT * FROM 'out'"), [(1, day) for day in DAYS[:20]])


class Writing(PartitionsTest):
    def copy(self, rows, options="", status=0):
        query = f"SELECT * FROM VALUES (0, 0, 0), {rows or '(0, 0, 0)'} AS t(id, a, b) WHERE id > 0"
        return self.sql(
            f"COPY ({query}) TO 't' (format csv, partition_by (a, b){options and ', '}{options})", status=status
        )

    def test_every_text_reads_back(self):
        for adapter in FORMATS:
            with self.subTest(adapter):
                self.sql(f"COPY ({table_of_texts(TEXTS)}) TO '{adapter}' (format {adapter}, partition_by k)")
                self.assertEqual(self.rows(f"SELECT * FROM '{adapter}' ORDER BY id"), list(enumerate(TEXTS)))
                lookups = [f"SELECT id FROM '{adapter}' WHERE k <=> {literal(text)}" for text in TEXTS]
                self.assertEqual(self.rows(*lookups), [(n,) for n in range(len(TEXTS))])
        self.assertLessEqual({"k=AC%2FDC", "k=", f"k={NULL}", "k=%2541"}, set(os.listdir(self.folder / "csv")))

    def test_duckdb_reads_ours_and_we_read_its(self):
        self.sql(f"COPY ({table_of_texts(TEXTS)}) TO 'ours' (partition_by k)")
        with duckdb.connect() as other:
            other.execute(f"CREATE TABLE t AS SELECT id, k FROM '{self.folder}/ours/*/*.parquet'")
            self.assertEqual(other.sql("FROM t ORDER BY id").fetchall(), list(enumerate(TEXTS)))
            other.execute(
                f"COPY (FROM t WHERE k IS DISTINCT FROM '{NULL}') "
                f"TO '{self.folder}/its' (PARTITION_BY (k), FORMAT parquet)"
            )
        expected = [row for row in enumerate(TEXTS) if row[1] != NULL]
        self.assertEqual(self.rows("SELECT * FROM 'its' ORDER BY id"), expected)

    def test_pyarrow_reads_ours_and_we_read_its(self):
        python = os.environ["GALLEY_GIS_PYTHON"]
        # It takes that text for NULL even when it is escaped.
        texts = [text for text in TEXTS if text != NULL]
        self.sql(f"COPY ({table_of_texts(texts)}) TO 'ours' (partition_by k)")
        program = """import pyarrow.dataset as d
ours = d.dataset('ours', partitioning='hive')
d.write_dataset(ours, 'its', format='parquet', partitioning=['k'], partitioning_flavor='hive')"""
        subprocess.run([python, "-c", program], cwd=self.folder, check=True, timeout=TIMEOUT)
        self.assertEqual(self.rows("SELECT * FROM 'its' ORDER BY id"), list(enumerate(texts)))

    def test_other_types_read_back(self):
        values = "1 AS id, -5 AS `.a`, 1.50 AS `b/c`, TIMESTAMP '2024-03-01 10:00:00.5' AS _t, false AS f, 1E20 AS x"
        copy = f"COPY (SELECT {values}) TO 't' (partition_by (`.a`, `b/c`, _t, f, x))"
        self.assertEqual(self.sql(copy, "SELECT * FROM 't'").stdout, self.sql(f"SELECT {values}").stdout)

    def test_refusals_leave_nothing(self):
        for message, columns, options in [
            ("may have 255", "1 AS id, repeat('/', 90) AS k", "partition_by k"),
            ("not valid UTF-8", "1 AS id, CAST(X'FF' AS STRING) AS k", "partition_by k"),
            ("it is ARRAY<INT>", "1 AS id, array(1) AS k", "partition_by k"),
            ("did you mean day", "1 AS id, 2 AS day", "partition_by dya"),
            ("k twice", "1 AS id, 2 AS k", "partition_by 'K, k'"),
            ("none is left", "1 AS k", "partition_by k"),
            ("it is all or written", "1 AS id, 2 AS k", "partition_by k, partition_overwrite 'some'"),
            ("needs the option partition_by", "1 AS id", "partition_overwrite 'written'"),
        ]:
            with self.subTest(message):
                self.fails(message, f"COPY (SELECT {columns}) TO 'out/t' ({options})")
                self.assertEqual(os.listdir(self.folder), ["job.sql"])

    def test_overwriting(self):
        self.copy("(1, 1, 1), (2, 1, 2), (3, 2, 1), (4, 3, 1)")
        others = {"a=3/b=1/notes": "x", "a=1/b=1/part-00000.json": "x", "misc/part-00000.csv": "x"}
        for name, content in {**others, "a=1/b=1/part-00007.csv": "stale"}.items():
            self.write(f"t/{name}", content)

        def holds(ids):
            parts = {f"a={a}/b={b}/part-00000.csv": f"id\n{n}\n" for (a, b), n in ids.items()}
            self.assertEqual(self.contents("t"), parts | others)

        self.copy("(5, 1, 1), (6, 4, 1)", "partition_overwrite written")
        self.copy("", "partitionOverwriteMode 'dynamic'")
        self.copy("(7, 4, 2)", "partition_overwrite written, overwrite false")
        refused = self.copy("(8, 5, 1), (8, 4, 2)", "partition_overwrite written, overwrite false", status=1)
        self.assertIn("a=4/b=2/part-00000.csv already exists", refused.stderr)
        self.copy("(8, 9, 9)", "overwrite false", status=1)
        holds({(1, 1): 5, (1, 2): 2, (2, 1): 3, (3, 1): 4, (4, 1): 6, (4, 2): 7})
        self.copy("(9, 4, 2)")
        holds({(4, 2): 9})

    def test_files_of_other_writers_stay_with_a_warning(self):
        self.assertEqual(self.copy("(1, 1, 1), (2, 2, 1)").stderr, "")
        self.write("t/_SUCCESS", "")
        self.assertEqual(self.copy("(1, 1, 1), (2, 2, 1)").stderr, "")
        self.write("t/a=1/b=1/data_0.csv", "id\n7\n")
        self.assertEqual(self.copy("(3, 2, 1)", "partition_overwrite written").stderr, "")
        self.assertIn("t/a=1/b=1/data_0.csv will stay", self.copy("(4, 1, 1)", "partition_overwrite written").stderr)
        self.write("t/a=2/part-00000.csv", "id\n8\n")
        self.assertIn("t/a=2/part-00000.csv will stay", self.copy("(5, 2, 1)", "partition_overwrite written").stderr)
        self.assertIn("t/a=1/b=1/data_0.csv will stay", self.copy("(6, 3, 1)").stderr)
        self.assertEqual(self.rows("SELECT id FROM 't'"), [(7,), (6,)])

    def test_an_empty_result_reads_back(self):
        self.copy("(1, 1, 1)")
        self.copy("")
        self.assertEqual(self.contents("t"), {"part-00000.csv": "id,a,b\n"})
        self.copy("(1, 1, 1)")
        self.assertEqual(self.rows("SELECT * FROM 't'"), [(1, 1, 1)])
        for mode in ["all", "written"]:
            options = f"(partition_by day, partition_overwrite '{mode}')"
            copy = f"COPY ({THOUSAND_DAYS} WHERE id < {{}}) TO '{mode}' {options}"
            query = f"SELECT count(id), count(day) FROM '{mode}'"
            self.assertEqual(self.rows(copy.format(0), query, copy.format(2), query), [(0, 0), (2, 2)])

    def test_many_values_in_any_order_need_few_files_and_give_the_same_bytes(self):
        def few_descriptors():
            resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))

        query = "SELECT id, CAST(id AS STRING) AS s, nullif(id % 7, 0) AS n, id * 7919 % 301 AS k FROM range(300000)"
        for name, flags in [("a", ["--threads", "1"]), ("b", ["--threads", "4", "--memory-limit", "8m"])]:
            self.sql(f"COPY ({query}) TO '{name}' (partition_by k)", flags=flags, preexec_fn=few_descriptors)
        self.assertEqual(len(self.contents("a")), 301)
        self.assertTrue(self.contents("a") == self.contents("b"))
        self.assertEqual(self.rows("SELECT * FROM 'b' WHERE k = 5"), self.rows(f"SELECT * FROM ({query}) WHERE k = 5"))
        self.assertEqual(self.rows("SELECT count(*), sum(id) FROM 'b'"), [(300000, sum(range(300000)))])

    def test_tdl_writes_a_part_for_each_partition(self):
        self.write("in.csv", "id,k\n" + "".join(f"{n},{'ab'[n // 200]}\n" for n in range(400)))
        self.run_script("CREATE t csv() FROM 'in.csv' PARTITION 2;", "COPY t json(@partition_by=['k']) INTO 'out';")
        self.assertEqual(sorted(self.contents("out")), [f"t/k={k}/part-0000{n}.json" for k in "ab" for n in (0, 1)])
        self.assertEqual(self.rows("SELECT * FROM 'out/t' ORDER BY id"), self.rows("SELECT * FROM 'in.csv'"))


class ObjectStore(PartitionsTest):
    def test_writing_overwriting_and_pruning(self):
        store = servers.s3()
        keys = f"access_key '{store.ACCESS_KEY}', secret_key '{store.SECRET_KEY}'"
        reach = f"endpoint '{store.endpoint}', region '{store.REGION}', {keys}"
        bucket = Bucket(store)
        texts = [text for text in TEXTS if text != "a\nb"]
        for adapter in FORMATS:
            with self.subTest(adapter):
                path = f"s3://{bucket.name}/{adapter}"
                target = f"TO '{path}' (format {adapter}, partition_by k, {reach}"
                table = view(adapter, reach, path), "SELECT * FROM v ORDER BY id"
                self.assertEqual(self.rows(f"COPY ({table_of_texts(texts)}) {target})", *table), list(enumerate(texts)))
                self.assertEqual(self.rows(table[0], "SELECT id FROM v WHERE k = '%41'"), [(texts.index("%41"),)])
                one = f"COPY (SELECT 99 AS id, 'AC/DC' AS k) {target}"
                expected = [*enumerate(texts), (99, "AC/DC")][1:]
                self.assertEqual(self.rows(f"{one}, partition_overwrite written)", *table), expected)
                self.assertEqual(self.rows(f"{one})", *table), [(99, "AC/DC")])
                bucket.put(f"{adapter}/k=1/data_0.{adapter}", "")
                self.assertIn(f"{path}/k=1/data_0.{adapter} will stay", self.sql(f"{one})").stderr)
