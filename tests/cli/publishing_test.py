"""A reader finds all of the old output or all of the new, however a run ends."""

import resource
import signal
import subprocess
import threading

from command import CSV, TIMEOUT, CommandTest, command_line, environment

OLD = {"t/part-00000": "old 0\n", "t/part-00001": "old 1\n", "t/notes.txt": "mine\n"}
NEW = {"t/part-00000": "new\n", "t/notes.txt": "mine\n"}
READ_NEW = "CREATE t hadoopText() FROM 'new.txt';"
WRITE = "COPY t hadoopText() INTO 'out';"


class EarlierOutputTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("new.txt", "new\n")
        for name, text in OLD.items():
            self.write(f"out/{name}", text)

    def stop_during_copy(self, number, hangup=signal.SIG_DFL):
        """Sends the signal once a COPY has staged one data set and is busy with another, which would take hours."""
        # The surplus field brings a warning, which tells us that the second data set is under way.
        self.write("small.csv", "a\n1,surplus\n" + "1\n" * 200_000)
        self.write("large.csv", "b\n" + "2\n" * 1_000_000)
        self.write_script(
            READ_NEW,
            f"CREATE small {CSV} FROM 'small.csv'; ALTER small KEY 0;",
            f"CREATE large {CSV} FROM 'large.csv'; ALTER large KEY 0;",
            "SELECT small.a AS a, large.b AS b FROM JOIN large, small INTO pairs;",
            "SELECT * FROM pairs INTO endless WHERE a = b;",
            "COPY t, endless hadoopText() INTO 'out';",
        )
        command = command_line("run", "job.tdl")
        self.addCleanup(signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, hangup))
        with subprocess.Popen(command, cwd=self.folder, env=environment(), stderr=subprocess.PIPE, text=True) as run:
            watchdog = threading.Timer(TIMEOUT, run.kill)
            watchdog.start()
            try:
                self.assertIn("more fields than the header", run.stderr.readline())
                self.assertIn("new\n", self.contents("out").values())
                if hangup == signal.SIG_IGN:
                    run.send_signal(signal.SIGHUP)
                run.send_signal(number)
                report = run.stderr.read()
                self.assertEqual(run.wait(), -number, report)
                return report
            finally:
                watchdog.cancel()
                run.kill()

    def test_success_replaces_all_parts_and_keeps_other_files(self):
        self.run_script(READ_NEW, WRITE)
        self.assertEqual(self.contents("out"), NEW)

    def test_failure_in_one_data_set_publishes_none(self):
        self.write("bad.txt", b"\xff\n")
        self.run_script(
            READ_NEW, "CREATE u hadoopText() FROM 'bad.txt';", "COPY t, u hadoopText() INTO 'out';", status=1
        )
        self.assertEqual(self.contents("out"), OLD)

    def test_failed_write(self):
        self.write("many.csv", "n\n" + "".join(f"{n}\n" for n in range(10_000)))
        for adapter in ("hadoopText", "columnarParquet"):
            done = self.run_script(
                f"CREATE t {CSV} FROM 'many.csv';",
                f"COPY t {adapter}() INTO 'out';",
                status=1,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
            )
            self.assertRegex(done.stderr, r"cannot write .*/out/.*: File too large")
            self.assertEqual(self.contents("out"), OLD)

    def test_interruption_leaves_nothing_behind(self):
        self.assertIn("error: interrupted", self.stop_during_copy(signal.SIGINT))
        self.assertEqual(self.contents("out"), OLD)

    def test_termination_leaves_nothing_behind(self):
        self.assertIn("error: interrupted", self.stop_during_copy(signal.SIGTERM))
        self.assertEqual(self.contents("out"), OLD)

    def test_hangup_leaves_nothing_behind(self):
        self.assertIn("error: interrupted", self.stop_during_copy(signal.SIGHUP))
        self.assertEqual(self.contents("out"), OLD)

    def test_hangup_stays_ignored_under_nohup(self):
        self.assertIn("error: interrupted", self.stop_during_copy(signal.SIGTERM, hangup=signal.SIG_IGN))

    def test_readers_see_only_the_old_parts_after_a_kill(self):
        self.stop_during_copy(signal.SIGKILL)
        self.assertEqual({name: text for name, text in self.contents("out").items() if name[0] != "."}, OLD)
        self.run_script("CREATE t hadoopText() FROM 'out';", "COPY t hadoopText() INTO 'seen';")
        self.assertEqual(self.contents("seen"), {"t/part-00000": "mine\nold 0\nold 1\n"})

    def test_next_run_clears_up_after_a_kill(self):
        self.stop_during_copy(signal.SIGKILL)
        self.run_script(READ_NEW, "SELECT * FROM t INTO endless;", "COPY t, endless hadoopText() INTO 'out';")
        self.assertEqual(self.contents("out"), {**NEW, "endless/part-00000": "new\n"})

    def test_parquet_is_replaced_only_on_request(self):
        self.write("out/t/part-00007.parquet", "old")
        read = "CREATE t textColumnar() VALUE (word) FROM 'new.txt';"
        self.assertIn("exists", self.run_script(read, "COPY t columnarParquet() INTO 'out';", status=1).stderr)
        self.assertEqual(self.contents("out"), {**OLD, "t/part-00007.parquet": "old"})
        self.run_script(read, "COPY t columnarParquet(@overwrite=TRUE) INTO 'out';")
        self.assertEqual(set(self.contents("out")), {*OLD, "t/part-00000.parquet"})


class OwnSourceTest(CommandTest):
    def test_text_is_read_as_it_was_before_it_was_replaced(self):
        self.write("data/t/part-00000", "a\n")
        self.write("data/t/part-00001", "b\n")
        self.run_script(
            "CREATE t textColumnar() VALUE (word) FROM 'data/t';",
            "SELECT * FROM t INTO before;",
            "ALTER t VALUE (word, word);",
            "COPY t hadoopText() INTO 'data';",
            "COPY t, before hadoopText() INTO 'again';",
        )
        self.assertEqual(self.contents("data"), {"t/part-00000": "a\ta\nb\tb\n"})
        self.assertEqual(self.contents("again"), {"t/part-00000": "a\ta\nb\tb\n", "before/part-00000": "a\nb\n"})

    def test_parquet_is_read_as_it_was_before_it_was_replaced(self):
        self.write("t.csv", "a,b\n1,2\n")
        self.run_script(f"CREATE t {CSV} FROM 't.csv';", "COPY t columnarParquet() INTO 'data';")
        self.run_script(
            "CREATE t parquetColumnar() FROM 'data/t';",
            "COPY t columnarParquet(@overwrite=TRUE) VALUE (b) INTO 'data';",
            "CREATE after parquetColumnar() FROM 'data/t';",
            "COPY t, after hadoopText() INTO 'again';",
        )
        self.assertEqual(self.contents("again"), {"t/part-00000": "1\t2\n", "after/part-00000": "2\n"})
