"""galley check."""

import json
import shutil

import casefile
from command import CSV, PEOPLE, PROJECT, CommandTest

LOAD = f"CREATE people {CSV} FROM 'people.csv';"
WRITE = "COPY people hadoopText() INTO 'out';"


class CheckTest(CommandTest):
    def check(self, *statements, status=1, flags=()):
        self.write("people.csv", PEOPLE)
        self.write_script(*statements)
        lines = self.galley("check", "job.tdl", *flags, status=status).stdout.splitlines()
        self.assertEqual(set(self.contents("")), {"people.csv", "job.tdl"})
        return lines

    def assert_finds(self, statements, *findings, status=1):
        lines = self.check(*statements, status=status)
        self.assertEqual(len(lines), len(findings), lines)
        for line, finding in zip(lines, findings, strict=True):
            self.assertTrue(line.startswith(f"job.tdl:{finding}"), f"{line} is not {finding}")

    def test_a_good_script_runs_nothing(self):
        failing = "$ages = SELECT INT age FROM people; ANALYZE people KEY INT age; RAISE INFO 'a';"
        self.assertEqual(self.check(LOAD, failing, WRITE, status=0), [])

    def test_each_kind_of_mistake_at_once(self):
        self.assert_finds(
            [
                LOAD,
                "SELECT nmae FROM people INTO spare;",
                "ALTER people columnarToPoint() INTO points;",
                "COPY points hadoopTxt() INTO 'out';",
                "ALTER people pointToColumnar() INTO flat;",
                "COPY flat, peple hadoopText(@delimter=',') INTO 'out';",
                "LET $a = STR_LOWR('a') || nope();",
                "CALL nothing();",
            ],
            "2:8: warning: no record of people has the attribute nmae, so it is NULL; did you mean name?",
            "2:30: warning: the data set spare is never used",
            "3:14: error: columnarToPoint needs the parameter @lat_column",
            "3:14: error: columnarToPoint needs the parameter @lon_column",
            "4:13: error: there is no output adapter hadoopTxt; did you mean hadoopText?",
            "5:14: error: pointToColumnar takes Point records, but people is Columnar",
            "6:12: error: there is no data set peple; did you mean people?",
            "6:30: warning: hadoopText has no parameter @delimter, so it is ignored; did you mean delimiter?",
            "7:10: error: there is no function STR_LOWR; did you mean STR_LOWER?",
            "7:27: error: there is no function nope",
            "8:6: error: there is no procedure nothing",
        )

    def test_it_goes_on_after_syntax_errors(self):
        self.assert_finds(
            ["CREATE people csv( FROM 'x';", "CREATE t AS SELECT 1 +;", WRITE, "COPY t nope() INTO 'x';"],
            "1:20: error: expected",
            "2:23: error: expected",
            "4:8: error: there is no output adapter nope",
            status=2,
        )

    def test_what_would_not_run_today(self):
        self.assert_finds(
            [
                "IF 1 > 2 THEN CREATE t nope() FROM 'x'; COPY t csv() INTO 'x'; END;",
                "CREATE PROCEDURE p(@a) BEGIN COPY theirs csv(@nope=1) INTO 'x'; END;",
                "IF $unset THEN CALL p(@b=1); END;",
            ],
            "1:24: error: there is no input adapter nope",
            "2:47: warning: csv has no parameter @nope",
            "3:21: error: p needs the parameter @a",
            "3:24: warning: p has no parameter @b",
        )

    def test_an_input_that_is_not_there_yet(self):
        self.assert_finds(
            [
                "CREATE a textColumnar() VALUE (x, y) FROM '{$folder}/a'; CREATE b csv() FROM 's3://bucket/b';",
                "SELECT z FROM a INTO c; SELECT z FROM b INTO d; ALTER d trackToPoint();",
                "COPY c, d csv() INTO $out;",
            ],
            "2:8: warning: no record of a has the attribute z",
            "2:57: error: trackToPoint takes Track records",
        )

    def test_what_depends_on_the_data_is_no_mistake(self):
        script = [
            LOAD,
            "$names = SELECT name FROM people;",
            'LOOP $n IN $names BEGIN SELECT * FROM people INTO "one_{$n}" WHERE name = $n; END;',
            "COPY one_ * csv() INTO 'out'; ALTER people VALUE ($names); SELECT Ann FROM people INTO t;",
            "CREATE u AS SELECT Ann FROM T; COPY u csv() INTO 'out';",
        ]
        self.assertEqual(self.check(*script, status=0), [])

    def test_sql_and_calls(self):
        self.assert_finds(
            [
                LOAD,
                "CREATE t AS SELECT nmae FROM people; COPY t csv() INTO 'out';",
                "CREATE PROCEDURE p() BEGIN CALL p(); CALL p(); END; CALL p();",
            ],
            "2:20: error: there is no column 'nmae'",
            "3:28: error: more than 1000 calls",
        )

    def test_slips_in_variables_options_and_sql(self):
        self.assert_finds(
            [
                "OPTIONS @loop_iteration_limt = 4; CREATE FUNCTION f(@most) AS $mots + $given;",
                f"{LOAD} CREATE absent csv() FROM 'absent'; COPY absent parquet() INTO 'out';",
                "CREATE total AS SELECT sum(nope) AS total FROM people;",
            ],
            "1:10: warning: OPTIONS has no parameter @loop_iteration_limt",
            "1:63: warning: $mots is never set; did you mean most?",
            "3:8: warning: the data set total is never used",
            "3:28: error: there is no column 'nope'",
        )

    def test_an_old_output_is_not_taken_for_the_new(self):
        self.write("out/t/part-00000.csv", "old\n1\n")
        self.write_script(
            "CREATE t AS SELECT 1 AS new; COPY t csv() INTO './out'; CREATE r csv() FROM 'out/t';",
            "CREATE s AS SELECT new FROM r; COPY s csv() INTO 'other';",
        )
        self.assertEqual(self.galley("check", "job.tdl").stdout, "")

    def test_json(self):
        self.assertEqual(json.loads("".join(self.check(status=0, flags=["--format", "json"]))), [])
        [finding] = json.loads("".join(self.check("", 'COPY "<é>" csv() INTO $o;', flags=["--format=json"])))
        place = {"file": "job.tdl", "line": 2, "column": 6}
        self.assertEqual(finding, place | {"severity": "error", "message": "there is no data set <é>"})

    def test_no_script_that_runs_has_an_error_with_its_inputs_or_without(self):
        for path in sorted(PROJECT.glob("tests/cases/*.cases")):
            for case in casefile.load(path):
                # The last holds a mistake that never runs.
                if "error" in case.sections or case.name == "definition_runs_nothing":
                    continue
                folder = self.folder / "case"
                shutil.rmtree(folder, ignore_errors=True)
                casefile.lay_out(case, folder)
                has_inputs = any(heading.startswith("file") for heading in case.sections)
                for flags in ([], ["-D", "CASE=nowhere"]) if has_inputs else ([],):
                    done = self.galley("check", "script.tdl", "-v", "vars.properties", *flags, cwd=folder, status=None)
                    with self.subTest(f"{case.topic}/{case.name} {flags}"):
                        self.assertNotIn(": error: ", done.stdout + done.stderr)
                        self.assertIn(done.returncode, (0, 1))
