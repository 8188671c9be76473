"""Installs Galley, builds the example plug-in and the probes of tests/plugin outside the tree, and uses them."""

import math
import os
import random
import re
import shutil
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import duckdb
import servers
from browser import CHROMIUM, Browser
from buckets import Bucket
from command import CSV, PROJECT, CommandTest, watched_by_the_allocator
from spark_context import LOCAL_CLUSTER, spark_environment
from terminals import Screen

WAYS = [
    [],
    ["--optimizer", "off"],
    ["--batch-rows", "3", "--threads", "3"],
    ["--spill", "always"],
    ["--workers", "3"],
    ["--workers", "3", "--shake-costs", "1"],
]
TIERS = [["--jit", "off"], ["--jit", "always"]]
WORKERS = ["--workers", "3"]
LIBRARIES = {}


def succeed(*command):
    # Flags from the caller's shell are for another compiler.
    environment = {name: value for name, value in os.environ.items() if name != "CXX" and not name.endswith("FLAGS")}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def setUpModule():
    scratch = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    succeed("cmake", "--install", Path(os.environ["GALLEY"]).parent, "--prefix", scratch / "first")
    prefix = (scratch / "first").rename(scratch / "moved prefix")

    def build(project):
        source = shutil.copytree(PROJECT / project, scratch / project)
        settings = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_BUILD_TYPE=None"]
        succeed("cmake", "-S", source, "-B", source / "build", "-G", "Ninja", *settings)
        succeed("cmake", "--build", source / "build", "-j", "2")
        LIBRARIES.update({path.stem: path for path in source.glob("build/*.so")})

    with ThreadPoolExecutor() as pool:
        list(pool.map(build, ["examples/plugin", "tests/plugin"]))
    unittest.enterModuleContext(mock.patch.dict(os.environ, GALLEY=str(prefix / "bin/galley")))


class PluginTest(CommandTest):
    plugins = ["example", "probe", "nodes"]

    def use(self, *arguments, **options):
        flags = [f"--plugin={LIBRARIES[name]}" for name in self.plugins]
        return self.galley(*arguments, *flags, **options)

    def sql(self, text, *flags):
        return self.use("sql", "--format", "csv", "-c", text, *flags).stdout.splitlines()[1:]

    def tdl(self, *statements, flags=(), status=0):
        self.write_script(*statements)
        return self.use("run", "job.tdl", *flags, status=status)

    def lines(self, folder):
        return [line for _, text in sorted(self.contents(folder).items()) for line in text.splitlines()]


class ExampleTest(PluginTest):
    def test_the_script_gives_the_same_however_it_is_run(self):
        expected = {
            "nights": [
                "guest:Ann night:2024-03-30 year:2023 price:80.0",
                "guest:Ann night:2024-03-31 year:2023 price:80.0",
                "guest:Ann night:2024-04-01 year:2024 price:80.0",
                "guest:Bob night:2024-04-01 year:2024 price:95.0",
                "guest:Bob night:2024-05-10 year:2024 price:145.0",
                "guest:Bob night:2024-05-11 year:2024 price:145.0",
                "guest:Cy night:2024-06-01 year:2024 price:50.0",
                "guest:Dee night:2024-06-01 year:2024 price:150.0",
                "guest:Dee night:2024-06-02 year:2024 price:150.0",
            ],
            "bookings": [
                f"guest:{guest} booking:{day}-{luhn_digit(day)}"
                for guest, day in zip(
                    ["Ann", "Bob", "Bob", "Cy", "Dee"],
                    ["2024-03-30", "2024-04-01", "2024-05-10", "2024-06-01", "2024-06-01"],
                    strict=True,
                )
            ],
            "circles": [f"member:{name} component:Alba" for name in ["Alba", "Ann", "Bob", "Brisa"]]
            + [f"member:{name} component:Cala" for name in ["Cala", "Cy"]]
            + [f"member:{name} component:Dee" for name in ["Dee", "Duna"]],
            "bargains": ["price:51.0 distance:7.5", "price:82.4 distance:3.0", "price:143.9 distance:0.4"],
            "prices": [
                f"hotel:Alba typical:{math.sqrt(82.4 * 96):.2f}",
                "hotel:Brisa typical:143.9",
                "hotel:Cala typical:51.0",
                "hotel:Duna typical:150.0",
            ],
        }
        for flags in WAYS + TIERS:
            with self.subTest(flags):
                self.use("run", "examples/plugin/stays.tdl", "-D", f"out={self.folder}", *flags, cwd=PROJECT)
                written = {name: [line.replace("\t", " ") for line in self.lines(name)] for name in expected}
                self.assertEqual(written, expected)

    def test_the_script_gives_the_same_on_spark(self):
        if not (Path(os.environ["GALLEY"]).parents[1] / "lib/galley/libgalley.so").exists():
            self.skipTest("this build has no parts for Spark")
        script = ["run", "examples/plugin/stays.tdl", "--jit", "always"]
        self.use(*script, "-D", f"out={self.folder}/here", cwd=PROJECT)
        with mock.patch.dict(os.environ, spark_environment(self.folder)):
            self.use(*script, "-D", f"out={self.folder}/there", "--master", LOCAL_CLUSTER, cwd=PROJECT)
        for name in ["nights", "bookings", "circles", "bargains", "prices"]:
            self.assertCountEqual(self.lines(f"there/{name}"), self.lines(f"here/{name}"))

    def test_the_queries_give_the_same_however_they_are_run(self):
        later_prices = math.prod([96, 143.9, 51, 150]) ** 0.25
        expected = (
            ["year,typical", "2023,82.4", f"2024,{later_prices:.2f}", "arrival,hotel,trend"]
            + ["2024-03-30,Alba,82.0", "2024-04-01,Alba,89.0", "2024-05-10,Brisa,117.0", "2024-06-01,Cala,84.0"]
            + ["2024-06-01,Duna,117.0", "word,uses", "view,2", "no,1", "id"]
            + [str(n) for n in range(1, 100) if n < luhn_digit(str(n))]
        )
        for flags in WAYS:
            with self.subTest(flags):
                done = self.use("sql", "examples/plugin/stays.sql", "--format", "csv", *flags, cwd=PROJECT)
                self.assertEqual(done.stdout.split(), expected)

    def test_bounds_skip_row_groups(self):
        duckdb.execute(
            "COPY (SELECT i AS k, 'card ' || i AS card, DATE '2000-01-01' + (i // 2)::INT AS day"
            f" FROM range(20480) t(i)) TO '{self.folder}/t.parquet' (ROW_GROUP_SIZE 2048)"
        )
        below_digit = sum(k < luhn_digit(str(k)) for k in range(10))
        for condition, count in [
            ("k < luhn_digit(card)", below_digit),
            ("fiscal_year(day) = 2001", 730),
            ("k <= at_most_5(k % 3)", 3),
        ]:
            with self.subTest(condition):
                query = f"SELECT count(*) FROM 't.parquet' WHERE {condition}"
                self.assertEqual(self.sql(query), [str(count)])
                self.assertIn("9 of 10 row groups skipped", self.use("explain", "--analyze", "-c", query).stdout)
        self.write_script(
            "CREATE t parquet FROM 't.parquet';",
            "SELECT k FROM t INTO few WHERE k < LUHN_DIGIT(card);",
            "COPY few ltsv INTO 'out';",
        )
        self.assertIn("9 of 10 row groups skipped", self.use("explain", "--analyze", "job.tdl").stdout)

    def front_script(self, query):
        self.write_script(
            f"CREATE points AS {query};",
            "CALL paretoFront(@x='x', @y='y') INPUT points OUTPUT front;",
            "COPY front hadoopText(@delimiter=',') INTO 'out';",
        )

    def test_the_planner_chooses_how_the_node_runs(self):
        chance = random.Random(6)
        points = [(chance.randrange(400) + x, chance.randrange(400) - x) for x in range(300) for _ in range(20)]
        self.write("points.csv", "x,y\n,0\nNaN,-999\n" + "".join(f"{x}.0,{y}.0\n" for x, y in points))
        front = []
        for x, y in sorted(points):
            if not front or y < front[-1][1]:
                front.append((x, y))
        for query, method, expected in [
            ("SELECT * FROM 'points.csv'", "by a staircase", front),
            ("SELECT * FROM 'points.csv' ORDER BY x, y", "by a sweep", front),
            ("SELECT 1 AS x, 2 AS y", None, [(1, 2)]),
        ]:
            self.front_script(query)
            plan = self.use("explain", "job.tdl").stdout
            self.assertEqual(re.findall("ParetoFront (by a [a-z]+)", plan), [method] if method else [], plan)
            for flags in WAYS:
                with self.subTest(query=query, flags=flags):
                    self.use("run", "job.tdl", *flags)
                    self.assertEqual(self.lines("out"), [f"{x}.0,{y}.0" for x, y in expected])

    def test_the_planner_goes_by_the_metadata(self):
        self.write_script(
            "CREATE points AS SELECT id AS x, -id AS y FROM range(1000);",
            "CALL paretoFront(@x='x', @y='y') INPUT points OUTPUT front;",
            "COPY front ltsv INTO 'out';",
        )
        plan = self.use("explain", "job.tdl").stdout
        front, points = map(int, re.findall(r"estimated rows (\d+)", plan[plan.index("ParetoFront") :])[:2])
        self.assertEqual(front, round(math.log(points) + 0.577))

    def test_files_can_be_written_over_while_they_are_read(self):
        self.sql("COPY (SELECT id AS a, 'é' AS b FROM range(3)) TO 'd/t' (FORMAT ltsv)")
        self.write("d/t/notes.txt", "a:9\n")
        self.tdl(
            "CREATE t ltsv(@labels='a,b') VALUE (a) FROM 'd/t/*.ltsv';",
            "CALL passthru INPUT t OUTPUT old;",
            "ALTER t KEY a PARTITION 2 TRANSFORM passthru;",
            "COPY t ltsv INTO 'd';",
            "COPY old ltsv INTO 'd';",
        )
        self.assertEqual(sorted(self.contents("d/t")), ["notes.txt", "part-00000.ltsv", "part-00001.ltsv"])
        self.assertEqual(self.lines("d/old"), ["a:0", "a:1", "a:2"])

    def test_the_connector_works_on_s3(self):
        store = servers.s3()
        path = f"s3://{Bucket(store).name}/t"
        keys = f"endpoint '{store.endpoint}', region '{store.REGION}', "
        keys += f"access_key '{store.ACCESS_KEY}', secret_key '{store.SECRET_KEY}'"
        self.sql(f"COPY (SELECT id FROM range(100000)) TO '{path}' (FORMAT ltsv, {keys})")
        view = f"CREATE TEMPORARY VIEW t USING ltsv OPTIONS (path '{path}', labels 'id', {keys})"
        total = f"{view}; SELECT sum(bigint(id)) FROM t"
        self.assertEqual(self.sql(total), [str(sum(range(100000)))])
        self.sql(f"COPY (SELECT id FROM range(1000)) TO '{path}' (FORMAT ltsv, {keys})", *WORKERS)
        self.assertEqual(self.sql(total, *WORKERS), [str(sum(range(1000)))])

    def test_sql_writes_one_file_and_a_failure_keeps_it(self):
        self.sql("COPY (SELECT 1.50 AS a, array(1) AS b, NULL AS c) TO 'x.ltsv' (FORMAT ltsv)")
        done = self.use("sql", "-c", r"COPY (SELECT 'a\tb' AS a) TO 'x.ltsv' (FORMAT ltsv)", status=1)
        self.assertIn("the output adapter ltsv failed: a has a tab", done.stderr)
        self.assertEqual(self.contents("."), {"x.ltsv": "a:1.50\tb:[1]\n"})

    def test_errors_name_the_place_in_the_data(self):
        self.write("t.csv", "step\n1\n0\n")
        done = self.tdl(
            f"CREATE t {CSV} FROM 't.csv';",
            "SELECT 7 ROUNDED_TO step AS x FROM t INTO u;",
            "COPY u ltsv INTO 'o';",
            status=1,
        )
        self.assertIn("t.csv:3: error: the operator ROUNDED_TO failed: the step must be above 0", done.stderr)
        self.write("t.ltsv", "a:1\na:x\n")
        query = "CREATE TEMPORARY VIEW t USING ltsv OPTIONS (path 't.ltsv', labels 'a'); SELECT int(a) FROM t"
        self.assertIn("t.ltsv, row 2: error:", self.use("sql", "-c", query, status=1).stderr)

    def test_help_shows_what_is_added(self):
        for name, text in [
            ("luhn_digit", "LUHN_DIGIT(STRING) gives INT. The check digit"),
            ("ROUNDED_TO", "operator, and a function in SQL"),
            ("words", "words(STRING) gives rows of place INT, word STRING."),
            ("eachNight", "`@arrival`"),
            ("paretoFront", "`@x`"),
            ("ltsv", "`@labels`"),
        ]:
            self.assertIn(text, self.use("help", name).stdout)
            self.galley("help", name, status=1)
        self.use("docs", "d")
        self.assertIn("geometric_mean(DOUBLE) gives DOUBLE.", self.contents("d")["library.md"])

    def test_the_repl_shows_what_is_added(self):
        screen = Screen(self, "repl", f"--plugin={LIBRARIES['example']}")
        screen.prompted()
        for entity, name, text in [
            ("FUNCTIONS", "LUHN_DIGIT", "The check digit"),
            ("OPERATORS", "ROUNDED_TO", "2 operand(s)"),
            ("TRANSFORMS", "eachNight", "@arrival"),
            ("INPUT", "ltsv", "@labels"),
            ("PACKAGES", "plugins", "1 Operators"),
        ]:
            self.assertIn(name, screen.enter(f"\\SHOW {entity};"))
            self.assertIn(text, screen.enter(f"\\DESCRIBE {entity} {name};"))

    @unittest.skipUnless(CHROMIUM, "there is no chromium on PATH")
    def test_its_texts_stay_text_on_the_site(self):
        text = "</p></pre><script>document.title = 'run'</script>"
        with mock.patch.dict(os.environ, PROBE_ADDS="ODD", PROBE_SAYS=text), Browser() as browser:
            self.use("docs", "site")
            for page in ("function/ODD.html", "package/plugins.html", "merged.html"):
                browser.open(self.folder / "site" / page)
                self.assertEqual(browser.value("document.scripts.length"), 0)
                self.assertIn(text, browser.value("document.body.innerText"))


def luhn_digit(text):
    """The digit with which the number passes Luhn's test."""
    digits = [int(c) for c in text if c.isdigit()]

    def passes(number):
        return sum(sum(divmod(d * (1 + i % 2), 10)) for i, d in enumerate(reversed(number))) % 10 == 0

    return next(digit for digit in range(10) if passes([*digits, digit]))


class FunctionsTest(PluginTest):
    CALLS = {
        "NEGATED(TRUE)": "false",
        "NEGATED(NULL)": "null",
        "OR_ZERO(NULL)": "0",
        "OR_ZERO('5000000000')": "5000000000",
        "IF_EVEN(4)": "4",
        "IF_EVEN(3)": "null",
        "IF_EVEN(NULL)": "null",
        "FIRST_BYTES('a text too long for a small string', 20)": "a text too long for ",
        "FIRST_BYTES('né', 2)": "n\ufffd",
        "FIRST_BYTES(NULL, 2)": "null",
        "BYTE_COUNT('né')": "3",
        "NEXT_DAY_AT('2024-02-28', 7)": "2024-02-29 07:00:00",
        "ANSWER()": "42",
        "checked(2)": "-2.0",
    }

    def test_a_call_means_the_same_in_both_languages_and_every_tier(self):
        expected = list(self.CALLS.values())
        texts = ", ".join(f"coalesce(string({call}), 'null')" for call in self.CALLS)
        self.assertEqual(self.sql(f"SELECT concat_ws('|', {texts})"), ["|".join(expected)])
        self.assertEqual(self.tdl(*(f"RAISE INFO '' || {call};" for call in self.CALLS)).stdout.splitlines(), expected)
        self.write("t.csv", "x\n1\n")
        # A variable that is set in a loop is no constant, so each call is made when the body runs.
        body = []
        for call in self.CALLS:
            name, first, rest = re.fullmatch(r"(\w+)\(([^,)]*)(.*)", call).groups()
            body.append(
                f"LOOP $v IN [{first}] BEGIN RAISE INFO '' || {name}($v{rest}; END;"
                if first
                else "RAISE INFO ANSWER();"
            )
        for flags in [*TIERS, WORKERS]:
            done = self.tdl(
                "CREATE TRANSFORM f() FROM Columnar INTO Columnar VALUE (x) BEGIN FETCH INTO @k, @r;",
                "IF $NOTFOUND THEN RETURN; END;",
                *body,
                f"YIELD $k, $r; END; CREATE t {CSV} FROM 't.csv'; ALTER t TRANSFORM f(); COPY t ltsv INTO 'o';",
                flags=flags,
            )
            self.assertEqual(done.stdout.splitlines(), expected, flags)

    def test_nulls_in_columns(self):
        query = "SELECT or_zero(x), if_even(x) FROM VALUES (1), (NULL), (2) AS t(x)"
        self.assertEqual(self.sql(query), ["1,", "0,", "2,2"])

    def test_bytes_reach_a_function_of_tdl_as_they_are(self):
        done = self.tdl(
            "CREATE t AS SELECT X'FFFE' AS b;", "SELECT BYTE_COUNT(b) AS n FROM t INTO u;", "COPY u printing INTO 'x';"
        )
        self.assertIn("n#2=2 ", done.stdout)

    def test_a_volatile_function_is_called_for_each_row(self):
        self.assertEqual(self.sql("SELECT calls() FROM range(3)", "--threads", "1"), ["1", "2", "3"])

    def test_a_result_outside_its_bounds_is_an_error(self):
        message = "the function AT_MOST_5 gave 6, which is outside the bounds that it declares"
        self.assertIn(message, self.use("sql", "-c", "SELECT at_most_5(id) FROM range(9)", status=1).stderr)
        self.assertIn(message, self.tdl("RAISE INFO AT_MOST_5(6);", status=1).stderr)

    def test_operators_have_their_priorities(self):
        expressions = {
            "10 minus_of 3 MINUS_OF 2": "5.0",
            "10 MINUS_OF 3 * 2": "4.0",
            "HALF HALF 12 + 1": "4.0",
            "1 + 7 ROUNDED_TO 5": "6.0",
            "'{HALF (1 + 2)}'": "1.5",
            "$half": "8",
        }
        done = self.tdl("LET $half = 8;", *(f"RAISE INFO {expression};" for expression in expressions))
        self.assertEqual(done.stdout.split(), list(expressions.values()))
        self.assertIn("the operator MINUS_OF lacks an operand", self.tdl("RAISE INFO 1 minus_of;", status=1).stderr)

    def test_an_operator_reserves_its_word_only_in_expressions_and_only_when_loaded(self):
        self.write("t.csv", "half,b\n8,3\n")
        load = f"CREATE half {CSV} FROM 't.csv';"
        copy = "COPY u hadoopText INTO 'o';"
        self.tdl(load, 'ALTER half KEY "half" minus_of b;', "SELECT REC_KEY() AS k FROM half INTO u;", copy)
        self.assertEqual(self.lines("o"), ["5.0"])
        self.run_script(load, "SELECT half FROM half INTO u;", copy)
        self.assertEqual(self.lines("o"), ["8"])

    def test_aggregates_merge_their_states(self):
        rows = "(SELECT id, string(nullif(id % 3, 0)) AS k FROM range(9000))"
        sums = [sum(range(rest, 9000, 3)) for rest in range(3)]
        for flags in WAYS:
            with self.subTest(flags):
                self.assertEqual(
                    self.sql(f"SELECT tally(k, id) FROM {rows}", *flags), ["1={1};2={2};none={0};".format(*sums)]
                )
                self.assertEqual(
                    self.sql(
                        f"SELECT id % 2, joined(k) FROM (SELECT * FROM {rows} ORDER BY id DESC) GROUP BY 1 ORDER BY 1",
                        *flags,
                    ),
                    [f"{odd}," + "".join(str(n % 3) for n in range(8998 + odd, -1, -2) if n % 3) for odd in range(2)],
                )
        framed = "SELECT joined(id) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) FROM range(5)"
        self.assertEqual(self.sql(framed), ["0", "01", "012", "123", "234"])
        self.assertEqual(self.sql("SELECT geometric_mean(id), length(joined(id)) FROM range(0)"), [",0"])

    @watched_by_the_allocator
    def test_an_aggregate_that_grows_counts_towards_the_limit(self):
        query = "SELECT joined(repeat('x', 1000) || id) FROM range(100000)"
        self.assertIn("memory", self.use("sql", "-c", query, "--memory-limit", "20m", status=1).stderr)

    def test_a_window_function_sees_whole_partitions_of_any_size(self):
        window = "PARTITION BY CASE WHEN id % 40000 < 30000 THEN id div 40000 ELSE id div 7 END ORDER BY id"
        frame = "ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING"
        query = (
            f"SELECT count_if(a = b) FROM (SELECT sum_to_end(x) OVER ({window}) AS a, "
            f"coalesce(sum(x) OVER ({window} {frame}), 0) AS b "
            "FROM (SELECT id, nullif(id % 11, 0) AS x FROM range(90000)))"
        )
        for flags in [[], ["--spill", "always"], ["--workers", "3"]]:
            self.assertEqual(self.sql(query, *flags), ["90000"], flags)

    def test_a_table_function_streams(self):
        self.assertEqual(self.sql("SELECT * FROM upto(1000000000000) LIMIT 2"), ["1", "2"])
        query = "SELECT x, n FROM VALUES (2), (NULL), (0) AS t(x) LATERAL VIEW OUTER upto(x) u"
        self.assertEqual(self.sql(query), ["2,1", "2,2", ",", "0,"])

    def test_a_refused_row_fails_the_run_even_if_that_is_caught(self):
        done = self.use("sql", "-c", "SELECT * FROM careless()", status=1)
        self.assertIn("the table function careless gave 'seven' for the column n, which is INT", done.stderr)


class StepsAndConnectorsTest(PluginTest):
    NUMBERS = "CREATE TEMPORARY VIEW t USING numbers OPTIONS (splits 10); "

    def test_an_input_skips_splits_by_the_ranges(self):
        query = self.NUMBERS + "SELECT name FROM t WHERE n BETWEEN 2999 AND 3000 OR n = 7500"
        for flags in WAYS:
            self.assertEqual(sorted(self.sql(query, *flags)), ["n2999", "n3000", "n7500"], flags)
        self.assertIn("7 of 10 splits skipped", self.use("explain", "--analyze", "-c", query).stdout)

    def test_tasks_open_an_input_again_and_read_their_own_splits(self):
        query = "SELECT n, name, rand() FROM t WHERE n % 500 = 0"
        self.assertEqual(
            self.sql(self.NUMBERS + query, "--seed", "1", *WORKERS), self.sql(self.NUMBERS + query, "--seed", "1")
        )
        view = (
            "CREATE TEMPORARY VIEW t USING numbers OPTIONS (splits 2, grows true, ordered {}); SELECT count(*) FROM t"
        )
        done = self.use("sql", "-c", view.format("true"), *WORKERS, status=1)
        self.assertIn("the input adapter numbers gives other columns or splits on an executor", done.stderr)
        self.assertEqual(self.sql(view.format("false"), *WORKERS), ["2000"])

    def test_tasks_read_the_files_that_the_driver_found(self):
        for name, text in [("a", "a:1\n"), ("b", "a:2\n"), ("c", "a:3\na:x\n")]:
            self.write(f"d/old/{name}.ltsv", text)
        create = "CREATE t ltsv(@labels='a') FROM 'd/*/*.ltsv';"
        self.tdl(create, "CREATE z AS SELECT 'z' AS a; COPY z ltsv INTO 'd';", "COPY t ltsv INTO 'o';", flags=WORKERS)
        self.assertEqual(self.lines("o"), ["a:1", "a:2", "a:3", "a:x"])
        view = "CREATE TEMPORARY VIEW t USING ltsv OPTIONS (path 'd/old', labels 'a');"
        self.sql(f"{view} COPY (SELECT * FROM t) TO 'parts' (FORMAT ltsv)", *WORKERS)
        self.assertEqual(len(self.contents("parts")), 3)
        done = self.use("sql", "-c", f"{view} SELECT int(a) FROM (SELECT * FROM t LIMIT 9)", *WORKERS, status=1)
        self.assertIn("c.ltsv, row 2: error:", done.stderr)

    def test_an_output_commits_or_aborts(self):
        copy = "COPY (SELECT true AS a, 1Y AS b, DATE '2024-05-01' AS c, 1.5 AS d) TO 'x' (FORMAT printing)"
        row = "a#1=true b#2=1 c#7=2024-05-01 d#5=1.5 "
        self.assertEqual(self.use("sql", "-c", copy).stdout.splitlines(), [row, "close", "prepare", "commit"])
        self.assertNotIn("abort", self.use("explain", "-c", copy).stdout)
        for place, seen in [("write", []), ("prepare", [row, "close"]), ("commit", [row, "close", "prepare"])]:
            with mock.patch.dict(os.environ, PROBE_FAILS_IN=place):
                self.assertEqual(self.use("sql", "-c", copy, status=1).stdout.splitlines(), [*seen, "abort"])

    def test_an_operation_sees_its_inputs_in_turn(self):
        expected = [f"0:{n}" for n in range(20000)] + [f"1:n{n}" for n in range(20000)]
        expected = [f"{place}\t{seen}" for place, seen in enumerate(expected, 1)] + ["40000\tall"]
        for flags in WAYS:
            self.tdl(
                "CREATE t numbers(@splits=20) FROM '';",
                "CALL countInputs INPUT one FROM t, other FROM t OUTPUT u;",
                "COPY u hadoopText INTO 'o';",
                flags=flags,
            )
            self.assertEqual(self.lines("o"), expected, flags)

    def test_an_operation_runs_on_no_records(self):
        for flags in WAYS:
            self.tdl(
                "CREATE t AS SELECT 1 AS n, 'a' AS name WHERE false;",
                "CALL countInputs INPUT one FROM t, other FROM t OUTPUT u;",
                "COPY u hadoopText INTO 'o';",
                flags=flags,
            )
            self.assertEqual(self.lines("o"), ["0\tall"], flags)

    def test_a_transform_takes_lines_and_a_list(self):
        self.write("t.txt", "ab\nc\n")
        load = "CREATE t hadoopText FROM 't.txt';"
        self.tdl(load, "ALTER t TRANSFORM measureLines;", "COPY t hadoopText INTO 'o';")
        self.assertEqual(self.lines("o"), ["ab\t2", "c\t1"])
        self.tdl(load, "ALTER t TRANSFORM measureLines VALUE (size);", "COPY t hadoopText INTO 'o';")
        self.assertEqual(self.lines("o"), ["2", "1"])

    def test_workers_prepare_a_step_from_its_options_as_they_were(self):
        self.write("t.txt", "a\n")
        load = "CREATE t hadoopText FROM 't.txt'; $items = ['old'];"
        rest = "$_ = ARR_PUT($items, 0, 'new'); COPY t hadoopText INTO 'o';"
        self.tdl(load, "ALTER t TRANSFORM firstItem(@items=$items);", rest, flags=WORKERS)
        self.assertEqual(self.lines("o"), ["a\told"])
        wavering = "ALTER t TRANSFORM firstItem(@items=$items, @wavers=TRUE);"
        done = self.tdl(load, wavering, rest, flags=WORKERS, status=1)
        self.assertIn("the transform firstItem reads or gives other columns on an executor", done.stderr)

    def test_the_optimizer_keeps_the_rows_of_plans_with_a_node(self):
        for function in ["twice", "twice_at_once", "twice_on_the_driver"]:
            rows = f"(SELECT n, again FROM t LATERAL VIEW {function}(n % 5) v)"
            inner = f"(SELECT count(*) FROM (SELECT n FROM t WHERE n < id) LATERAL VIEW {function}(n) v)"
            for query, expected in [
                (
                    f"SELECT again, count(*) FROM {rows} WHERE n < 100 GROUP BY 1 ORDER BY 1",
                    [f"{k},40" for k in range(5)],
                ),
                (f"SELECT count(DISTINCT n), count(*) FROM {rows} JOIN range(2) ON id = again", ["4000,8000"]),
                (f"SELECT n FROM {rows} ORDER BY n DESC LIMIT 3", ["9999", "9999", "9998"]),
                (f"SELECT {inner} FROM range(3) ORDER BY id", ["0", "2", "4"]),
            ]:
                for flags in WAYS:
                    self.assertEqual(self.sql(self.NUMBERS + query, *flags), expected, (query, flags))
            self.assertIn("Twice", self.use("explain", "-c", f"{self.NUMBERS}SELECT * FROM {rows}").stdout)


class FailuresTest(PluginTest):
    def test_whatever_is_thrown_anywhere_is_an_error(self):
        self.write("t.txt", "1\n")
        body = "CREATE FUNCTION f(@x) AS BEGIN LOOP $i IN [1, 2] BEGIN $x = checked($x); END; RETURN $x; END;"
        numbers = "CREATE t numbers(@splits=3) FROM '';"
        operation = f"{numbers} CALL countInputs INPUT one FROM t, other FROM t OUTPUT u;"
        scripts = {
            "initialization": ("the initialization of its static objects", "CREATE u AS SELECT 1 AS a;"),
            "entry": ("its GALLEY_PLUGIN", "CREATE u AS SELECT 1 AS a;"),
            "scalar": ("the function checked", f"{body} {numbers} SELECT f(n) AS a FROM t INTO u;"),
            "add": ("the aggregate joined", "CREATE u AS SELECT joined(id) AS a FROM range(9);"),
            "finish": ("the aggregate joined", "CREATE u AS SELECT joined(id) AS a FROM range(9) GROUP BY id;"),
            "window": (
                "the window function sum_to_end",
                "CREATE u AS SELECT sum_to_end(id) OVER (ORDER BY id) AS a FROM range(9);",
            ),
            "table": ("the table function upto", "CREATE u AS SELECT * FROM upto(2);"),
            "open": ("the input adapter numbers", operation),
            "read": ("the input adapter numbers", operation),
            "plan": ("the operation countInputs", operation),
            "operation": ("the operation countInputs", operation),
            "transform": (
                "the transform measureLines",
                "CREATE u hadoopText FROM 't.txt'; ALTER u TRANSFORM measureLines;",
            ),
            "write": ("the output adapter printing", "CREATE u AS SELECT 1 AS a;"),
        }
        causes = {"exception": "as was asked", "text": "a bare text", "oddity": "it threw a value of the type"}
        for place, (owner, script) in scripts.items():
            for thrown, cause in causes.items() if place in ("scalar", "entry") else [("oddity", causes["oddity"])]:
                with (
                    self.subTest(place=place, thrown=thrown),
                    mock.patch.dict(os.environ, PROBE_FAILS_IN=place, PROBE_THROWS=thrown),
                ):
                    done = self.tdl(script, "COPY u printing INTO 'x';", flags=["--jit", "always"], status=1)
                    self.assertIn(f"{owner} failed: {cause}", done.stderr)
        done = self.use("sql", "-c", "SELECT * FROM twice_failing(1)", status=1)
        self.assertIn("the rule UseNode failed: it threw a value of the type int", done.stderr)

    def test_a_window_function_must_give_a_result_for_each_row(self):
        with mock.patch.dict(os.environ, PROBE_FAILS_IN="length"):
            done = self.use("sql", "-c", "SELECT sum_to_end(id) OVER (ORDER BY id) FROM range(2)", status=1)
        self.assertIn("gave 3 result(s) for 2 row(s)", done.stderr)

    def test_names_that_are_taken_are_refused(self):
        for name, message in [
            ("upper", "it adds the function upper, but Galley already has that name"),
            ("Str_Upper", "Galley already has"),
            ("COALESCE", "Galley already has"),
            ("REC_KEY", "Galley already has"),
            ("yield", "that is a reserved word of TDL"),
            ("Ewma", f"the plug-in {LIBRARIES['example']} already has that name"),
            ("a b", "'a b' is no name"),
        ]:
            with mock.patch.dict(os.environ, PROBE_ADDS=name):
                self.assertIn(message, self.use("sql", "-c", "SELECT 1", status=1).stderr)
        with mock.patch.dict(os.environ, PROBE_ADDS_INPUT="Parquet"):
            self.assertIn("the input adapter Parquet, but Galley", self.use("help", status=1).stderr)

    def test_a_library_may_be_named_twice_and_without_a_folder(self):
        shutil.copy(LIBRARIES["probe"], self.folder / "p.so")
        done = self.galley(
            "sql", "--format", "csv", "-c", "SELECT answer() AS a", "--plugin", "p.so", "--plugin", "./p.so"
        )
        self.assertEqual(done.stdout, "a\n42\n")

    def refusal(self, content):
        self.write("p.so", content)
        with mock.patch.dict(os.environ, PROBE_GREETS="1"):
            done = self.galley("sql", "-c", "SELECT 1", "--plugin", "p.so", status=1)
        self.assertEqual(done.stdout, "")
        return done.stderr

    def test_what_is_no_plugin_is_refused(self):
        done = self.galley("sql", "-c", "SELECT 1", "--plugin", "no.so", status=1)
        self.assertIn("--plugin no.so: error: cannot load it: No such file or directory", done.stderr)
        self.assertIn("it is not a file", self.galley("help", "--plugin", ".", status=1).stderr)
        probe = LIBRARIES["probe"].read_bytes()
        for content, message in [
            (b"", "it is not a shared library"),
            (b"int main() {}\n" * 9, "it is not a shared library"),
            (probe[: len(probe) // 2], "the file is cut short"),
            (
                Path(re.search(r"/\S+/libm\.so\S*", Path("/proc/self/maps").read_text())[0]).read_bytes(),
                "no plug-in for Galley",
            ),
        ]:
            self.assertIn(message, self.refusal(content))

    def test_another_version_is_refused_before_it_runs_or_links(self):
        with mock.patch.dict(os.environ, PROBE_GREETS="1"):
            self.assertIn("the probe runs", self.use("help").stdout)
        version = self.galley("--version").stdout.split()[-1]
        other = re.sub(r"\d", "9", version)
        unlinkable = LIBRARIES["probe"].read_bytes().replace(b"7to_text", b"7to_test")
        self.assertIn("undefined symbol", self.refusal(unlinkable))
        message = self.refusal(unlinkable.replace(f"version {version}".encode(), f"version {other}".encode()))
        self.assertIn(f"it was built for version {other} of Galley, and this is version {version}", message)
        for name, kind in [("probe", b"headers "), ("nodes", b"internals ")]:
            changed = re.sub(kind + rb"[0-9a-f]{16}", kind + b"0" * 16, LIBRARIES[name].read_bytes())
            self.assertIn("another build of version", self.refusal(changed))
