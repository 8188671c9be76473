"""The ways in to SQL: galley sql and its formats, views over files, COPY, and plans."""

import gzip
import json
import subprocess

import duckdb
from command import PEOPLE, TIMEOUT, CommandTest, command_line, environment


class SqlTest(CommandTest):
    def sql(self, *statements, flags=("--format", "csv")):
        return self.galley("sql", "-c", ";\n".join(statements), *flags).stdout

    def error(self, *statements, status=1):
        return self.galley("sql", "-c", ";\n".join(statements), status=status).stderr


class StatementsTest(SqlTest):
    def test_statements_come_from_a_file_a_flag_or_standard_input(self):
        text, expected = "SELECT 1 AS a; ; SELECT ';' AS b -- the end", "a\n1\nb\n;\n"
        self.write("q.sql", text)
        self.assertEqual(self.galley("sql", "q.sql", "--format", "csv").stdout, expected)
        self.assertEqual(self.sql(text), expected)
        command = command_line("sql", "--format=csv")
        piped = subprocess.check_output(command, input=text, text=True, env=environment(), timeout=TIMEOUT)
        self.assertEqual(piped, expected)

    def test_nothing_runs_if_any_statement_does_not_parse(self):
        done = self.galley("sql", "-c", "SELECT 1;\nSELECT FROM", status=2)
        self.assertEqual(done.stdout, "")
        self.assertIn("-c:2:8: error: expected an expression", done.stderr)

    def test_a_failure_ends_the_run_and_prints_no_header(self):
        text = "SELECT 1 AS a; SELECT 1 / id AS b FROM VALUES 0 AS t(id); SELECT 2"
        self.assertEqual(self.galley("sql", "-c", text, "--format", "csv", status=1).stdout, "a\n1\n")

    def test_variables_are_parameters_and_never_text_to_parse(self):
        flags = ("--format", "csv", "-D", "who=' OR 1 = 1 --", "-D", "ids=['a', 'b']")
        self.assertEqual(
            self.sql("SELECT $who AS w, typeof($ids) AS i", flags=flags), "w,i\n' OR 1 = 1 --,array<string>\n"
        )
        self.assertIn("$missing", self.error("SELECT $missing"))

    def test_variables_give_limits_lists_and_tables(self):
        flags = ("--format", "csv", "-D", "n=2", "-D", "ids=[1, 3, 4]", "-D", "none=[]", "-D", "name=t")
        view = "CREATE VIEW t AS SELECT * FROM range(6)"
        for query, rows in {
            "SELECT id FROM t ORDER BY id LIMIT $n OFFSET $n": "2 3",
            "SELECT id FROM t WHERE id IN ($ids, 0) ORDER BY id": "0 1 3 4",
            "SELECT id FROM t WHERE id IN ($none)": "",
            "SELECT count(*) FROM t WHERE nullif(id, 1) NOT IN ($none)": "6",
            "SELECT max(t.id + u.id) FROM IDENTIFIER($name), IDENTIFIER($name) AS u": "10",
        }.items():
            self.assertEqual(self.sql(view, query, flags=flags).splitlines()[1:], rows.split(), query)
        refused = self.galley("sql", "-c", "SELECT 1 LIMIT $name", *flags, status=1)
        self.assertIn("LIMIT must be a constant whole number", refused.stderr)

    def test_flags_that_would_be_ignored_are_refused(self):
        for arguments, message in {
            ("sql", "q.sql", "-c", "SELECT 1"): "exclude one another",
            ("run", "job.tdl", "--format", "csv"): "--format is for galley sql",
            ("sql", "--format", "xml"): "table, csv or jsonl",
            ("sql", "--analyze"): "--analyze is for galley explain",
            ("sql", "--workers", "0"): "from 1 to 1024",
        }.items():
            self.assertIn(message, self.galley(*arguments, status=1).stderr)

    def test_explain_prints_plans_and_writes_nothing(self):
        self.sql("COPY (SELECT 'Ann' AS name) TO 'in.parquet'")
        self.write("q.sql", "COPY (SELECT name FROM 'in.parquet') TO 'out.parquet'")
        self.assertIn("in.parquet", self.galley("explain", "q.sql").stdout)
        self.assertFalse((self.folder / "out.parquet").exists())
        plan = self.galley("explain", "-c", "SELECT name FROM 'in.parquet'").stdout
        self.assertIn("Scan", plan)
        self.assertEqual(self.sql("EXPLAIN SELECT name FROM 'in.parquet'"), plan)


class FormatsTest(SqlTest):
    def test_csv_tells_null_from_the_empty_text(self):
        query = """SELECT NULL AS n, '' AS e, 'a,"b"\\n' AS `x,y`, 1.50 AS d, array(1, NULL) AS a"""
        self.assertEqual(self.sql(query), 'n,e,"x,y",d,a\n,"","a,""b""\n",1.50,"[1, null]"\n')
        self.assertEqual(self.sql("SELECT 1 AS a WHERE false"), "a\n")

    def test_jsonl_keeps_types(self):
        query = """SELECT NULL AS n, true AS b, 1.50 AS d, double('NaN') AS f, DATE '2024-05-01' AS t,
                          map(1, array('"')) AS m, named_struct('x', 2) AS s"""
        self.assertEqual(
            json.loads(self.sql(query, flags=("--format", "jsonl"))),
            {"n": None, "b": True, "d": 1.5, "f": "NaN", "t": "2024-05-01", "m": {"1": ['"']}, "s": {"x": 2}},
        )

    def test_table_shows_bytes_in_hexadecimal(self):
        self.assertEqual(self.sql("SELECT X'00ff' AS b", flags=()).splitlines()[2], "X'00FF'")

    def test_table_is_aligned_and_spells_out_control_characters(self):
        text = self.sql("VALUES ('日本', 1), ('\\u001b[\\n', 100), (NULL, NULL) AS t(text, n)", flags=())
        expected = [
            "text      |    n",
            "----------+-----",
            "日本      |    1",
            "\\u001B[\\n |  100",
            "NULL      | NULL",
        ]
        self.assertEqual(text.splitlines(), [*expected, "(3 rows)"])

    def test_rows_from_many_threads_come_in_order(self):
        for part in range(20):
            self.write(f"in/{part:02}.csv", "n\n" + "".join(f"{part * 1000 + n}\n" for n in range(1000)))
        text = self.sql("SELECT n FROM 'in'", flags=("--format", "csv", "--threads", "4", "--batch-rows", "7"))
        self.assertEqual(text.split(), ["n", *map(str, range(20000))])


class ViewsTest(SqlTest):
    def setUp(self):
        super().setUp()
        self.write("people.csv", PEOPLE)

    def test_extension_chooses_the_adapter(self):
        self.write("a.TSV.gz", gzip.compress(b"x\ty\n1\t2\n"))
        self.write("b/1.jsonl", '{"x": 3}\n')
        self.write("b/_SUCCESS", "")
        self.assertEqual(self.sql("SELECT y FROM 'a.TSV.gz' UNION ALL SELECT x FROM 'b' ORDER BY 1"), "y\n2\n3\n")
        self.write("b/2.csv", "x\n4\n")
        self.assertIn("2.csv", self.error("SELECT * FROM 'b'"))
        self.write("c.txt", "x\n5\n")
        self.assertIn("no format has the extension", self.error("SELECT * FROM 'c.txt'"))
        self.assertEqual(self.sql("SELECT * FROM csv.`c.txt`"), "x\n5\n")

    def test_any_input_adapter_makes_a_view(self):
        self.write("plain", "1|x\n")
        text = self.sql(
            "CREATE TEMP VIEW a USING hadoopText OPTIONS (PATH 'plain')",
            "CREATE TEMP VIEW b (n INT, s STRING) USING TEXTCOLUMNAR OPTIONS (path 'plain', Delimiter '|')",
            "SELECT _value, n + 1 AS m FROM a, B",
            "DESCRIBE b",
        )
        self.assertEqual(text, "_value,m\n1|x,2\ncol_name,data_type\nn,INT\ns,STRING\n")

    def test_column_list_is_the_schema(self):
        view = "CREATE TEMP VIEW t (id DECIMAL(3, 1), name STRING, age STRING) USING csv OPTIONS (path 'people.csv')"
        self.assertEqual(self.sql(view, "SELECT id FROM t WHERE name = 'Bob'"), "id\n2.0\n")

    def test_mistakes_in_a_view_show_when_it_is_made(self):
        for rest, message in {
            "USING csv": "needs a path",
            "USING cvs OPTIONS (path 'people.csv')": "there is no input adapter 'cvs'",
            "USING csv OPTIONS (path 'people.csv', delimeter ';')": "did you mean delimiter?",
            "USING csv OPTIONS (path 'people.csv', header 'yes')": "true or false, not 'yes'",
            "USING csv OPTIONS (path 'absent.csv')": "absent.csv",
            "(a, b) AS SELECT 1": "names 2 column(s)",
        }.items():
            self.assertIn(message, self.error(f"CREATE TEMP VIEW t {rest}"))

    def test_views_are_replaced_and_dropped(self):
        views = ("CREATE TEMP VIEW a (n) AS SELECT 1", "CREATE VIEW b AS SELECT n FROM a")
        self.assertEqual(self.sql(*views, "CREATE OR REPLACE VIEW A AS SELECT 2 AS n", "TABLE b"), "n\n2\n")
        self.assertIn("already a view", self.error(*views, views[0]))
        self.assertIn("would read itself", self.error(*views, "CREATE OR REPLACE VIEW a AS TABLE b"))
        self.assertIn("there is no view a", self.error(*views, "DROP VIEW a", "DROP VIEW IF EXISTS a", "DROP VIEW a"))

    def test_a_view_of_a_view_has_the_columns_of_the_partition_that_it_chooses(self):
        for day in range(300):
            self.write(f"p/day={day}/part.csv", "a,b\n1,2\n" if day == 150 else "a\n1\n")
        views = ["CREATE VIEW v AS SELECT * FROM csv.`p`", "CREATE VIEW w AS SELECT b FROM v WHERE day = 150"]
        self.assertEqual(self.sql(*views, "TABLE w"), "b\n2\n")

    def test_a_new_view_is_checked_against_the_views_as_they_are_now(self):
        views = ["CREATE VIEW a AS SELECT 1 AS n", "CREATE VIEW b AS TABLE a", "CREATE VIEW c (k) AS TABLE b"]
        self.assertEqual(self.sql(*views, "CREATE VIEW d AS SELECT k FROM c JOIN b ON k = n", "TABLE d"), "k\n1\n")
        self.assertIn("no column", self.error(*views, "CREATE VIEW d AS SELECT n FROM c"))
        changed = [*views, "CREATE OR REPLACE VIEW a AS SELECT 2 AS m"]
        self.assertEqual(self.sql(*changed, "CREATE VIEW d AS SELECT m FROM b", "TABLE d"), "m\n2\n")
        self.assertIn("no table or view", self.error(*views, "DROP VIEW a", "CREATE VIEW a AS TABLE b"))


class CopyTest(SqlTest):
    ROW = "SELECT 1.50 AS d, DATE '2024-05-01' AS t"

    def test_known_extension_makes_one_file(self):
        self.sql(*(f"COPY ({self.ROW}) TO 'out/a.{extension}'" for extension in ("parquet", "csv.gz", "tsv", "json")))
        files = self.contents("out")
        self.assertEqual(sorted(files), ["a.csv.gz", "a.json", "a.parquet", "a.tsv"])
        self.assertEqual(files["a.tsv"], "d\tt\n1.50\t2024-05-01\n")
        self.assertEqual(gzip.decompress((self.folder / "out/a.csv.gz").read_bytes()), b"d,t\n1.50,2024-05-01\n")
        self.assertEqual(self.sql("DESCRIBE 'out/a.parquet'"), 'col_name,data_type\nd,"DECIMAL(3,2)"\nt,DATE\n')

    def test_other_path_makes_a_folder_of_parts(self):
        self.assertEqual(self.sql(f"COPY ({self.ROW}) TO 'a'", "TABLE 'a'"), "d,t\n1.50,2024-05-01\n")
        self.sql(f"COPY ({self.ROW}) TO 'b' (FORMAT hadoopText, delimiter '|')")
        self.assertEqual(self.contents("b"), {"part-00000": "1.50|2024-05-01\n"})

    def test_file_can_replace_its_own_source_and_keeps_its_mode(self):
        self.write("out/n.csv", "n\n1\n")
        (self.folder / "out/n.csv").chmod(0o600)
        step = "COPY (SELECT n + 1 AS n FROM t) TO 'out/n.csv'"
        self.sql("CREATE TEMP VIEW t USING csv OPTIONS (path 'out/n.csv')", step, step)
        self.assertEqual(self.contents("out"), {"n.csv": "n\n3\n"})
        self.assertEqual((self.folder / "out/n.csv").stat().st_mode & 0o777, 0o600)

    def test_failed_copy_leaves_what_was_there(self):
        old = {"a.csv": "old\n", "b.csv/kept": "old\n"}
        for name, text in old.items():
            self.write(f"out/{name}", text)
        for statement, message in {
            "COPY (SELECT 1 / n AS q FROM VALUES 1, 0 AS t(n)) TO 'out/a.csv'": "zero",
            "COPY (SELECT 1) TO 'out/a.csv' (overwrite false)": "already exists",
            "COPY (SELECT 1 AS a, 2 AS A) TO 'out/a.csv'": "two columns named A",
            "COPY (SELECT 1) TO 'out/b.csv'": "no plain file",
        }.items():
            self.assertIn(message, self.error(statement))
            self.assertEqual(self.contents("out"), old)

    def test_empty_result_can_be_read_back(self):
        self.assertEqual(self.sql("COPY (SELECT 1 AS a WHERE false) TO 'a.parquet'", "TABLE 'a.parquet'"), "a\n")

    def test_files_that_a_script_has_queried_outlive_a_copy_over_them(self):
        self.sql("COPY (SELECT 1 AS n) TO 'out/t'")
        done = self.run_script(
            "CREATE old AS TABLE 'out/t';",
            "CREATE t AS SELECT 2 AS n;",
            "COPY t parquet() INTO 'out';",
            "CREATE r AS SELECT old.n * 10 + new.n AS n FROM old, 'out/t' AS new;",
            "LET $n = SELECT n FROM r; RAISE INFO $n;",
        )
        self.assertEqual(done.stdout, "[12]\n")


class OldSparkFilesTest(CommandTest):
    def test_dates_of_the_julian_calendar_are_refused(self):
        for name, day in (("old", "0001-01-01"), ("new", "1582-10-15")):
            notes = "KV_METADATA {'org.apache.spark.version': '2.4.8'}"
            duckdb.sql(f"COPY (SELECT DATE '{day}' AS day) TO '{self.folder / name}.parquet' ({notes})")
        self.assertIn("Julian", self.galley("sql", "-c", "SELECT day FROM 'old.parquet'", status=1).stderr)
        self.assertIn("1582-10-15", self.galley("sql", "-c", "SELECT day FROM 'new.parquet'").stdout)
