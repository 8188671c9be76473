"""The REPL on a pseudo-terminal, in one process and as the client of a server."""

import os
import re
import stat
import subprocess
import time

from command import CSV, PEOPLE, TIMEOUT, CommandTest, command_line, environment
from terminals import CODES, NOT_READING, Screen, Server

LOAD = f"CREATE people {CSV} FROM 'people.csv';"
UP, DOWN, LEFT, HOME = "\x1b[A", "\x1b[B", "\x1b[D", "\x01"
ENDLESS = "CREATE FUNCTION spin() BEGIN LOOP $i IN RANGE[1, 100000] BEGIN LOOP $j IN RANGE[1, 100000] BEGIN"
ENDLESS += " LOOP $k IN RANGE[1, 100000] BEGIN $x = RANDOM 9; END; END; END; RETURN $x; END;"


class LocalReplTest(CommandTest):
    def flags(self):
        return []

    def setUp(self):
        super().setUp()
        self.write("people.csv", PEOPLE)
        self.start()

    def start(self, *more, **options):
        self.screen = Screen(self, *self.flags(), *more, **options)
        self.banner = self.screen.prompted()
        self.enter = self.screen.enter

    def completed(self, keys):
        """The line after these keys, which is then dropped."""
        self.screen.press(keys + "\x03")
        drawn = self.screen.until(re.escape(NOT_READING))
        self.screen.prompted()
        self.listed = CODES.sub("", drawn)
        return CODES.sub("", drawn.rpartition("\r\x1b[J")[2]).removeprefix("galley> ").removesuffix("^C\n")

    def assert_completes(self, keys, line):
        self.assertEqual(self.completed(keys).upper(), line.upper())

    def test_quitting(self):
        self.assertIn("Galley REPL interactive (ver. ", self.banner)
        for keys in ("\\QUIT;\r", "\\exit;\r", "\\!;\r", "\\qqq;\r", "\x04"):
            self.screen.press(keys)
            self.screen.rest()
            self.assertEqual(self.screen.process.wait(TIMEOUT), 0)
            self.start()

    def test_a_definition_over_several_lines(self):
        for line in ("CREATE FUNCTION twice(@x COMMENT 'a number') COMMENT 'Doubles it.' BEGIN", "  $y = $x * 2;"):
            self.assertEqual(self.enter(line), "")
        self.enter("RETURN $y; -- the end;")
        self.assertEqual(self.screen.line, "      | RETURN $y; -- the end;")
        self.enter("END;")
        self.assertEqual(self.enter("\\EVAL twice(21);"), "Integer\n42\n")
        self.assertEqual(
            self.enter("\\DESC FUNC twice;"), "Doubles it.\n@x: a number\n\tReturns: Any\n\t1 argument(s): Any\n"
        )

    def test_lines_are_joined_by_a_break(self):
        self.assertEqual(self.enter("RAISE INFO 'a;") + self.enter("b'; /* and;") + self.enter("so */"), "a;\nb\n")
        self.assertEqual(self.enter("RAISE INFO 1;\\"), "")
        self.assertEqual(self.enter("RAISE INFO 2;"), "1\n2\n")

    def test_errors_keep_the_session(self):
        self.assertRegex(
            self.enter("LET $a = 1; COPY; ALTER;"), r"^2 error\(s\)\.\n'expected .*' @ 1:16\n'.*' @ 1:23\n$"
        )
        self.assertEqual(self.enter("\\E $a;"), "NULL\nNULL\n")
        printed = self.enter("LET $a = 1; RAISE INFO 'before'; RAISE ERROR 'no'; LET $a = 2;")
        self.assertRegex(printed, "^before\ninput:1:34: error: no\n")
        self.assertEqual(self.enter("\\= $a;"), "Integer\n1\n")
        self.assertIn("Unrecognized command '\\WHAT;'\n\\HELP;", self.enter("\\WHAT;"))
        for command in ("PRINT", "PERSIST", "LINEAGE", "RENOUNCE", "SUMMARIZE", "EXPLAIN", "DESCRIBE DS"):
            self.assertEqual(self.enter(f"\\{command} nobody;"), "There is no DS named 'nobody'\n")

    def test_a_warning_comes_each_time(self):
        self.enter(LOAD)
        for name in "ab":
            self.assertIn("did you mean name?", self.enter(f"SELECT nme FROM people INTO {name};"))

    def test_help(self):
        listed = self.enter("\\HELP;")
        self.assertEqual(len(re.findall(r"^\\[A-Z]+", listed, re.MULTILINE)), 15)
        self.assertIn("Ctrl-R", listed)
        self.assertEqual(self.enter("\\? \\lineage;"), self.enter("\\H LINEAGE;"))
        self.assertIn("Also: \\G \\^", self.enter("\\H LINEAGE;"))
        self.assertIn("any start of DS, VARIABLES", self.enter("\\SHOW nonsense;"))

    def test_eval(self):
        for expression, printed in {
            "1L + 1": "Long\n2",
            "1 / 2": "Double\n0.5",
            "'a;' || 'b'": "String\na;b",
            "[1, 2]": "ArrayWrap\n[1, 2]",
            "COLUMNAR_MAKE(['a'], [1])": "Columnar\n[a: 1]",
        }.items():
            self.assertEqual(self.enter(f"\\EVAL {expression};"), printed + "\n")
        self.assertIn("there is no function nope", self.enter("\\EVAL nope(1);"))

    def test_print(self):
        self.enter(LOAD + 'ALTER people KEY INT id PARTITION 2 INTO "by id";')
        records = [
            "1 => [id: 1, name: Ann, age: 30]",
            "2 => [id: 2, name: Bob, age: old]",
            "3 => [id: 3, name: Cy, age: 50]",
        ]
        self.assertCountEqual(self.enter('\\PRINT "by id";').splitlines(), records)
        self.assertEqual(len(self.enter("\\P by id 2;").splitlines()), 2)
        self.assertEqual(self.enter('\\: "by id" 1 1;'), records[0] + "\n")
        self.assertEqual(self.enter('\\P "by id" 2 9;'), "")

    def test_data_sets_and_their_lineage(self):
        self.enter(LOAD + "SELECT name FROM people INTO names; ALTER names KEY name PARTITION 3;")
        self.enter("COPY names hadoopText() INTO 'out';")
        lineage = [
            "people CREATED by textColumnar from people.csv",
            "names GENERATED by SELECT from people",
            "names ALTERED by KEY",
            "names ALTERED by PARTITION",
            "names COPIED by hadoopText into out",
        ]
        self.assertEqual(self.enter("\\^ names;").splitlines(), lineage)
        start = "Columnar, 3 partition(s)\nVALUE attributes:\n\tname\nKey expression:\n\tname\n"
        self.assertEqual(
            self.enter("\\; D names;"), start + "1 usage(s) with threshold of 2, Serialized 1x Replicated\n"
        )
        kept = "2 usage(s) with threshold of 2, Disk Memory Deserialized 1x Replicated\n"
        self.assertEqual(self.enter("\\CACHE names;"), start + kept)
        self.assertEqual(self.enter("\\RENOUNCE people;"), "")
        self.assertEqual(self.enter("\\SHOW DS;"), "_metrics, dual, names\n")
        self.assertIn("Scan textColumnar people.csv", self.enter("\\EXPLAIN names;"))
        self.assertEqual(len(self.enter("\\P names;").splitlines()), 3)
        (self.folder / "people.csv").unlink()
        self.assertEqual(len(self.enter("\\P names;").splitlines()), 3)

    def test_show_and_describe(self):
        self.enter("CREATE PROCEDURE p(@a COMMENT 'first', @b = 2 COMMENT 'two') COMMENT 'Does nothing.' BEGIN END;")
        self.enter("CREATE TRANSFORM t(@n = 5) FROM Columnar INTO Raw COMMENT 'Ends.' BEGIN RETURN; END;")
        for entity, name, text in [
            ("V", "OPT:usage_threshold", "Integer\n2\n"),
            ("P", "io.github.pastorgl.datacooker.jdbc", "4 Pluggables\n0 Operators\n0 Functions\n"),
            ("T", "t", "Ends.\nInput:\n\tColumnar\n\t\tWhat it fetches.\nParameters:\n\tOptional @n: Integer = 5\n"),
            ("T", "columnarToPoint", "\tMandatory @lat_column: String\n"),
            ("O", "areaCovers", 'Inputs:\n\tMandatory "points": Point, Polygon, Track\n'),
            ("I", "hadoopText", "Supports wildcard DS creation\n"),
            ("OUT", "columnarParquet", "Consumes:\n\tColumnar"),
            ("OPT", "loop_nesting_limit", "Type: String\nDefault: 3\nCurrent: 3\n"),
            ("OPERATOR", "^", "\tReturns: Double\n\t2 operand(s): Number, Number\n\tPriority 135, right associative\n"),
            ("F", "H3", "\tReturns: String\n\t3 argument(s): Integer, Double, Double\n"),
            ("PR", "p", "Does nothing.\nParameters:\nMandatory a\n\t\tfirst\nOptional b = 2 (two)\n"),
        ]:
            with self.subTest(name):
                self.assertIn(name, self.enter(f"\\SHOW {entity};").strip().split(", "))
                self.assertIn(text, self.enter(f"\\DESCRIBE {entity} {name};"))
        self.assertEqual(self.enter("\\D F nothing_like_it;"), "")

    def test_script_record_and_flush(self):
        self.write("a.tdl", "RAISE INFO 'a'; -- no break after this")
        self.write("b.tdl", "\nRAISE INFO 'b'; RAISE ERROR 'stop';")
        self.assertIn("nothing is being recorded", self.enter("\\FLUSH;"))
        self.enter("\\RECORD;")
        self.enter("LET $x = 1;")
        self.assertTrue(self.screen.line.endswith("[R]"))
        self.assertEqual(self.enter("\\SCRIPT 'a.tdl' -dry;"), "")
        self.assertEqual(self.enter("\\< 'a' || '.tdl';"), "a\n")
        self.assertRegex(self.enter("\\S 'a.tdl,b.tdl';"), "^a\nb\nb.tdl:2:17: error: stop")
        self.assertIn("c.tdl", self.enter("\\S 'c.tdl';"))
        self.assertIn("the recording goes on", self.enter("\\FLUSH 'a.tdl/inside.tdl';"))
        self.assertEqual(self.enter("\\] 'saved.tdl';"), "")
        self.assertEqual(
            (self.folder / "saved.tdl").read_text(), "LET $x = 1;\nRAISE INFO 'a'; -- no break after this\n"
        )

    def test_a_data_set_is_made_anew_while_recording(self):
        self.enter("\\RECORD; CREATE a AS SELECT 1 AS x; \\N a; CREATE a AS SELECT 2 AS x; -- again")
        self.assertIn("although it has made b", self.enter("SELECT * FROM a INTO b; RAISE ERROR 'no';"))
        self.enter("SELECT * FROM a INTO c;")
        self.assertIn("the recording still makes a", self.enter("\\N a; \\FLUSH 'saved.tdl';"))
        self.assertEqual(
            (self.folder / "saved.tdl").read_text(), "CREATE a AS SELECT 2 AS x;\nSELECT * FROM a INTO c;\n"
        )

    def test_kinds_of_input_share_a_line(self):
        printed = self.enter(LOAD + " SELECT max(name) FROM people; RAISE INFO 'x'; \\E 'a;") + self.enter("b'; -- end")
        self.assertRegex(printed, r"Cy\n\(1 row\)\nx\nString\na;\nb\n$")

    def test_passwords_stay_hidden(self):
        self.enter("CREATE PROCEDURE p(@password =")
        self.enter("'swordfish') BEGIN END;")
        self.assertNotIn("swordfish", self.enter("\\D PR p;") + (self.folder / ".datacooker.history").read_text())

    def test_a_summary_has_exact_ranges(self):
        self.enter("CREATE t AS SELECT 9007199254740993 + id % 2 AS n, STRING(9007199254740992 + id) AS s,")
        self.enter("if(id = 0, DOUBLE('NaN'), id + 8) AS d FROM range(3);")
        self.screen.resize(120)
        rows = [line.replace("│", "").split()[4:6] for line in self.enter("\\SUM t;").splitlines()[2:5]]
        ends = [[str(2**53 + 1), str(2**53 + 2)], [str(2**53), str(2**53 + 2)], ["9.0", "NaN"]]
        self.assertEqual(rows, ends)

    def test_a_query_fits_the_terminal(self):
        self.enter(LOAD)
        table = " n │ least\nBIGINT │ STRING\n───────┼───────\n     3 │ Ann\n(1 row)\n"
        self.assertEqual(self.enter("select count(*) as n, min(name) least from people;"), "    " + table)
        wide = ", ".join(f"repeat('é', 50) AS text{n}" for n in range(9))
        lines = self.enter(f"SELECT id * 1000000000000 AS big, {wide} FROM range(100);").splitlines()
        self.assertEqual(max(map(len, lines)), 80)
        self.assertRegex(lines[-2], "^39000000000000 │ é+… │")
        self.assertEqual(lines[-1], "(100 rows, 40 shown; 10 columns, 5 shown)")
        self.assertIn("age", self.enter("DESCRIBE people;"))
        self.assertIn("\\u001B[2J", self.enter("SELECT chr(27) || '[2J';"))

    def test_summarize(self):
        self.enter(
            "CREATE t AS SELECT id * id AS n, if(id < 6, 'a', NULL) AS s, date_add(DATE '2024-01-01', INT(id)) AS d"
        )
        self.enter("FROM range(10);")
        rows = [[cell.strip() for cell in line.split("│")] for line in self.enter("\\SUMMARIZE t;").splitlines()]
        self.assertEqual(rows[2], ["n", "BIGINT", "0", "10", "0", "81", "█▂▂▂▂ ▂▂"])
        self.assertEqual(rows[3], ["s", "STRING", "4", "1", "a", "a", "█"])
        self.assertEqual(rows[4], ["d", "DATE", "0", "10", "2024-01-01", "2024-01-10", "█▄▄▄▄▄▄█"])
        self.assertEqual(rows[5], ["(10 rows)"])

    def test_timing(self):
        self.screen.hides_times = False
        self.assertEqual(self.enter("\\TIMING ON;"), "Timing is on\n")
        self.assertRegex(self.enter("LET $a = 1;"), r"^Time: \d+\.\d{3} s\n$")
        self.assertEqual(self.enter("\\T;") + self.enter("LET $a = 1;"), "Timing is off\n")

    def test_ctrl_c_stops_a_statement_and_drops_an_input(self):
        self.enter(ENDLESS + "LET $kept = 7;")
        for statement in ("RAISE INFO spin();", "SELECT sum(rand()) FROM range(1000000000000000);"):
            self.screen.press(statement + "\r")
            self.screen.until(re.escape(NOT_READING))
            # One that comes before the statement has begun is not for it.
            deadline = time.monotonic() + TIMEOUT
            while not self.screen.is_reading_soon() and time.monotonic() < deadline:
                self.screen.press("\x03")
            self.assertIn("error: interrupted", self.screen.prompted())
            self.screen.press("\x03\\E $kept;\r")
            self.screen.until(r"Integer\r\n7\r\n")
            self.screen.prompted()
        self.enter("RAISE INFO 'never")
        self.completed("more")
        self.assertEqual(self.enter("RAISE INFO $kept;"), "7\n")

    def test_editing_keys(self):
        self.assertEqual(self.enter(f"INFO 'añb';{LEFT}{LEFT}{LEFT}\x7f{HOME}RAISE "), "ab\n")
        self.assertEqual(self.enter("x y\x15RAISE INFO 12 34\x17\x02\x02\x04\x05+ \x19;"), "35\n")
        self.assertEqual(self.enter("\x1b[200~RAISE\tINFO 5;\x1b[201~"), "5\n")

    def test_history(self):
        self.enter("RAISE INFO 'one \\\\ 1';")
        self.enter("LET $u = 'postgresql://ann:swordfish@db/x';")
        self.enter("RAISE INFO 'two';")
        self.assertEqual(self.enter(UP * 3 + DOWN * 2), "two\n")
        self.assertIn("one", self.enter("\x12ONE"))
        self.assertEqual(self.enter("!-2"), "RAISE INFO 'two';\ntwo\n")
        self.assertEqual(self.enter("!! RAISE INFO 1 != 2;").splitlines()[1:], ["two", "true"])
        self.assertIn("has no entry !zz", self.enter("!zz"))
        saved = self.folder / ".datacooker.history"
        self.assertRegex(saved.read_text(), r"^\d{13}:RAISE INFO 'one \\\\\\\\ 1';\n.*ann:\*\*\*@db")
        self.assertEqual(stat.S_IMODE(os.stat(saved).st_mode), 0o600)
        self.start()
        self.assertEqual(self.enter("!1").splitlines()[0], "RAISE INFO 'one \\\\ 1';")

    def test_completion(self):
        self.enter(LOAD + 'ALTER people KEY id INTO "my people"; LET $radius = 1;')
        for keys, line in {
            "\\summ\t pe\t": "\\SUMMARIZE people",
            "\\P my\t": '\\P "my people"',
            "\\D FU\t str_lo\t": "\\D FUNCTIONS STR_LOWER",
            "\\E $ra\t": "\\E $radius",
            "CREATE t textC\t(@delim\t": "CREATE t textColumnar(@delimiter = ",
            "CREATE t csv() FROM 'peo\t BY SO\t": "CREATE t csv() FROM 'people.csv' BY SOURCE",
            "ALTER people TRANSF\t columnarToPoi\t": "ALTER people TRANSFORM columnarToPoint",
            "ALTER people KEY na\t": "ALTER people KEY name",
            "COPY people hadoopT\t": "COPY people hadoopText",
            "SELECT * FROM LEFT A\x7fJOIN peXX" + LEFT * 2 + "\t": "SELECT * FROM LEFT JOIN people",
            "CALL areaC\t() INPUT \t": "CALL areaCovers() INPUT points FROM , polygons FROM ",
            "OPTIONS @loop_n\t": "OPTIONS @loop_nesting_limit = ",
        }.items():
            with self.subTest(keys):
                self.assert_completes(keys, line)
        self.completed("\\RE\t")
        self.assertRegex(self.listed, r"\\RECORD +\\RENOUNCE")
        self.enter("ALTER people")
        self.assertEqual(self.completed("KEY ag\t"), "      | KEY age")

    def test_colours(self):
        self.enter("raise info 'a' || $b; -- c")
        self.assertIn("\x1b[1mRAISE\x1b[m \x1b[94mInfo\x1b[m \x1b[1;35m'a'\x1b[m || \x1b[93m$", self.screen.drawn)
        self.start(NO_COLOR="1")
        self.enter("raise info 'a';")
        self.assertIn("galley> raise info 'a';", self.screen.drawn)

    def test_a_script_comes_first(self):
        self.write("job.tdl", "RAISE INFO 'hello';")
        self.start("-s", "job.tdl", *([] if self.flags() else ["-R"]))
        self.assertIn("hello\n", self.banner)

    def test_a_pipe_has_no_prompts_and_no_colours(self):
        done = subprocess.run(
            command_line(*(self.flags() or ["repl"])),
            input=f"{LOAD}\r\n\\SHOW DS;\nRAISE INFO\n1;\nRAISE INFO 2",
            cwd=self.folder,
            env=environment(),
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
            check=True,
        )
        self.assertEqual(done.stdout, "_metrics, dual, people\n1\n")
        self.assertIn("the last input has no end", done.stderr)


class ClientReplTest(LocalReplTest):
    def flags(self):
        if not hasattr(self, "server"):
            self.server = Server(self)
        return ["-r", "-p", str(self.server.port)]

    def test_the_token_is_sent(self):
        self.server = Server(self, GALLEY_TOKEN="open sesame")
        self.assertIn("set GALLEY_TOKEN", self.galley(*self.flags(), status=1).stderr)
        self.start(GALLEY_TOKEN="open sesame")
        self.assertEqual(self.enter('\\E $"ENV:GALLEY_TOKEN";'), "NULL\nNULL\n")

    def test_a_server_that_has_gone(self):
        self.assertEqual(self.server.stop(), 0)
        self.assertIn("does not answer", self.enter("LET $a = 1;"))


class ProgressTest(CommandTest):
    def test_a_long_job_has_a_bar(self):
        """The last part of the input is its last line, which takes for ever."""
        self.write("in.txt", "a line of text\n" * 100_000 + "last\n")
        self.write_script(
            ENDLESS,
            "CREATE FUNCTION slow(@line) BEGIN IF $line = 'last' THEN RETURN spin(); END; RETURN 1; END;",
            "CREATE t hadoopText() FROM 'in.txt'; COPY t hadoopText() INTO 'out';",
            "$all = SELECT slow(STRING _value) FROM t;",
        )
        screen = Screen(self, "run", "job.tdl")
        screen.until(r"\r\[=+ +\] +\d\d% 100k rows, \w+ rows/s, \d:\d\d left")
        screen.press("\x03")
        self.assertRegex(screen.rest(), r"\r\x1b\[Kwrote 100001 rows to .*/out/t\n.*interrupted")

    def test_a_short_job_says_nothing(self):
        self.write_script("RAISE INFO 'a';")
        self.assertEqual(Screen(self, "run", "job.tdl").rest(), "a\n")
