"""Executors and the driver are killed while a plug-in's function holds a task at a chosen row."""

import json
import os
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from command import PROJECT, CommandTest, command_line
from processes import children_of, has_ended
from servers import wait_until
from spark_context import LOCAL_CLUSTER, SharedContext
from spark_test import events_in

FILES, ROWS_OF_FILE = 4, 20_000
GATE_DISTANCE = 1000
FIRST, LAST = 0, FILES * ROWS_OF_FILE - GATE_DISTANCE
SETTINGS = {"spark.galley.minTaskBytes": "1", "spark.galley.maxTaskBytes": "512k", "spark.galley.partitions": "3"}
COMPILER = PROJECT / ".env/build/bin/x86_64-conda-linux-gnu-g++"
OLD = {"t/part-00000.csv": "old\n"}

# What it yields depends on the order of all rows of a partition, so no gate can move ahead of it.
NUMBERED = """CREATE TRANSFORM numbered() FROM Columnar INTO Columnar VALUE (n, a, place) BEGIN
    FETCH INTO @k, @r; IF $NOTFOUND THEN RETURN; END;
    $place = ($place DEFAULT 0) + 1;
    YIELD $k, COLUMNAR_MAKE(['n', 'a', 'place'], ARR_MAKE(ATTR($r, 'n'), ATTR($r, 'a'), $place));
END;"""


class FaultTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.log = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.plugin = Path(cls.enterClassContext(tempfile.TemporaryDirectory()), "gate.so")
        headers = [PROJECT / "include", Path(command_line()[0]).parent / "include/stamps"]
        flags = ["-std=c++20", "-shared", "-fPIC", *(f"-I{folder}" for folder in headers)]
        subprocess.run([COMPILER, *flags, PROJECT / "tests/plugin/gate.cpp", "-o", cls.plugin], check=True)
        logged = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": str(cls.log)}
        cls.context = cls.enterClassContext(SharedContext(LOCAL_CLUSTER, SETTINGS | logged))

    def setUp(self):
        super().setUp()
        for file in range(FILES):
            numbers = range(file * ROWS_OF_FILE, (file + 1) * ROWS_OF_FILE)
            self.write(f"in/{file}.csv", "n,text\n" + "".join(f"{n},{n:x<20}\n" for n in numbers))
        self.write("out/t/part-00000.csv", OLD["t/part-00000.csv"])
        self.gates = self.folder / "gates"
        self.gates.mkdir()
        self.pool = self.enterContext(ThreadPoolExecutor())
        self.addCleanup(self.open_all_gates)

    def gate(self, name):
        return f"WHERE n % {GATE_DISTANCE} > 0 OR GATE('{self.gates}/{name}-' || n)"

    def scan_into(self, name):
        return (
            f"CREATE numbers csv FROM '{self.folder}/in';",
            f"SELECT n, RANDOM 1000 AS a FROM numbers INTO {name} {self.gate('scan')};",
        )

    def write_script_of_two_shuffles(self):
        self.write_script(
            NUMBERED,
            *self.scan_into("drawn"),
            "ALTER drawn KEY a PARTITION 5;",
            "ALTER drawn TRANSFORM numbered();",
            f"SELECT n, place * 100 + RANDOM 100 AS a, RANDOM 1000 AS b FROM drawn INTO again {self.gate('shuffle')};",
            "ALTER again KEY b PARTITION 7;",
            "ALTER again TRANSFORM numbered();",
            f"SELECT n, a, place FROM again INTO t {self.gate('write')};",
            "COPY t csv INTO $out;",
        )

    def arguments(self, out):
        script = ["run", f"{self.folder}/job.tdl", "-D", f"out={self.folder}/{out}"]
        script += ["--report", f"{self.folder}/{out}.json"]
        return [*script, "--seed", "7", "--batch-rows", "500", "--plugin", str(self.plugin)]

    def start(self, *gates, context=None):
        for name, row in gates:
            (self.gates / f"{name}-{row}").touch()
        self.running = self.pool.submit((context or self.context).run, self.arguments("out"))

    def held_at(self, name, row):
        """The id of the executor whose task waits there."""
        pattern = f"{name}-{row}.*"
        wait_until(lambda: any(self.gates.glob(pattern)) or self.running.done(), f"a task comes to {pattern}")
        if self.running.done():
            self.fail(f"no task came to {pattern}: {self.running.result()}")
        return int(next(self.gates.glob(pattern)).suffix[1:])

    def row_of_the_last_part(self):
        self.galley(*self.arguments("local"))
        numbers = (int(line.split(",")[0]) for line in self.contents("local")["t/part-00006.csv"].splitlines()[1:])
        return next(n for n in numbers if n % GATE_DISTANCE == 0)

    def held_in_a_write(self, row):
        """The task of the last part has the one before it too, and has written that by now."""
        executor = self.held_at("write", row)
        self.assertTrue(any(self.folder.glob("out/.galley-staging-*/attempts-*/*/*part-00005.csv")))
        return executor

    def open_all_gates(self):
        # In one step, as a task may be taking one.
        self.gates.rename(tempfile.mkdtemp(dir=self.folder))
        self.gates.mkdir()

    def scan_on_both_executors(self):
        """Gives the executors of the first row and the last, whose gates now hold a task that scans them again.

        An executor has one core, so while it holds the first row, the other runs all further tasks of the scan.
        """
        scanners = {row: self.held_at("scan", row) for row in (FIRST, LAST)}
        for row, executor in scanners.items():
            (self.gates / f"scan-{row}.{executor}").rename(self.gates / f"scan-{row}")
        return scanners

    def kill(self, executor):
        self.assertIn(executor, children_of(self.context.driver.pid))
        os.kill(executor, signal.SIGKILL)
        wait_until(lambda: has_ended(executor), "the executor has ended")

    def assert_ends_as_a_local_run(self):
        self.open_all_gates()
        done = self.running.result()
        local = self.galley(*self.arguments("local"))
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, local.stdout, local.stderr))
        found, expected = self.contents("out"), self.contents("local")
        self.assertEqual(sorted(found), sorted(expected))
        self.assertEqual([name for name in expected if found[name] != expected[name]], [])
        rows = sum(text.count("\n") - 1 for name, text in found.items() if name.startswith("t/"))
        self.assertEqual(rows, FILES * ROWS_OF_FILE)
        counted, locally = (json.loads((self.folder / f"{out}.json").read_text())["rows"] for out in ("out", "local"))
        self.assertEqual(counted, locally)

    def endings(self):
        """For each stage of this test, in order, why each attempt at one of its tasks ended."""
        # Events are written in order, so all are there once those of a later job are.
        later = f"SELECT count(*) FROM range(9) WHERE '{self.id()}' > CAST(id AS STRING)"
        self.context.run(["sql", "-c", later, "--plugin", str(self.plugin)])
        wait_until(lambda: self.id() in json.dumps(events_in(self.log)["JobStart"]), "the log has all events")
        events = events_in(self.log)
        own = [job for job in events["JobStart"] if self.folder.name in job["Properties"]["spark.job.description"]]
        return [
            [task["Task End Reason"]["Reason"] for task in events["TaskEnd"] if task["Stage ID"] == stage]
            for stage in sorted({stage for job in own for stage in job["Stage IDs"]})
        ]

    def test_an_executor_is_killed_in_a_scan(self):
        self.write_script_of_two_shuffles()
        self.start(("scan", FIRST), ("scan", LAST))
        self.held_at("scan", FIRST)
        self.kill(self.held_at("scan", LAST))
        self.assert_ends_as_a_local_run()
        scan, *_ = self.endings()
        self.assertIn("ExecutorLostFailure", scan)
        self.assertIn("Resubmitted", scan)

    def test_an_executor_is_killed_in_a_shuffle(self):
        self.write_script_of_two_shuffles()
        self.start(("scan", FIRST), ("scan", LAST), ("shuffle", LAST))
        rows = {executor: row for row, executor in self.scan_on_both_executors().items()}
        victim = self.held_at("shuffle", LAST)
        self.kill(victim)
        self.held_at("scan", rows[victim])
        self.assert_ends_as_a_local_run()
        _, shuffle, *_ = self.endings()
        self.assertIn("ExecutorLostFailure", shuffle)
        self.assertIn("FetchFailed", shuffle)

    def test_an_executor_is_killed_in_a_write(self):
        self.write_script_of_two_shuffles()
        row = self.row_of_the_last_part()
        self.start(("scan", FIRST), ("scan", LAST), ("write", row))
        self.scan_on_both_executors()
        self.kill(self.held_in_a_write(row))
        self.assert_ends_as_a_local_run()
        *_, write = self.endings()
        self.assertIn("ExecutorLostFailure", write)

    def test_a_persisted_data_set_is_lost(self):
        self.write_script(
            *self.scan_into("kept"),
            "COPY kept csv INTO $out;",
            f"SELECT n, a FROM kept INTO t {self.gate('write')};",
            "COPY t csv INTO $out;",
        )
        self.start(("scan", FIRST), ("scan", LAST), ("write", FIRST))
        self.scan_on_both_executors()
        # The second use computes the data set again, and persists it.
        keeper = self.scan_on_both_executors()[FIRST]
        # As a rule the task that needs the first row runs where that is kept.
        for victim in dict.fromkeys([keeper, self.held_at("write", FIRST)]):
            self.kill(victim)
        self.held_at("scan", FIRST)
        self.assert_ends_as_a_local_run()
        self.assertIn("ExecutorLostFailure", self.endings()[-2])

    def test_killing_the_driver_leaves_the_previous_output_whole(self):
        self.write_script_of_two_shuffles()
        row = self.row_of_the_last_part()
        with SharedContext(LOCAL_CLUSTER, SETTINGS) as doomed:
            self.start(("write", row), context=doomed)
            self.held_in_a_write(row)
            executors = children_of(doomed.driver.pid)
            doomed.driver.kill()
            self.assertIsInstance(self.running.exception(), RuntimeError)
            self.open_all_gates()
            wait_until(lambda: all(map(has_ended, executors)), "the executors have ended")
        shown = {name: text for name, text in self.contents("out").items() if not name.startswith(".")}
        self.assertEqual(shown, OLD)
        self.assertTrue(any(self.folder.glob("out/.galley-staging-*")))
        self.start()
        self.assert_ends_as_a_local_run()
