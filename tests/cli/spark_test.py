"""What a user sees of Spark: the ways to start, errors, signals, the jobs on its pages, and what tasks are granted."""

import base64
import json
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import servers
from command import CSV, PEOPLE, CommandTest, command_line
from spark_context import LOCAL_CLUSTER, TIMEOUT, SharedContext, end_group, spark_environment

NUMBERS = "n\n" + "".join(f"{n}\n" for n in range(1000))


class StartTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.environment = spark_environment(Path(self.enterContext(tempfile.TemporaryDirectory())))
        self.write("people.csv", PEOPLE)
        self.write_script(
            f"CREATE people {CSV} FROM 'people.csv';",
            "SELECT name || $mark AS name FROM people INTO marked WHERE id > 1;",
            "COPY marked hadoopText() INTO 'out';",
            "RAISE INFO 'done' || $mark;",
        )

    def start(self, *command, **variables):
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.environment | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        )
        self.enterContext(process)
        self.addCleanup(end_group, process)
        return process

    def outcome(self, process, given=""):
        printed = process.communicate(given, TIMEOUT)
        return process.returncode, *printed

    def lines(self, name):
        return sorted(line for text in self.contents(name).values() for line in text.splitlines())

    def test_master_runs_a_script_and_says_nothing_else(self):
        command = command_line("run", "job.tdl", "--master", LOCAL_CLUSTER, "-D", "mark=é +%41")
        self.assertEqual(self.outcome(self.start(*command, LC_ALL="C")), (0, "doneé +%41\n", ""))
        self.assertEqual(self.lines("out"), ["Bobé +%41", "Cyé +%41"])

    def test_spark_submit_takes_the_flags_of_data_cooker(self):
        submit = [f"{self.environment['SPARK_HOME']}/bin/spark-submit", "--master", "local[2]"]
        jar = Path(command_line()[0]).with_name("galley-spark.jar")
        process = self.start(*submit, jar, "-s", "job.tdl", "-V", base64.b64encode(b"mark=!").decode())
        self.assertEqual(self.outcome(process)[:2], (0, "done!\n"))
        self.assertEqual(self.lines("out"), ["Bob!", "Cy!"])

    def test_the_event_log_has_no_secret_of_the_command_line(self):
        self.write("events/.keep", "")
        query = "SELECT max(length('postgresql://ann:hunter2@host/db' || name)) FROM 'people.csv'"
        settings = ["spark.eventLog.enabled=true", "spark.eventLog.dir=events", "spark.eventLog.compress=false"]
        flags = [word for setting in settings for word in ("--conf", setting)]
        command = command_line("sql", "-c", query, "-D", "key=swordfish", "--master", "local[1]", *flags)
        self.assertEqual(self.outcome(self.start(*command))[0], 0)
        log = b"".join(path.read_bytes() for path in Path(self.folder, "events").rglob("*") if path.is_file())
        self.assertIn(b"ann:***@host", log)
        self.assertEqual([secret for secret in (b"hunter2", b"swordfish") if secret in log], [])

    def test_sql_comes_from_standard_input_and_fails_as_in_a_local_run(self):
        text = "SELECT sum(id) AS s FROM range(10); SELECT 1 / (id - 3) FROM range(10)"
        local = self.outcome(self.start(*command_line("sql")), text)
        self.assertEqual(local[0], 1)
        self.assertEqual(self.outcome(self.start(*command_line("sql", "--master", "local[2]")), text), local)

    def test_what_is_missing_is_named(self):
        command = command_line("run", "job.tdl", "-D", "mark=!", "--master")
        for master, variables, words in [
            ("local", {"SPARK_HOME": ""}, "SPARK_HOME is not set"),
            ("local", {"SPARK_HOME": str(self.folder)}, "which has no bin/spark-submit"),
            ("local", {"JAVA_HOME": "", "PATH": str(self.folder)}, "there is no java on PATH"),
            ("nowhere", {}, "Master must either be yarn or start with"),
        ]:
            code, _, report = self.outcome(self.start(*command, master, **variables))
            self.assertEqual(code, 1, report)
            self.assertRegex(report, rf"\Agalley: error: .*{words}.*\n(hint: .*\n)?\Z")

    def test_flags_that_do_not_fit(self):
        for flags, words in [
            (["--conf", "spark.a=b"], "--conf is for --master"),
            (["--master", "local", "--conf", "memory"], "--conf takes spark.NAME=VALUE, not 'memory'"),
            (["--master", "local", "-l"], "--master and -l exclude one another"),
        ]:
            self.assertIn(words, self.galley("run", "job.tdl", *flags, status=1).stderr)
        self.assertIn("must end in .jar", self.galley("bundle", "job.tdl", status=1).stderr)

    def test_interruption_stops_the_tasks_and_leaves_nothing_behind(self):
        self.write("out/t/part-00000", "old\n")
        self.write_script(
            "CREATE t AS SELECT a.id FROM range(100000000) a, range(100000000) b",
            "  WHERE a.id < 3 AND b.id = 0 OR a.id * b.id % 1000003 = 1;",
            "COPY t hadoopText() INTO 'out';",
        )
        process = self.start(*command_line("run", "job.tdl", "--master", LOCAL_CLUSTER))

        def executors_have_logged(words):
            logs = Path(self.environment["SPARK_HOME"], "work").glob("*/*/stderr")
            return any(words in log.read_text() for log in logs)

        servers.wait_until(lambda: executors_have_logged("Running task") or process.poll(), "a task runs")
        process.send_signal(signal.SIGINT)
        code, _, report = self.outcome(process)
        self.assertEqual(code, -signal.SIGINT, report)
        self.assertRegex(report, r"\A[^\n]*error: interrupted")
        self.assertEqual(self.contents("out"), {"t/part-00000": "old\n"})
        # The event log can end before it has the task's end.
        self.assertTrue(executors_have_logged("killed task"))


def events_in(folder, start=0):
    """Those of Spark's event log by their kinds. Its pages are made from them."""
    events = {"JobStart": [], "JobEnd": [], "TaskEnd": [], "StageCompleted": []}
    text = "".join(path.read_text() for path in folder.iterdir() if not path.name.startswith("."))
    for line in text.split("\n")[start:-1]:
        event = json.loads(line)
        events.setdefault(event["Event"].removeprefix("SparkListener"), []).append(event)
    return events


class ContextTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.log = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        settings = {
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": str(cls.log),
            "spark.galley.minTaskBytes": "1",
            # Whatever spills elsewhere than in Spark's folders fails.
            "spark.executorEnv.TMPDIR": str(cls.log / "absent"),
        }
        cls.context = cls.enterClassContext(SharedContext(LOCAL_CLUSTER, settings))

    def setUp(self):
        super().setUp()
        self.write("numbers.csv", NUMBERS)
        self.read = f"CREATE t {CSV} FROM '{self.folder}/numbers.csv';"

    def on_spark(self, *statements, flags=(), status=0):
        self.write_script(*statements)
        done = self.context.run(["run", f"{self.folder}/job.tdl", *flags])
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def assert_fails_as_locally(self, *statements, status):
        done = self.on_spark(*statements, status=status)
        local = self.galley("run", f"{self.folder}/job.tdl", status=status, cwd=Path.cwd())
        self.assertEqual((done.stdout, done.stderr), (local.stdout, local.stderr))
        return done

    def jobs(self):
        """Those of this test, each with its description, its stages and its tasks."""
        # Events are written in order, so all are there once those of a later job are.
        self.context.run(["sql", "-c", f"SELECT count(*) FROM range(9) WHERE '{self.id()}' > CAST(id AS STRING)"])
        deadline = time.monotonic() + TIMEOUT
        while self.id() not in json.dumps((events := events_in(self.log))["JobStart"]):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.1)
        own = [job for job in events["JobStart"] if self.folder.name in job["Properties"]["spark.job.description"]]
        return [
            {
                "description": job["Properties"]["spark.job.description"],
                "rdds": [rdd for stage in job["Stage Infos"] for rdd in stage["RDD Info"]],
                "tasks": [task for task in events["TaskEnd"] if task["Stage ID"] in job["Stage IDs"]],
            }
            for job in own
        ]

    def test_a_fault_in_the_data_reads_as_in_a_local_run_and_is_not_retried(self):
        self.write("numbers.csv", NUMBERS + "many\n")
        done = self.assert_fails_as_locally(
            self.read,
            "CREATE u AS SELECT CAST(n AS INT) + 1 AS m FROM t;",
            f"COPY u hadoopText() INTO '{self.folder}/out';",
            status=1,
        )
        self.assertIn("'many'", done.stderr)
        self.assertEqual(self.contents("out"), {})
        tasks = [task for job in self.jobs() for task in job["tasks"]]
        self.assertIn("ExceptionFailure", [task["Task End Reason"]["Reason"] for task in tasks])
        self.assertEqual({task["Task Info"]["Attempt"] for task in tasks}, {0})

    def test_strict_fails_for_what_an_executor_has_counted(self):
        self.write("in.csv", "n\n1\nx\n3\ny\n")
        done = self.on_spark(
            f"CREATE t {CSV} FROM '{self.folder}/in.csv';",
            "SELECT n * 2 AS n FROM t INTO u;",
            f"COPY u hadoopText() INTO '{self.folder}/out';",
            flags=["--strict"],
            status=1,
        )
        self.assertRegex(done.stderr, r"2 values of n are not numbers.* 'x' at .*in\.csv:3\n.*error: --strict")
        self.assertFalse((self.folder / "out").exists())

    def test_rejects_have_their_lines_when_tasks_share_a_file(self):
        self.write("in.csv", NUMBERS + "many\n1000\n1,2\n")
        done = self.on_spark(
            f"CREATE t csv(@schema='n INT', @rejects='bad', @max_rejects=2) FROM '{self.folder}/in.csv';",
            "CREATE kept AS SELECT count(*) AS n, sum(n) AS total FROM t;",
            "CREATE lost AS SELECT line, raw FROM bad ORDER BY line;",
            f"COPY kept, lost hadoopText() INTO '{self.folder}/out';",
        )
        self.assertIn("2 of the 1003 records of t are rejected, into bad", done.stderr)
        expected = {"kept/part-00000": "1001\t500500\n", "lost/part-00000": "1002\tmany\n1004\t1,2\n"}
        self.assertEqual(self.contents("out"), expected)

    def raising(self, level):
        return (
            self.read,
            "CREATE FUNCTION checked(@n) AS BEGIN",
            f"  IF $n = '777' THEN RAISE {level} 'found ' || $n; END; RETURN $n;",
            "END;",
            "SELECT checked(n) AS n FROM t INTO u;",
            f"COPY u hadoopText() INTO '{self.folder}/out';",
        )

    def test_raise_on_an_executor_prints_once(self):
        self.assertEqual(self.on_spark(*self.raising("INFO")).stdout, "found 777\n")

    def test_raise_on_an_executor_ends_the_run(self):
        self.write_script(*self.raising("ERROR"))
        status = subprocess.run(command_line("run", f"{self.folder}/job.tdl"), capture_output=True).returncode
        self.assertIn("found 777", self.assert_fails_as_locally(*self.raising("ERROR"), status=status).stderr)

    def test_exit_codes(self):
        self.assert_fails_as_locally("SELECT FROM;", status=2)
        self.assert_fails_as_locally("RAISE ERROR 'no';", status=10)

    def test_each_job_is_under_its_statement_and_runs_in_both_executors(self):
        copies = [f"COPY t hadoopText() INTO '{self.folder}/{name}'" for name in ("first", "second")]
        self.on_spark("OPTIONS @usage_threshold=9;", self.read, *(f"{copy};" for copy in copies))
        jobs = self.jobs()
        self.assertEqual([[copy in job["description"] for copy in copies] for job in jobs], [[1, 0], [0, 1]])
        self.assertNotIn("driver", {task["Task Info"]["Executor ID"] for job in jobs for task in job["tasks"]})

    def test_a_data_set_that_is_used_twice_is_persisted_at_its_level(self):
        self.on_spark(
            "OPTIONS @storage_level='DISK_ONLY';",
            self.read,
            "SELECT n, RANDOM 1000000 AS r FROM t INTO u;",
            *(f"COPY u hadoopText() INTO '{self.folder}/{name}';" for name in ("first", "second")),
        )
        self.assertEqual(self.contents("first"), self.contents("second"))
        levels = [rdd["Storage Level"] for job in self.jobs() for rdd in job["rdds"]]
        self.assertEqual({(level["Use Disk"], level["Use Memory"]) for level in levels}, {(0, 0), (1, 0)})

    def test_a_broadcast_that_is_larger_than_its_estimate_goes_through_a_shuffle(self):
        numbers = f"'{self.folder}/numbers.csv'"
        seems_rare = " AND ".join(f"concat(n, 'abcd') LIKE '%{letter}%'" for letter in "abcd")
        query = f"SELECT count(*) FROM {numbers} WHERE n + 1 IN (SELECT n FROM {numbers} WHERE {seems_rare})"
        for most in ("1m", "1k"):
            done = self.context.run(["sql", "-c", query, "--conf", f"spark.galley.broadcastBytes={most}"])
            self.assertEqual(done.stdout, self.galley("sql", "-c", query).stdout, done.stderr)
        shuffles = [{rdd["RDD ID"] for rdd in job["rdds"] if rdd["Name"] == "ShuffledRDD"} for job in self.jobs()]
        # Each run has a job that tries the broadcast, and one that joins.
        self.assertEqual([len(own) for own in shuffles], [0, 0, 0, 1])

    def test_tasks_prefer_the_host_of_their_data(self):
        server, table = servers.postgres(), f'"{self.folder.name}"'
        server.sql(f"CREATE TABLE {table} AS SELECT generate_series(1, 100) AS n")
        view = f"CREATE TEMPORARY VIEW t USING postgres OPTIONS (urls '{server.url()}', table '{table}')"
        copy = f"COPY (SELECT n FROM {{}}) TO '{self.folder}/out'"
        script = f"{view}; {copy.format('t')}; {copy.format(repr(f'{self.folder}/numbers.csv'))}"
        done = self.context.run(["sql", "-c", script])
        self.assertEqual(done.returncode, 0, done.stderr)
        # Spark counts a task without a preference as PROCESS_LOCAL.
        places = [{task["Task Info"]["Locality"] for task in job["tasks"]} for job in self.jobs()]
        self.assertEqual(places, [{"NODE_LOCAL"}, {"PROCESS_LOCAL"}])

    def test_settings_are_checked(self):
        copy = f"COPY t hadoopText() INTO '{self.folder}/out';"
        done = self.on_spark(self.read, copy, flags=["--conf", "spark.galley.maxTaskBytes=much"], status=1)
        self.assertIn("spark.galley.maxTaskBytes takes a size such as 64m, not 'much'", done.stderr)

    def test_a_task_spills_to_the_folders_of_spark(self):
        query = "SELECT count(*) AS n FROM (SELECT DISTINCT md5(CAST(id AS STRING)) FROM range(1000000))"
        done = self.context.run(["sql", "--format", "csv", "-c", query, "--conf", "spark.galley.taskMemory=16m"])
        self.assertEqual((done.stdout, done.stderr), ("n\n1000000\n", ""))

    def test_a_task_keeps_to_its_share_of_the_executor(self):
        query = "SELECT size(collect_list(repeat('x', 1000) || id)) FROM range(3000000)"
        for flags, budget in [([], "4[5-8][0-9]"), (["--conf", "spark.galley.taskMemory=16m"], "12")]:
            done = self.context.run(["sql", "-c", query, *flags])
            self.assertRegex(done.stderr, rf"memory budget of {budget} MiB\n(?s:.*)spark.galley.taskMemory")

    def test_many_rows_reach_the_driver(self):
        query = "SELECT md5(CAST(id AS STRING)) AS m FROM range(1500000)"
        done = self.context.run(["sql", "--format", "csv", "-c", query])
        self.assertTrue(done.stdout == self.galley("sql", "--format", "csv", "-c", query).stdout, done.stderr)
