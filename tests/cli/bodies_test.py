"""Functions, transforms and procedures that a script defines: their plans, their errors, and stopping them."""

import re
import signal
import subprocess
import threading

from command import CITIES, CSV, PEOPLE, TIMEOUT, CommandTest, command_line, environment

TIERS = ("off", "always")
READ = f"CREATE t {CSV} FROM 'people.csv';"
WRITE = "COPY t hadoopText() INTO 'out';"
FETCH = "FETCH INTO @k, @r; IF $NOTFOUND THEN RETURN; END;"
YIELD_ID = "YIELD 0, COLUMNAR_MAKE(['n'], ARR_MAKE(LONG ATTR($r, 'id')));"
OLD = {"t/part-00000": "old\n"}


def job(*body, changes=""):
    """A script that passes the people through a transform, whose body starts on line 2."""
    return (
        "CREATE TRANSFORM f() FROM Columnar INTO Columnar VALUE (n) BEGIN",
        *body,
        "END;",
        READ,
        f"ALTER t {changes} TRANSFORM f();",
        WRITE,
    )


class BodyTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("people.csv", PEOPLE)

    def plan(self, *statements):
        """The lines of the plan, without indentation and the numbers that keep names apart."""
        self.write_script(*statements)
        text = self.galley("explain", "job.tdl").stdout
        return [re.sub(r"#\d+", "", line).strip(" |") for line in text.splitlines() if line]

    def assert_writes(self, *lines):
        for tier in TIERS:
            with self.subTest(jit=tier):
                self.galley("run", "job.tdl", "--jit", tier)
                self.assertEqual(self.contents("out")["t/part-00000"].splitlines(), list(lines))


class VerdictTest(BodyTest):
    def assert_verdicts(self, *body, typed="yes", parallel="yes", streaming="yes"):
        """An obstacle is given with its line, and without its column."""
        verdicts = [line for line in self.plan(*job(*body)) if re.match(r"(typed|parallel|streaming): ", line)]
        self.assertEqual(
            [re.sub(r"job\.tdl:(\d+):\d+$", r"line \1", verdict) for verdict in verdicts],
            [f"typed: {typed}", f"parallel: {parallel}", f"streaming: {streaming}"],
        )

    def test_mapper_is_typed_parallel_and_streaming(self):
        self.assert_verdicts(
            FETCH,
            "$n = 0; LOOP $i IN ARR_RANGE(1, INT ATTR($r, 'id')) BEGIN $n = $n + $i; END;",
            "YIELD $k, COLUMNAR_MAKE(['n'], ARR_MAKE($n));",
        )
        self.assert_writes("1", "3", "6")

    def test_variable_of_two_types_is_not_typed(self):
        self.assert_verdicts(
            FETCH,
            "$n = LONG ATTR($r, 'id'); IF $n = 2 THEN $n = 'two'; END;",
            "YIELD 0, COLUMNAR_MAKE(['n'], ARR_MAKE($n));",
            typed="no, a variable holds values of several types at line 3",
        )
        self.assert_writes("1", "two", "3")

    def test_whole_record_is_not_typed(self):
        self.assert_verdicts(
            FETCH,
            "ATTR_PUT($r, 'n', ARR_ITEM(ATTRS($r), 1));",
            "YIELD 0, $r;",
            typed="no, it reads a whole record, or a value of any type at line 2",
        )
        self.assert_writes("name", "name", "name")

    def test_editing_the_fetched_record_is_typed(self):
        self.assert_verdicts(
            FETCH,
            "ATTR_PUT($r, 'n', ATTR($r, 'name')); ATTR_REMOVE($r, 'name');",
            "IF ATTR($r, 'n') = 'Bob' THEN ATTR_PUT($r, 'n', 'Robert'); END;",
            "YIELD 0, $r;",
        )
        self.assert_writes("Ann", "Robert", "Cy")

    def test_points_are_made_read_and_edited_without_being_built(self):
        lines = self.plan(
            f"CREATE TRANSFORM make() FROM Columnar INTO Point POINT (n) BEGIN {FETCH}",
            "YIELD $k, POI_MAKE(id, 2, 3, COLUMNAR_MAKE(['n'], ARR_MAKE(name))); END;",
            f"CREATE TRANSFORM edit() FROM Point INTO Point BEGIN {FETCH}",
            "ATTR_PUT($r, 'n', ATTR($r, 'n') || POINT_LAT($r)); YIELD $k, $r; END;",
            READ,
            "ALTER t make() edit() pointToColumnar VALUE (n, _radius);",
            WRITE,
        )
        self.assertEqual([line for line in lines if line.startswith("typed: ")], ["typed: yes"] * 2)
        self.assert_writes("Ann1.0\t3.0", "Bob2.0\t3.0", "Cy3.0\t3.0")

    def test_running_total_is_not_parallel(self):
        self.assert_verdicts(
            FETCH,
            "$total = ($total DEFAULT 0L) + LONG ATTR($r, 'id');",
            "YIELD 0, COLUMNAR_MAKE(['n'], ARR_MAKE($total));",
            parallel="no, a variable may keep its value from the record before at line 3",
        )
        self.assert_writes("1", "3", "6")

    def test_printing_is_not_parallel(self):
        self.assert_verdicts(FETCH, YIELD_ID, "RAISE INFO 'one more';", parallel="no, it prints at line 4")

    def test_second_fetch_is_not_parallel(self):
        self.assert_verdicts(FETCH, YIELD_ID, "FETCH;", parallel="no, it fetches more than once in a pass at line 4")
        self.assert_writes("1", "3")

    def test_early_return_is_not_parallel(self):
        self.assert_verdicts(
            FETCH,
            "IF ATTR($r, 'name') = 'Bob' THEN RETURN; END;",
            YIELD_ID,
            parallel="no, it may return before the last record at line 3",
        )
        self.assert_writes("1")

    def test_reading_the_partition_is_not_parallel(self):
        self.assert_verdicts(
            FETCH,
            """YIELD 0, COLUMNAR_MAKE(['n'], ARR_MAKE($"PARTITION"));""",
            parallel="no, it reads the number of its partition at line 3",
        )
        self.assert_writes("0", "0", "0")

    def test_change_after_yield_is_not_streaming(self):
        plan = self.plan(*job(FETCH, "YIELD 0, $r;", "ATTR_PUT($r, 'n', 'late');"))
        self.assertIn("streaming: no, it may change what it has yielded at job.tdl:4:1", plan)

    def test_held_output_of_a_body_without_state_is_written(self):
        plan = self.plan(*job(FETCH, "YIELD 0, $r;", "ATTR_PUT($r, 'n', 'late');"))
        self.assertIn("parallel: no, it may change what it has yielded at job.tdl:4:1", plan)
        self.assert_writes("late", "late", "late")

    def test_held_output_of_a_body_with_state_is_written(self):
        self.write_script(*job(FETCH, "YIELD 0, $r;", "$seen = ($seen DEFAULT 0) + 1; ATTR_PUT($r, 'n', $seen);"))
        self.assert_writes("1", "2", "3")


class DeclaredListTest(BodyTest):
    def test_columns_from_points_need_a_list(self):
        done = self.run_script(
            f"CREATE TRANSFORM flat() FROM Point INTO Columnar BEGIN {FETCH} YIELD $k, $r; END;",
            READ,
            "ALTER t columnarToPoint(@lat_column=id, @lon_column=id);",
            "ALTER t flat() VALUE (name) INTO listed;",
            "ALTER t flat() INTO bare;",
        )
        self.assertEqual(done.stderr.count("job.tdl:1:18: the result of flat declares no columns"), 1)


class PlanTest(BodyTest):
    def test_columns_that_the_body_does_not_read_are_not_scanned(self):
        self.assertEqual(self.plan(*job(FETCH, YIELD_ID))[-1], "-> id String, partition Integer")
        self.assert_writes("1", "2", "3")

    def test_filter_in_a_function_of_one_expression_is_pushed_through_a_join(self):
        self.write("cities.csv", CITIES)
        plan = self.plan(
            "CREATE FUNCTION is_oslo(@place) AS $place = 'Oslo';",
            f"CREATE people {CSV} FROM 'people.csv'; ALTER people KEY id;",
            f"CREATE cities {CSV} FROM 'cities.csv'; ALTER cities KEY id;",
            "SELECT people.name AS name, cities.city AS city FROM JOIN people, cities INTO joined;",
            "SELECT name FROM joined INTO t WHERE is_oslo(city);",
            WRITE,
        )
        self.assertRegex(
            "\n".join(line for line in plan if line.startswith(("Filter", "Hash", "Scan", "Row by row"))),
            r"\AHash join.*\nScan textColumnar people.csv.*\nFilter city == 'Oslo'\nScan textColumnar cities.csv.*\Z",
        )
        self.assert_writes("Cy")

    def test_transform_that_cannot_return_gets_a_warning(self):
        for ending in ("", "IF FALSE THEN RETURN; END;"):
            with self.subTest(ending=ending):
                self.write_script(*job("FETCH INTO @r;", ending, YIELD_ID))
                self.assertRegex(
                    self.galley("explain", "job.tdl").stderr,
                    r"warning: job.tdl:1:\d+: the transform f has no RETURN that can be reached",
                )

    def test_transform_that_returns_gets_no_warning(self):
        self.assertEqual(self.run_script(*job(FETCH, YIELD_ID)).stderr, "")


class ErrorTest(BodyTest):
    def assert_fails(self, *lines, status=1):
        """Compares the report without its excerpts of the script and its column numbers."""
        self.write("out/t/part-00000", "old\n")
        for tier in TIERS:
            with self.subTest(jit=tier):
                report = self.galley("run", "job.tdl", "--jit", tier, status=status).stderr
                report = re.sub(r"(job\.tdl:\d+):\d+", r"\1", report)
                self.assertEqual([line for line in report.splitlines() if not line.startswith(" ")], list(lines))
                self.assertEqual(self.contents("out"), OLD)

    def test_error_has_its_record_line_calls_and_key(self):
        self.write_script(
            "CREATE FUNCTION years(@field) AS BEGIN",
            "    RETURN INT $field;",
            "END;",
            "CREATE FUNCTION months(@field) AS 12 * years($field);",
            *job(FETCH, "YIELD $k, COLUMNAR_MAKE(['n'], ARR_MAKE(months(ATTR($r, 'age'))));", changes="KEY name"),
        )
        self.assert_fails(
            f"{self.folder}/people.csv:3: error: 'old' is not a number",
            "job.tdl:2: while running this",
            "job.tdl:4: called from here",
            "job.tdl:7: called from here",
            "the record's key is 'Bob'",
        )

    def test_record_keeps_its_origin_when_it_is_placed_by_key(self):
        self.write_script(
            *job(
                FETCH,
                "$total = ($total DEFAULT 0) + INT ATTR($r, 'age');",
                "YIELD $k, COLUMNAR_MAKE(['n'], ARR_MAKE($total));",
                changes="KEY name PARTITION 2",
            )
        )
        self.assert_fails(
            f"{self.folder}/people.csv:3: error: 'old' is not a number",
            "job.tdl:3: while running this",
            "the record's key is 'Bob'",
        )

    def test_error_in_a_function_that_is_written_into_the_plan(self):
        self.write_script(
            "CREATE FUNCTION years(@field) AS INT $field;",
            READ,
            "SELECT years(age) AS n FROM t INTO u;",
            "COPY u hadoopText() INTO 'out';",
        )
        self.assert_fails(
            f"{self.folder}/people.csv:3: error: 'old' is not a number",
            "job.tdl:1: while running this",
            "job.tdl:3: called from here",
        )

    def test_raise_while_processing_records_exits_with_1(self):
        self.write_script(*job(FETCH, "IF ATTR($r, 'name') = 'Cy' THEN RAISE ERROR 'not Cy'; END;", YIELD_ID))
        self.assert_fails(f"{self.folder}/people.csv:4: error: not Cy", "job.tdl:3: while running this")

    def test_raise_in_a_procedure_exits_with_10(self):
        self.write_script(
            "CREATE PROCEDURE refuse(@what) AS BEGIN",
            "    RAISE ERROR 'no {$what}';",
            "END;",
            "CALL refuse(@what='way');",
        )
        self.assert_fails("job.tdl:2: error: no way", "job.tdl:4: called from here", status=10)


class InterruptionTest(BodyTest):
    # 10^18 rounds, each of which depends on the one before.
    SPIN = """$x = 1L;
        LOOP $i IN ARR_RANGE(1, 1000000) BEGIN LOOP $j IN ARR_RANGE(1, 1000000) BEGIN
            LOOP $l IN ARR_RANGE(1, 1000000) BEGIN
                $x = ($x * 31 + $l) # ($x >> 7);
                IF $i + $j + $l = 100000 AND $i + $j = 2 THEN RAISE WARN 'spinning'; END;
            END;
        END; END;"""

    def assert_stops(self, *statements):
        """Sends SIGINT once the script has said that it is spinning."""
        self.write("out/t/part-00000", "old\n")
        self.write_script(*statements)
        for tier in TIERS:
            command = command_line("run", "job.tdl", "--jit", tier)
            with (
                self.subTest(jit=tier),
                subprocess.Popen(command, cwd=self.folder, env=environment(), stderr=subprocess.PIPE, text=True) as run,
            ):
                watchdog = threading.Timer(TIMEOUT, run.kill)
                watchdog.start()
                try:
                    self.assertEqual(run.stderr.readline(), "spinning\n")
                    run.send_signal(signal.SIGINT)
                    report = run.stderr.read()
                    self.assertEqual(run.wait(), -signal.SIGINT, report)
                finally:
                    watchdog.cancel()
                    run.kill()
                self.assertIn("error: interrupted", report)
                self.assertEqual(self.contents("out"), OLD)

    def test_endless_passes(self):
        self.assert_stops(
            *job(
                "FETCH INTO @r; $passes = ($passes DEFAULT 0L) + 1;",
                f"IF NOT $NOTFOUND THEN {YIELD_ID} END;",
                "IF $passes = 100000 THEN RAISE WARN 'spinning'; END;",
                "IF $passes < 0 THEN RETURN; END;",
            )
        )

    def test_nested_loops_in_one_pass(self):
        self.assert_stops(*job(FETCH, self.SPIN, "YIELD 0, COLUMNAR_MAKE(['n'], ARR_MAKE($x));"))

    def test_function_called_by_a_statement(self):
        define = f"CREATE FUNCTION spin() AS BEGIN {self.SPIN} RETURN $x; END;"
        self.assert_stops(define, "LET $y = spin();", READ, WRITE)
