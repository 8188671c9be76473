"""Warnings about values that are not numbers and attributes that no record has, and --strict."""

import json
import re

from command import CSV, CommandTest

WAYS = (
    ["--jit", "off"],
    ["--jit", "always"],
    ["--optimizer", "off", "--batch-rows", "2"],
    ["--workers", "3"],
)
READINGS = "kind,reading\nspeed,10\nspeed,\nname,Ann\nspeed,12.5O\nspeed, \nspeed,n/a\nspeed,7.5\n"
READ = f"CREATE t {CSV} FROM 'in.csv';"
WRITE = "COPY u hadoopText(@delimiter=',') INTO 'out';"
ALL = "3 values{} are not numbers, so they are NULL here; the first is 'Ann' at in.csv:4"
OF_SPEEDS = "2 values{} are not numbers, so they are NULL here; the first is '12.5O' at in.csv:5"


def transform(*body, changes="", parameters=""):
    return (
        f"CREATE TRANSFORM f({parameters}) FROM ANY INTO Columnar VALUE (n) BEGIN",
        "FETCH INTO @k, @r; IF $NOTFOUND THEN RETURN; END;",
        *body,
        "YIELD $k, COLUMNAR_MAKE(['n'], ARR_MAKE($n)); END;",
        f"ALTER t {changes} TRANSFORM f() INTO u;",
    )


class DoubtTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("in.csv", READINGS)

    def warnings(self, *flags):
        """Without their places in the script."""
        text = self.galley("run", "job.tdl", *flags).stderr.replace(f"{self.folder}/", "")
        return [re.sub(r"^warning: job\.tdl:\d+:\d+: ", "", line) for line in text.splitlines()]

    def assert_warns(self, statements, *expected, ways=WAYS[:1]):
        self.write_script(*statements)
        for flags in ways:
            with self.subTest(script=statements, flags=flags):
                self.assertEqual(self.warnings(*flags), list(expected))


class NumbersTest(DoubtTest):
    def assert_select_warns(self, items, where, *expected):
        select = f"SELECT {items} FROM t INTO u {where};"
        self.assert_warns([READ, select, WRITE], *(text.format(" of reading") for text in expected), ways=WAYS[1:])

    def assert_body_warns(self, body, *expected, **options):
        self.assert_warns([READ, *transform(body, **options), WRITE], *expected, ways=WAYS)

    def test_the_whole_message_and_the_result(self):
        done = self.run_script(READ, "SELECT reading * 2 AS n FROM t INTO u WHERE kind = 'speed';", WRITE)
        self.assertEqual(
            done.stderr.replace(f"{self.folder}/", ""), f"warning: job.tdl:2:8: {OF_SPEEDS.format(' of reading')}\n"
        )
        lines = self.contents("out")["u/part-00000"].splitlines()
        self.assertEqual([lines[0], lines[-1], len(lines)], ["20", "15.0", 6])

    def test_every_operator_that_takes_numbers(self):
        signs = ("*", "/", "%", "+", "-", "^", "<", "<=", ">", ">=", "<<", ">>", "&", "|", "#")
        for use in (*(f"2 {sign} reading" for sign in signs), "~reading", "reading NOT BETWEEN 1 AND 2"):
            self.assert_warns([READ, f"SELECT {use} AS n FROM t INTO u;", WRITE], ALL.format(" of reading"))

    def test_values_that_are_used_twice_are_told_of_once(self):
        self.assert_select_warns("reading * 2 AS a, reading + 1 AS b", "", ALL)
        self.assert_select_warns("reading * 2 AS a", "WHERE reading > 1 AND reading < 99", ALL)
        again = "COPY u hadoopText() INTO 'again';"
        select = "SELECT reading * 2 AS n FROM t INTO u;"
        self.assert_warns([READ, select, WRITE, again], ALL.format(" of reading"), ways=WAYS)

    def test_a_test_that_comes_first_excuses_a_value(self):
        self.assert_select_warns("*", "WHERE kind = 'speed' AND reading > 1 AND reading < 99", OF_SPEEDS)
        self.assert_select_warns("*", "WHERE kind != 'speed' OR reading > 1", OF_SPEEDS)
        self.assert_select_warns("(kind = 'speed') ? reading * 2 : 0 AS n", "", OF_SPEEDS)
        self.assert_select_warns("(kind = 'name') ? 0 : reading * 2 AS n", "", OF_SPEEDS)

    def test_probing_is_no_mistake(self):
        self.assert_select_warns("reading * 2 AS n", "WHERE (reading * 1) IS NOT NULL AND reading > 8")
        self.assert_select_warns("((reading * 1) IS NULL) ? 0 : reading * 1 AS n", "")
        self.assert_body_warns(
            "$n = 0; IF (ATTR($r, 'reading') * 1) IS NOT NULL THEN $n = ATTR($r, 'reading') * 1; END;"
        )

    def test_bodies(self):
        named = " of 'reading'"
        self.assert_body_warns("$n = ATTR($r, 'reading') * 2;", ALL.format(named))
        self.assert_body_warns("$x = ATTR($r, 'reading') || ''; $n = $x * 2;", ALL.format(" of $x"))
        for body in (
            "$n = 0; IF ATTR($r, 'kind') = 'speed' THEN $n = ATTR($r, 'reading') * 2; END;",
            "$n = (ATTR($r, 'kind') = 'speed') AND (ATTR($r, 'reading') > 2);",
            "$n = (ATTR($r, 'kind') != 'speed') OR (ATTR($r, 'reading') > 2);",
        ):
            self.assert_body_warns(body, OF_SPEEDS.format(named))

    def test_a_body_with_state_after_a_shuffle(self):
        self.assert_body_warns(
            "$n = ($n DEFAULT 0); IF $k = 'speed' THEN $n = $n + ATTR($r, 'reading'); END;",
            OF_SPEEDS.format(" of 'reading'"),
            changes="KEY kind PARTITION 4",
        )

    def test_the_first_of_many_splits(self):
        rows = ("x" if line % 9000 == 0 else line for line in range(2, 100_001))
        self.write("in.csv", "kind,reading\n" + "".join(f"speed,{row}\n" for row in rows))
        self.assert_select_warns(
            "*",
            "WHERE reading < 5",
            "11 values{} are not numbers, so they are NULL here; the first is 'x' at in.csv:9000",
        )

    def test_a_condition_that_a_scan_could_apply(self):
        self.galley("sql", "-c", "COPY (SELECT * FROM VALUES ('1'), ('x'), ('x'), ('9') AS v(a)) TO 'in.parquet'")
        for condition in ("a > 5", "a * 1 = 9"):
            self.write_script(
                "CREATE t parquet() FROM 'in.parquet';", f"SELECT a FROM t INTO u WHERE {condition};", WRITE
            )
            self.assertRegex(*self.warnings(), r"^2 values of a are not numbers.* 'x' at in\.parquet.*2$")
            self.assertEqual(self.contents("out")["u/part-00000"], "9\n")

    def test_variables(self):
        one = "1 value of $rate is not a number, so it is NULL here: '1,5'"
        self.assert_warns(["LET $rate = '1,5';", "LET $x = $rate * 2;"], one)
        self.assert_warns(["LET $rate = '1,5';", "IF ($rate * 1) IS NOT NULL AND $rate > 1 THEN LET $x = 1; END;"])
        self.assert_warns(["CREATE FUNCTION f(@rate) AS RETURN $rate * 2;", "LET $x = f('1,5');"], one)
        self.assert_warns(
            ["LET $rate = '1,5';", READ, "SELECT $rate * 2 AS n FROM t INTO u WHERE kind = 'name';", WRITE],
            f"{one} at in.csv:4",
            ways=WAYS,
        )


def absent(name, nearest=None):
    return f"no record of t has the attribute {name}, so it is NULL" + (f"; did you mean {nearest}?" if nearest else "")


class AttributesTest(DoubtTest):
    def test_wherever_a_column_is_named(self):
        for statements in (
            ["SELECT REC_ATTR('raeding') AS n FROM t INTO u;"],
            ["SELECT * FROM t INTO u WHERE ATTR(REC_OBJECT(), 'raeding') IS NULL;"],
            ["CREATE FUNCTION f() RECORD AS RETURN raeding;", "SELECT f() AS n FROM t INTO u;"],
            ["ALTER t KEY raeding;"],
            ["ANALYZE t KEY raeding;"],
            ["ALTER t TRANSFORM passthru() VALUE (kind, raeding);"],
            ["ALTER t TRANSFORM columnarToText() VALUE (_key, raeding);"],
            ["COPY t hadoopText() VALUE (raeding) INTO 'out';"],
            ["CALL countUniques(@count_attrs=['raeding']) INPUT t OUTPUT u;"],
            ["CALL frequency(@frequency_attr='raeding') INPUT t OUTPUT u;"],
            transform("$n = ATTR($r, 'raeding');"),
            transform("$n = ATTR($r, $column);", parameters="@column='raeding'"),
        ):
            self.assert_warns([READ, *statements], absent("raeding", "reading"))

    def test_a_body_that_edits_its_record(self):
        def editing(name):
            return (
                READ,
                "CREATE TRANSFORM f() FROM Columnar INTO Columnar VALUE (kind, b) BEGIN",
                "FETCH INTO @k, @r; IF $NOTFOUND THEN RETURN; END;",
                f"ATTR_PUT($r, 'a', 1); ATTR_PUT($r, 'b', ATTR($r, '{name}')); YIELD $k, $r; END;",
                "ALTER t TRANSFORM f() INTO u;",
                WRITE,
            )

        self.assert_warns(editing("a"))
        self.assert_warns(editing("knd"), absent("knd", "kind"))

    def test_an_operation_that_needs_a_number_names_the_nearest(self):
        call = "CALL keyedMath(@calc_results=[s], @source_attr_s=raeding, @calc_function_s=SUM) INPUT t OUTPUT u;"
        self.assertIn("hint: did you mean reading?", self.run_script(READ, call, WRITE, status=1).stderr)

    def read_json(self):
        records = [{"id": n, "user": {"name": "Ann"}, "note": None} for n in range(30_000)]
        records[-1]["late"] = 1
        self.write("in.json", "".join(json.dumps(record) + "\n" for record in records))
        return "CREATE t hadoopText() FROM 'in.json'; ALTER t TRANSFORM jsonToStructured();"

    def test_structured_records(self):
        read = self.read_json()
        write = "ALTER u TRANSFORM structuredToJson(); COPY u hadoopText() INTO 'out';"
        self.assert_warns(
            [read, 'SELECT "user.nmae" AS a, "usr.name" AS b, zip FROM t INTO u;', write],
            absent("user.nmae", "user.name"),
            absent("usr.name", "user.name"),
            absent("zip"),
            ways=WAYS[1:],
        )
        self.assert_warns([read, *transform("$n = ATTR($r, 'nte');"), WRITE], absent("nte", "note"))
        # One record has `late`, and the WHERE drops it.
        self.assert_warns([read, "SELECT note, late FROM t INTO u WHERE id = 1;", write], ways=WAYS[1:])

    def test_geometries_whose_attributes_only_the_records_tell(self):
        point = {"type": "Point", "coordinates": [1, 2]}
        self.write("in.json", json.dumps({"type": "Feature", "geometry": point, "properties": {"name": "x"}}))
        read = "CREATE t hadoopText() FROM 'in.json'; ALTER t TRANSFORM geoJsonToPoint();"
        for name, expected in (("name", []), ("nmae", [absent("nmae", "name")])):
            self.assert_warns([read, f"LET $names = SELECT {name} FROM t;"], *expected, ways=WAYS)

    def test_the_points_of_a_track(self):
        self.write("in.csv", "user,lat,lon,ts,speed\na,1,1,1,5\na,2,2,2,6\n")
        track = "columnarToTrack(@userid_column=user, @lat_column=lat, @lon_column=lon, @ts_column=ts)"
        for name, expected in (("speed", []), ("sped", [absent("sped", "speed")])):
            select = f"SELECT * FROM t INTO u WHERE POINT {name} > 5;"
            self.assert_warns([READ, f"ALTER t TRANSFORM {track};", select, "ANALYZE u;"], *expected)


class StrictTest(DoubtTest):
    def test_the_copy_that_raises_a_doubt_does_not_commit(self):
        self.write("out/u/part-00000", "old\n")
        first = "COPY t hadoopText() INTO 'first';"
        for select in ("SELECT reading * 2 AS n FROM t INTO u;", "SELECT raeding FROM t INTO u;"):
            self.write_script(READ, first, select, WRITE, "RAISE INFO 'went on';")
            for command in (["run", "job.tdl"], ["-l", "-s", "job.tdl"], ["run", "job.tdl", "--workers", "3"]):
                done = self.galley(*command, "--strict", status=1)
                self.assertRegex(done.stderr, r"^warning: job\.tdl:3:8: .*\njob\.tdl:[34]:1: error: --strict makes")
                self.assertEqual(done.stdout, "")
                self.assertEqual(self.contents("out"), {"u/part-00000": "old\n"})
                self.assertEqual(list(self.contents("first")), ["t/part-00000"])

    def test_an_environment_variable_without_its_quotes(self):
        self.write_script("LET $x = $ENV:PATH;", "RAISE INFO $x;")
        self.assertEqual(self.galley("run", "job.tdl").stdout, "PATH\n")
        doubt = '$ENV:PATH means $ENV DEFAULT PATH; the environment variable is $"ENV:PATH"'
        self.assertEqual(self.warnings(), [doubt])
        self.assertEqual(self.warnings("-D", "ENV=test"), [])
        self.write_script("LET $x = $ENV:staging;", "LET $y = $ENV : PATH;", "LET $z = ARR_MAKE($ENV,PATH);")
        self.assertEqual(self.warnings(), [])

    def test_a_run_without_doubts_succeeds(self):
        self.write_script(READ, "SELECT kind FROM t INTO u;", "RAISE WARN 'mine';", WRITE)
        self.assertEqual(self.galley("run", "job.tdl", "--strict").stderr, "mine\n")

    def test_sql(self):
        copy = "COPY (SELECT * FROM 'in.csv,missing*.csv') TO 'out/all.csv'"
        self.assertIn("no file matches", self.galley("sql", "-c", copy, "--strict", status=1).stderr)
        self.assertFalse((self.folder / "out").exists())
        self.galley("sql", "-c", copy)
        self.assertEqual(list(self.contents("out")), ["all.csv"])
