"""What `galley translate` does around single statements: flags, scripts, variables, formats, folders and limits."""

import json
import re
import subprocess
import time
import unittest

from command import PROJECT, TIMEOUT, CommandTest, command_line, environment, is_sanitized

TRANSLATE = ["translate", "--from", "impala", "--to", "spark"]
TOP = "-- Translated from Impala by Galley.\nSET spark.sql.session.timeZone=UTC;\nSET spark.sql.ansi.enabled=false;\n"
SCHEMA = "CREATE TABLE t (a INT, b BIGINT, s STRING); CREATE TABLE p (a INT) PARTITIONED BY (day INT);"
DYNAMIC = "SET spark.sql.sources.partitionOverwriteMode=dynamic;\n"
MAX_NESTING = 1000


def flat(text):
    return " ".join(text.split())


class TranslateTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("schema.ddl", SCHEMA)

    def translate(self, *arguments, status=0):
        return self.galley(*TRANSLATE, *arguments, status=status)

    def piped(self, script, *arguments):
        done = subprocess.run(
            command_line(*TRANSLATE, "--schema", "schema.ddl", *arguments),
            cwd=self.folder,
            env=environment(),
            input=script.encode() if isinstance(script, str) else script,
            capture_output=True,
            timeout=TIMEOUT,
            check=False,
        )
        return done.returncode, done.stdout.decode(), done.stderr.decode(errors="replace")

    def lines(self, script, *arguments):
        status, out, errors = self.piped(script, "--format", "jsonl", *arguments)
        lines = [json.loads(line) for line in out.splitlines()]
        self.assertEqual(status, int(any("error" in line for line in lines)), errors[:1000])
        for line in lines:
            self.assertIn(list(line), (["sql", "warnings"], ["error"]))
        return lines

    def sql(self, script, *arguments):
        """Each statement on one line, and None for one that is refused."""
        return [flat(line["sql"]) if "sql" in line else None for line in self.lines(script, *arguments)]

    def error(self, script, *arguments):
        return self.lines(script, *arguments)[-1].get("error", "not refused")

    def body(self, script, *arguments, status=0):
        code, out, errors = self.piped(script, *arguments)
        self.assertEqual(code, status, errors)
        self.assertTrue(out.startswith(TOP), out)
        return out.removeprefix(TOP)


class FlagsTest(TranslateTest):
    def test_help_has_its_own_flags(self):
        self.assertIn("galley translate", self.galley("--help").stdout)
        for words in (["translate", "--nonsense", "-h"], ["help", "translate"]):
            flags = re.findall(r"^  (?:-h,|   ) --(\w+)", self.galley(*words).stdout, re.MULTILINE)
            self.assertEqual(flags, ["help", "from", "to", "spark", "schema", "var", "out", "format", "verify"])

    def test_mistakes_are_named(self):
        for words, message in [
            (["translate"], "--from and --to"),
            (["translate", "--from", "impala"], "--from and --to"),
            (["translate", "--from", "hive", "--to", "spark"], "--from takes impala, not 'hive'"),
            (["--threads", "1", "translate"], "translate comes before its flags"),
            ([*TRANSLATE, "--spark", "2.4"], "--spark takes 3.1, 3.5 or 4, not '2.4'"),
            ([*TRANSLATE, "--format", "csv"], "--format takes sql or jsonl"),
            ([*TRANSLATE, "--shema", "x"], "did you mean --schema?"),
            ([*TRANSLATE, "--threads", "1"], "galley translate --help lists its flags"),
            ([*TRANSLATE, "--out"], "--out needs a value"),
            ([*TRANSLATE, "--out="], "--out takes a folder"),
            ([*TRANSLATE, "--var", "day"], "--var takes NAME=VALUE"),
            ([*TRANSLATE, "absent.sql"], "cannot read absent.sql: No such file"),
            ([*TRANSLATE, "--schema", "absent.sql"], "cannot read absent.sql: No such file"),
            ([*TRANSLATE, "--schema", "."], "cannot read .: Is a directory"),
        ]:
            with self.subTest(words):
                done = self.galley(*words, status=1)
                self.assertIn(message, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_schemas_add_up(self):
        self.write("more.ddl", "USE other; CREATE TABLE u (c INT);")
        self.write("last.ddl", "CREATE TABLE v (d INT);")
        script = "SELECT typeof(a + c + d) AS x FROM t, other.u, v"
        self.assertIn("'BIGINT'", self.sql(script, "--schema", "more.ddl", "--schema=last.ddl")[0])

    def test_a_wrong_schema_stops_the_run(self):
        self.write("bad.ddl", "\nCREATE TABLE u (c INT;")
        done = self.translate("--schema", "bad.ddl", status=1)
        self.assertEqual((done.stdout, done.stderr[:10]), ("", "bad.ddl:2:"))

    def test_a_strange_type_in_a_schema_is_unknown(self):
        self.write("other.ddl", "CREATE TABLE u (c NUMBER, d INT);")
        self.write("job.sql", "SELECT c, d + 1 FROM u;\nSELECT c + 1 FROM u;")
        done = self.translate("job.sql", "--schema", "other.ddl", status=1)
        self.assertRegex(done.stderr, r"^job.sql:2:\d+: error: \+ depends on the type of c,")

    def test_long_runs_of_queries_keep_their_order_and_their_tables(self):
        types = ["INT", "DOUBLE", "STRING"]
        queries = "".join(f"SELECT typeof(c) AS x{n} FROM u;\n" for n in range(4000))
        self.write("job.sql", "".join(f"CREATE TABLE u (c {name});\n{queries}DROP TABLE u;\n" for name in types))
        printed = self.translate("job.sql", "--format", "jsonl").stdout
        self.assertEqual(
            re.findall(r"'(\w+)' AS x(\d+)", printed), [(name, str(n)) for name in types for n in range(4000)]
        )

    def test_manual_is_current(self):
        manual = (PROJECT / "docs/impala.md").read_text(encoding="utf-8")
        self.write("docs/impala.md", manual + "| `stale` | |\n")
        self.galley("docs", "docs")
        self.assertEqual(manual, self.contents("docs")["impala.md"], "copy it from what `galley docs` writes")


class SplittingTest(TranslateTest):
    def test_only_a_bare_semicolon_ends_a_statement(self):
        script = r"""SELECT ';' AS a;;SELECT "\";" AS `b;`; /* ; ' */ ; -- ; "
        SELECT 'x;
y' AS c"""
        self.assertEqual(self.sql(script), ["SELECT ';' AS a", "SELECT '\";' AS `b;`", r"SELECT 'x;\ny' AS c"])

    def test_no_statement_gives_no_line(self):
        for script in ("", " \n", ";", "-- only this", "/* a */ ; /* b */"):
            self.assertEqual(self.lines(script), [])

    def test_a_broken_statement_leaves_the_others_alone(self):
        for broken in ("SELECT (1", "SELECT 1)", "SELEC 1", "SELECT 'a", 'SELECT "a', "SELECT `a", "SELECT /* a", "\0"):
            for later in ("SELECT 2", "SELECT '%' AS x", "SELECT 'y' AS x"):
                with self.subTest(broken=broken, later=later):
                    script = f"SELECT 1;\n{broken};\n{later};\n{broken};\nSELECT 3"
                    self.assertEqual(self.sql(script), ["SELECT 1", None, later, None, "SELECT 3"])

    def test_a_broken_statement_is_not_cut_within_its_strings(self):
        self.assertEqual(self.sql("SELEC 'a;\nDROP TABLE t;\n' AS x;\nSELECT 2"), [None, "SELECT 2"])

    def test_places_count_lines_and_characters(self):
        for line_break in ("\n", "\r\n", "\r"):
            script = "\ufeffSELECT 1; -- one\n\nSELECT 'é'; SELECT\n  'é', nope(1);\n".replace("\n", line_break)
            self.assertEqual(self.sql(script)[0], "SELECT 1 /* one */")
            self.assertRegex(self.error(script), "^stdin:4:8: nope")

    def test_files_that_were_joined(self):
        self.assertEqual(self.sql("\ufeffSELECT 1;\r\n\ufeffSELECT 2;\r\n"), ["SELECT 1", "SELECT 2"])

    def test_other_encodings_are_named(self):
        for encoding in ("utf-16", "utf-16-le", "utf-16-be"):
            status, out, errors = self.piped("SELECT 1".encode(encoding))
            self.assertEqual((status, out), (1, ""))
            self.assertIn("stdin is not in UTF-8, but seems to be in UTF-16", errors)
        self.assertIn("stdin:1:12: the byte 0xE9 is not valid UTF-8", self.error("SELECT 'café'".encode("latin-1")))
        self.assertEqual(self.sql("/* café */ SELECT 1".encode("latin-1")), ["/* caf\ufffd */ SELECT 1"])
        self.assertIn("stdin:1:9: the character U+00A0", self.error("SELECT a\u00a0FROM t"))
        self.assertIn("U+2018", self.error("SELECT \u2018a\u2019 FROM unknown_table"))

    def test_time_is_linear(self):
        def seconds(count):
            start = time.monotonic()
            self.assertEqual(len(self.lines("SELECT '${var:x}' AS a; SELECT z FROM t; SELECT (; " * count)), 3 * count)
            return time.monotonic() - start

        self.assertLess(seconds(20_000), 60 * seconds(1_000) + 1)


class ShellTest(TranslateTest):
    def test_values_are_plain_text(self):
        script = """SET VAR:col = a + b; set /* c */ hivevar:Who='x=y' -- d
        ; SET VAR:both=${var:col}, ${VAR:WHO};
        SELECT ${var:both} AS w, '${hivevar:col}' AS ${var:name}_1 FROM t"""
        self.assertEqual(
            self.sql(script, "--var", "N=n", "--var=name=${var:n}x"),
            ["", "", "", self.sql("SELECT a + b, 'x=y' AS w, 'a + b' AS nx_1 FROM t")[0]],
        )

    def test_a_script_overrides_and_unsets(self):
        script = "SELECT ${var:n} AS x; SET VAR:n=2; SELECT ${var:n} AS x; UNSET VAR:N; SELECT ${var:n} AS x"
        self.assertEqual(
            self.sql(script, "--var", "n=1"), ["SELECT 1 AS x", "", "SELECT 2 AS x", "", "SELECT ${hivevar:n} AS x"]
        )

    def test_one_without_a_value_is_left_to_spark(self):
        lines = self.lines("SET VAR:u=${var:DB}.u;\nSELECT '${VAR:Day}' AS d FROM ${var:u} -- ${var:no}")
        self.assertEqual(flat(lines[1]["sql"]), "SELECT '${hivevar:day}' AS d FROM ${hivevar:db}.u /* ${var:no} */")
        self.assertEqual(
            [warning.split(" has no value")[0] for warning in lines[1]["warnings"]],
            ["stdin:2:9: the variable day", "stdin:2:31: the variable db"],
        )

    def test_what_is_no_variable(self):
        self.assertEqual(self.sql(r"SELECT '\${var:x}' AS a", "--var", "x=1"), [r"SELECT '\u0024{var:x}' AS a"])
        self.assertIn("take this escaped text for a variable", self.error(r"SELECT '\${hivevar:x}'"))
        self.assertIn("write ${var:day}", self.lines("SELECT '${day}'")[0]["warnings"][0])
        self.assertIn("stdin:1:8: this is not a variable", self.error("SELECT ${day}"))
        self.assertIn("write SET VAR:name=value", self.error("SET VAR:x"))
        self.assertIn("has a semicolon", self.error("SELECT ${var:x}", "--var", "x=1; DROP TABLE t"))

    def test_places_are_those_of_the_script(self):
        values = ["--var", "long=1,\n2,\n3", "--var", "bad=1 + nope(1)", "--var", "none="]
        self.assertRegex(self.error("SELECT ${var:long}${var:none}, nope(1)", *values), "^stdin:1:32: ")
        self.assertRegex(self.error("SELECT ${var:long},\n ${var:bad}", *values), "^stdin:2:2: ")

    def test_commands_are_refused(self):
        for command in ("connect host:21000", "SOURCE a.sql", "shell ls", "! ls", "profile", "summary", "quit"):
            self.assertIn("is a command of impala-shell", self.error(command))


class OutputTest(TranslateTest):
    def test_a_script_keeps_comments_and_refusals(self):
        script = (
            "-- Daily.\nselect a, -- first\n  s from t; -- done\n/* why */\nselect nope(a)\nfrom t; -- odd\n-- End."
        )
        status, out, errors = self.piped(script)
        reason, suggestion = re.fullmatch(r"stdin:5:8: error: (.+)\nhint: (.+)\n", errors).groups()
        self.assertEqual(status, 1)
        self.assertEqual(
            out,
            f"{TOP}\n-- Daily.\nSELECT\n  a,  -- first\n  s\nFROM t;  -- done\n\n"
            f"/* why */\n-- REFUSED at stdin:5:8: {reason}\n-- Suggestion: {suggestion}\n"
            "-- select nope(a)\n-- from t; -- odd\n\n-- End.\n",
        )

    def test_warnings_stand_above_their_statement(self):
        status, out, errors = self.piped("-- mine\nSELECT ${var:x} AS a")
        self.assertEqual(status, 0)
        self.assertRegex(out, r"\n-- mine\n-- WARNING at stdin:2:8: the variable x .*\nSELECT ")
        self.assertRegex(errors, "^stdin:2:8: warning: the variable x")

    def test_nothing_to_do_is_said(self):
        self.assertRegex(self.body("INVALIDATE METADATA"), r"^\n-- .+\n-- INVALIDATE METADATA\n$")
        self.assertEqual(self.lines("-- mine\nINVALIDATE METADATA"), [{"sql": "", "warnings": []}])

    def test_a_setting_is_stated_once(self):
        script = "SELECT 1;" + "INSERT OVERWRITE p PARTITION (day) SELECT a, a FROM t;" * 2
        body = self.body(script)
        self.assertTrue(body.startswith(DYNAMIC))
        self.assertEqual(body.count(DYNAMIC), 1)
        self.assertEqual([line["sql"].startswith(DYNAMIC) for line in self.lines(script)], [False, True, True])

    def test_only_lines_for_spark_4_are_for_ansi_mode(self):
        script = "SELECT CAST(s AS INT) AS x FROM t"
        self.assertNotIn("TRY_CAST", self.body(script, "--spark", "4").upper())
        self.assertIn("TRY_CAST", self.sql(script, "--spark", "4")[0].upper())

    def test_spark_4_takes_no_subquery_in_a_lambda(self):
        script = "SELECT dle_dst(s, (SELECT max(s) FROM t)) AS x FROM t"
        self.assertIn(" -> ", self.sql(script)[0])
        self.assertIn("Spark 4 takes no subquery", self.error(script, "--spark", "4"))
        in_from = "SELECT dle_dst(s, m) AS x FROM t, (SELECT max(s) AS m FROM t) u"
        self.assertEqual(self.error(in_from, "--spark", "4"), "not refused")

    def test_remarks_are_only_in_scripts(self):
        script = "SELECT appx_median(a) AS x FROM t"
        self.assertIn("-- ", self.body(script))
        self.assertNotIn("--", self.sql(script)[0])

    def test_a_line_ends_in_no_open_comment(self):
        self.assertEqual(self.sql("SELECT 1 -- a */ b /*/"), ["SELECT 1 /* a * / b / * / */"])

    def test_text_stays_text(self):
        nasty = "\\\nDROP TABLE t; \rDROP TABLE t; */ \u2028\x85\x1c\x01"
        for script in (f"SELECT nope('{nasty}')", f"SELECT `{nasty}x` FROM t", f"SET VAR:x='{nasty}'", "SELEC 1 -- \\"):
            with self.subTest(script):
                self.assertEqual(len(self.lines(script)), 1)
                for line in re.split("[\r\n]", self.piped(script)[1].removeprefix(TOP)):
                    self.assertRegex(line, r"^(-- .*(?<!\\))?$")

    def test_passwords_stay_out_of_messages(self):
        self.assertNotIn("hunter2", self.piped("SELECT 1 x 'postgresql://u:hunter2@host'")[2])


class StatementsTest(TranslateTest):
    """What needs Hive or a plug-in, and so does not run in tests/impala/statements.cases."""

    def setUp(self):
        super().setUp()
        self.write(
            "schema.ddl",
            SCHEMA
            + """CREATE TABLE ice (a INT, s STRING) STORED AS ICEBERG;
            CREATE TABLE h (a INT, b INT) PARTITIONED BY (y INT, m INT);
            CREATE EXTERNAL TABLE e (a INT) PARTITIONED BY (y INT) LOCATION '/e';
            CREATE TABLE k (a INT PRIMARY KEY) STORED AS KUDU""",
        )

    def check(self, *pairs):
        for script, expected in pairs:
            with self.subTest(script):
                self.assertEqual(self.sql(script)[-1], expected)

    def test_hive(self):
        settings = flat(DYNAMIC) + " SET hive.exec.dynamic.partition.mode=nonstrict;"
        self.check(
            (
                "LOAD DATA INPATH '/in' OVERWRITE INTO TABLE p PARTITION (day = 1 + 1)",
                "LOAD DATA INPATH '/in' OVERWRITE INTO TABLE p PARTITION (day = 2)",
            ),
            ("ALTER TABLE h DROP PARTITION (y = 1)", "ALTER TABLE h DROP PARTITION (y = 1)"),
            (
                "INSERT OVERWRITE h (b) PARTITION (m = 1, y) SELECT a, a FROM t",
                f"{settings} INSERT OVERWRITE TABLE h PARTITION (y, m) (b, y, a, m) SELECT a, a, NULL, 1 AS m FROM t",
            ),
            ("CREATE FUNCTION f LOCATION '/f.jar' SYMBOL='a.B'", "CREATE FUNCTION f AS 'a.B' USING JAR '/f.jar'"),
            ("DROP FUNCTION IF EXISTS f(INT)", "DROP FUNCTION IF EXISTS f"),
            ("CREATE TABLE u (a INT) STORED AS AVRO", "CREATE TABLE u ( a INT ) USING avro"),
        )

    def test_iceberg(self):
        self.check(
            (
                "CREATE TABLE u (a INT, d DATE) PARTITIONED BY SPEC (bucket(4, a), DAY(d)) STORED BY ICEBERG",
                "CREATE TABLE u ( a INT, d DATE ) USING iceberg PARTITIONED BY (bucket(4, a), days(d))",
            ),
            ("UPDATE ice SET s = 'x' WHERE a > 1", "UPDATE ice SET s = 'x' WHERE a > 1"),
            ("DELETE ice WHERE a > 1", "DELETE FROM ice WHERE a > 1"),
            (
                "UPDATE i SET s = t.s FROM ice i JOIN t ON i.a = t.a WHERE b > 1",
                "MERGE INTO ice AS i USING t ON i.a = t.a AND b > 1 WHEN MATCHED THEN UPDATE SET s = t.s",
            ),
            (
                "DELETE ice FROM t, ice WHERE ice.a = t.a",
                "MERGE INTO ice USING t ON ice.a = t.a WHEN MATCHED THEN DELETE",
            ),
            ("DELETE ice FROM ice LEFT JOIN t ON ice.a = t.a", None),
            (
                "MERGE INTO ice USING t ON ice.a = t.a WHEN NOT MATCHED THEN INSERT (s) VALUES (t.s)",
                "MERGE INTO ice USING t ON ice.a = t.a WHEN NOT MATCHED THEN INSERT (a, s) VALUES (NULL, t.s)",
            ),
            (
                "ALTER TABLE ice CHANGE a c BIGINT",
                "ALTER TABLE ice RENAME COLUMN a TO c; ALTER TABLE ice ALTER COLUMN c TYPE BIGINT",
            ),
            ("ALTER TABLE ice DROP s", "ALTER TABLE ice DROP COLUMN s"),
            ("DROP TABLE ice", "DROP TABLE ice PURGE"),
        )

    def test_kudu_is_refused(self):
        for script in ("INSERT INTO k VALUES (1)", "DELETE FROM k", "TRUNCATE k", "DROP TABLE k"):
            self.assertIn("Kudu", self.error(script))

    def test_no_file_is_deleted_that_impala_keeps(self):
        for removal in ("DROP TABLE p", "ALTER TABLE p DROP PARTITION (day = 1)", "DROP DATABASE default CASCADE"):
            script = f"ALTER TABLE p SET TBLPROPERTIES ('EXTERNAL' = 'TRUE'); {removal}"
            self.assertIn("Impala keeps the files of default.p", self.error(script))
        self.assertIn("does not truncate an external table", self.error("TRUNCATE e"))

    def test_files_that_stay_are_named(self):
        for removal in ("DROP TABLE u", "ALTER TABLE u DROP PARTITION (y = 1)"):
            lines = self.lines(f"CREATE TABLE u (a INT) PARTITIONED BY (y INT) LOCATION '/u'; {removal}")
            self.assertIn("Spark leaves the files of default.u", lines[1]["warnings"][0])

    def test_an_unknown_table_keeps_its_other_partitions(self):
        self.assertTrue(self.lines("INSERT OVERWRITE u SELECT a FROM t")[0]["sql"].startswith(DYNAMIC))

    def test_comments_outlive_a_statement_that_becomes_several(self):
        body = self.body("-- above\nINSERT OVERWRITE t SELECT a, -- inside\n b, s FROM t; -- after")
        self.assertRegex(body, r"(?s)^\n-- above\n.*a,  -- inside\n.*-- after\n.*DROP TABLE t__staged PURGE;\n$")


class FolderTest(TranslateTest):
    def setUp(self):
        super().setUp()
        self.write("jobs/1.sql", "CREATE TABLE u (c INT); SET VAR:v=1; SET UTF8_MODE=true; USE other; SELECT no(1);")
        self.write("jobs/2/b.HQL", "SELECT typeof(c) AS x, length('é') AS y, '${var:v}' AS z FROM u;")
        self.write("jobs/3.sql", "SELECT zz(1); SELECT zz(2)")
        self.write("jobs/notes.txt", "not SQL")
        self.write("jobs/.git/x.sql", "not SQL")

    def test_out_mirrors_the_tree_and_sums_up(self):
        done = self.translate("jobs", "--out", "out", status=1)
        files = self.contents("out")
        self.assertEqual(sorted(files), ["1.sql", "2/b.HQL", "3.sql"])
        self.assertTrue(all(text.startswith(TOP) for text in files.values()))
        self.assertEqual(
            [flat(line) for line in done.stdout.splitlines()],
            [
                *("scripts: 3", "other files, left alone: 1", "statements: 8"),
                *("exact: 4", "with a warning: 1", "refused: 3", ""),
                *("What needs a person, most frequent first:", "refused warned construct first at"),
                *("2 0 zz() jobs/3.sql:1:8", "1 0 no() jobs/1.sql:1:76", "0 1 variable jobs/2/b.HQL:1:43"),
            ],
        )

    def test_only_tables_outlive_a_file(self):
        self.translate("jobs/", "--out", "out", "--format", "jsonl", status=1)
        alone = self.sql("CREATE TABLE u (c INT);" + self.contents("jobs")["2/b.HQL"])
        self.assertEqual(flat(json.loads(self.contents("out")["2/b.jsonl"])["sql"]), alone[1])

    def test_without_out_the_files_make_one_script(self):
        done = self.translate("jobs", status=1)
        self.assertEqual(done.stdout.count(TOP), 1)
        self.assertEqual(re.findall("-- File jobs/(.*)", done.stdout), ["1.sql", "2/b.HQL", "3.sql"])
        self.assertIn("-- File jobs/2/b.HQL\nUSE default;\n", done.stdout)
        self.assertIn("statements: 8", done.stderr)

    def test_several_inputs_keep_their_names(self):
        self.translate("jobs/2/", "jobs/3.sql", "--out", "out", status=1)
        self.assertEqual(sorted(self.contents("out")), ["2/b.HQL", "3.sql"])

    def test_an_input_is_never_replaced(self):
        self.write("jobs/2/3.sql", "SELECT 1")
        self.write("in/schema.ddl", "SELECT 1")
        (self.folder / "link").symlink_to("jobs")
        before = self.contents(".")
        for words, message in [
            (["jobs", "--out", "jobs"], "would replace the input"),
            (["jobs", "--out", "link/"], "would replace the input"),
            (["jobs", "--out", "jobs/2"], "would replace the input jobs/2/3.sql"),
            (["in", "--schema", "schema.ddl", "--out", "."], "would replace the input"),
            (["jobs/3.sql", "jobs/2/3.sql", "--out", "out"], "would both be written to out/3.sql"),
        ]:
            self.assertIn(message, self.translate(*words, status=1).stderr)
            self.assertEqual(self.contents("."), before)

    def test_earlier_output_is_no_input(self):
        for _ in range(2):
            self.translate("jobs", "--out", "jobs/spark", status=1)
            self.assertEqual(sorted(self.contents("jobs/spark")), ["1.sql", "2/b.HQL", "3.sql"])

    def test_a_file_that_cannot_be_read_does_not_stop_the_others(self):
        self.write("jobs/2/a.sql", "SELECT 1".encode("utf-16"))
        done = self.translate("jobs/2", "--out", "out", status=1)
        self.assertEqual(list(self.contents("out")), ["b.HQL"])
        self.assertIn("could not be read: 1", done.stdout)

    def test_a_folder_without_scripts_is_a_mistake(self):
        self.write("empty/readme.txt", "")
        self.assertIn("empty holds no scripts", self.translate("empty", status=1).stderr)


def nested(depth):
    """A statement for each rule that can hold itself, with how many of its repeats make about `depth` levels."""

    def around(before, middle, after, levels=1):
        return before * (depth // levels) + middle + after * (depth // levels)

    for expression in (
        around("(", "a", ")"),
        around("NOT ", "a > 0", ""),
        around("- ", "b", ""),
        around("~", "a", ""),
        around("", "b", " + b"),
        around("", "b", " % b"),
        around("", "a", " IS NULL"),
        around("", "a > 0", " IN (TRUE)"),
        around("", "a > 0", " BETWEEN FALSE AND TRUE"),
        around("a > 0 AND (", "a > 0", ")", 3),
        around("abs(", "b", ")"),
        around("greatest(b, ", "b", ")"),
        around("substr(", "s", ", a)"),
        around("CAST(CAST(", "s", " AS INT) AS STRING)", 2),
        around("CASE WHEN a > 0 THEN ", "a", " END"),
        around("", "now()", " + INTERVAL a DAYS"),
        around("(SELECT ", "1", " AS x)", 2),
    ):
        yield f"SELECT {expression} AS x FROM t"
    yield around("(", "SELECT 1", ")")
    yield around("SELECT * FROM (", "SELECT 1 AS x", ") u", 2)
    yield around("WITH w AS (", "SELECT 1 AS x", ") SELECT x FROM w")
    yield around("SELECT a FROM t WHERE a IN (", "SELECT 1", ")", 3)
    yield around("SELECT a FROM t WHERE EXISTS (", "SELECT 1", ")", 2)
    yield around("", "SELECT 1", " UNION SELECT 1 EXCEPT SELECT 1", 2)
    yield "SELECT 1 FROM t" + "".join(f", t t{n}" for n in range(depth))
    yield "SELECT 1 FROM t" + "".join(f" LEFT JOIN t t{n} ON t{n}.a = t.a" for n in range(depth))
    yield f"SELECT {around('', 'a', '.b')} AS x FROM unknown_table"
    yield f"CREATE TABLE deep (c {around('ARRAY<', 'INT', '>')}) STORED AS PARQUET"


class LimitsTest(TranslateTest):
    def test_nesting_past_the_limit_is_refused(self):
        statements = [
            *nested(20 * MAX_NESTING),
            "SELECT 1 FROM t GROUP BY " + "GROUPING SETS (" * 20 * MAX_NESTING,
            "SELECT " + "sum(1) OVER (ORDER BY " * 20 * MAX_NESTING,
            "VALUES " + "(" * 20 * MAX_NESTING,
        ]
        for statement, line in zip(statements, self.lines(";".join(statements)), strict=True):
            self.assertIn("nested more than 1000 levels", line.get("error", ""), statement[:60])
        self.assertEqual(self.sql("EXPLAIN " * 100 * MAX_NESTING + "SELECT 1"), [None])

    @unittest.skipIf(is_sanitized("thread"), "it takes minutes for each statement, all on one thread")
    def test_nesting_below_the_limit_is_translated(self):
        for statement in nested(MAX_NESTING - 12):
            with self.subTest(statement[:60]):
                self.assertEqual(self.error(statement)[:300], "not refused")

    def test_lists_are_flat(self):
        def many(pattern, between):
            return between.join(pattern.format(n) for n in range(5 * MAX_NESTING))

        for statement in (
            f"SELECT a FROM t WHERE {many('a = {}', ' OR ')}",
            f"SELECT a FROM t WHERE {many('a <> {}', ' AND ')}",
            f"SELECT a FROM t WHERE a IN ({many('{}', ', ')})",
            f"SELECT {many('s', ' || ')} AS x FROM t",
            f"SELECT {many('a AS c{}', ', ')} FROM t",
            f"SELECT coalesce({many('a', ', ')}) AS x FROM t",
            f"SELECT CASE a {many('WHEN {0} THEN {0}', ' ')} END AS x FROM t",
            f"VALUES {many('({})', ', ')}",
            many("SELECT {} AS x", " UNION ALL "),
            f"WITH {many('w{} AS (SELECT 1 AS x)', ', ')} SELECT x FROM w1",
            f"CREATE TABLE wide ({many('c{} INT', ', ')}) STORED AS PARQUET",
        ):
            with self.subTest(statement[:60]):
                self.assertEqual(self.error(statement)[:300], "not refused")

    def test_a_statement_has_a_largest_size(self):
        self.assertEqual(self.sql(f"SELECT '{'x' * 2**24}'; SELECT 1"), [None, "SELECT 1"])
        doubling = "SET VAR:x=" + "x" * 2**20 + ";" + "SET VAR:x=${var:x}${var:x};" * 6
        self.assertIn("longer than 16 MiB", self.error(doubling))
