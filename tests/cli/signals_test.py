"""A signal ends a run in any phase. Each run here would go on for hours or for ever, so no test needs a clock."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from command import CSV, TIMEOUT, CommandTest, command_line, environment

OLD = {"t/part-00000": "old\n"}
WRITE = "COPY t hadoopText() INTO 'out';"
ENDLESS = (
    "CREATE TRANSFORM numbers FROM ANY INTO Columnar VALUE (n) BEGIN"
    " LOOP $i IN RANGE[1, 1000] BEGIN YIELD $i, COLUMNAR_MAKE(['n'], ARR_MAKE(RANDOM 1000000000)); END; END;"
    " ALTER dual TRANSFORM numbers() INTO endless;"
)


def open_files(process):
    names = []
    for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
        try:
            names.append(os.readlink(descriptor))
        except FileNotFoundError:
            continue
    return names


def processor_ticks(process):
    return int(Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11])


class SignalTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("out/t/part-00000", "old\n")
        (self.folder / "spill").mkdir()

    @contextmanager
    def stopped(self, *arguments, numbers=(signal.SIGTERM,)):
        """Sends the signals when the block ends. Nobody writes to its standard input, or reads its standard output."""
        self.write("report.json", '{"outcome": "success", "peak_memory_bytes": 1}')
        with subprocess.Popen(
            command_line(*arguments, "--report", "report.json"),
            cwd=self.folder,
            env={**environment(), "TMPDIR": str(self.folder / "spill")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as self.process:
            try:
                self.wait_until(self.catches_signals)
                self.assertFalse((self.folder / "report.json").exists())
                yield
                for number in numbers:
                    self.process.send_signal(number)
                self.assertEqual(self.process.wait(TIMEOUT), -numbers[0])
                self.assertIn("error: ", self.process.stderr.read())
            finally:
                self.process.kill()
        report = json.loads((self.folder / "report.json").read_text())
        self.assertEqual([report["outcome"], report["exit_code"]], ["interrupted", 128 + numbers[0]])
        self.assertEqual(report["outputs"], [])
        self.assertEqual(self.contents("out"), OLD)
        self.assertEqual(self.contents("spill"), {})

    def catches_signals(self):
        caught = Path(f"/proc/{self.process.pid}/status").read_text().partition("SigCgt:")[2].split()[0]
        return int(caught, 16) >> (signal.SIGTERM - 1) & 1

    def wait_until(self, has_happened):
        deadline = time.monotonic() + TIMEOUT
        while not has_happened():
            if self.process.poll() is not None:
                self.fail(self.process.stderr.read())
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def wait_for_staging(self):
        self.wait_until(lambda: len(os.listdir(self.folder / "out")) > 1)

    def wait_for_work(self):
        start = processor_ticks(self.process)
        self.wait_until(lambda: processor_ticks(self.process) > start + 10)

    def test_a_sort_that_spills(self):
        self.write_script(ENDLESS, "CREATE t AS SELECT * FROM endless ORDER BY n;", WRITE)
        for flags in ([], ["--workers", "3"]):
            with self.stopped("run", "job.tdl", "--spill", "always", *flags):
                self.wait_until(lambda: any("/spill/" in name for name in open_files(self.process)))

    def test_loops_of_the_script(self):
        loop = "LOOP $i IN RANGE[1, 100000] BEGIN"
        self.write_script("OPTIONS @loop_iteration_limit = 100000;", loop, loop, loop, "END; END; END;")
        with self.stopped("run", "job.tdl", numbers=[signal.SIGINT]):
            self.wait_for_work()

    def write_slow_searches(self):
        """One batch of them takes minutes, and nothing looks for a signal within it."""
        self.write("in.csv", "a\n" + ("a" * 3000 + "b!\n") * 80)
        tests = " OR ".join(f"(a LIKE '(a*)a*b\\1x?{n}?')" for n in range(500))
        self.write_script(f"CREATE s {CSV} FROM 'in.csv';", f"SELECT * FROM s INTO t WHERE {tests};", WRITE)

    def test_a_regular_expression(self):
        self.write_slow_searches()
        with self.stopped("run", "job.tdl"):
            self.wait_for_staging()
            self.wait_for_work()

    def test_a_signal_that_comes_twice_still_lets_it_clear_up(self):
        self.write_slow_searches()
        with self.stopped("run", "job.tdl", numbers=[signal.SIGINT, signal.SIGINT]):
            self.wait_for_staging()
            self.wait_for_work()
            self.process.send_signal(signal.SIGINT)
            time.sleep(0.02)

    def test_waiting_for_statements(self):
        with self.stopped("sql"):
            pass

    def test_waiting_for_a_pipe_to_be_opened(self):
        os.mkfifo(self.folder / "job.fifo")
        with self.stopped("dist", "-c", "job.fifo"):
            pass

    def test_waiting_for_a_reader_of_the_results(self):
        with self.stopped("sql", "--format", "csv", "-c", "SELECT explode(sequence(1, 1000000))"):
            self.process.stdout.readline()

    def test_waiting_for_a_server(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            server.settimeout(TIMEOUT)
            url = f"postgresql://user@127.0.0.1:{server.getsockname()[1]}/db"
            view = f"CREATE VIEW t USING postgres OPTIONS (urls '{url}', table 't'); SELECT * FROM t"
            with self.stopped("sql", "-c", view):
                self.enterContext(server.accept()[0])
