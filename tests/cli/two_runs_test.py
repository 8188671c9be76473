"""Two runs that write one path never mix their parts, and a run clears up only after the dead."""

import itertools
import os
import signal
import subprocess
import threading
import unittest

import servers
from command import TIMEOUT, CommandTest, command_line, environment
from injection import IS_FULL, InjectionTest
from postgres_support import PostgresTest, wait_for_sleep
from s3_case import S3Test


def start(test, *arguments, **options):
    options = {"env": environment(), "stderr": subprocess.PIPE, "text": True, **options}
    process = test.enterContext(subprocess.Popen(command_line(*arguments), cwd=test.folder, **options))
    test.addCleanup(process.kill)
    return process


def finish(test, process):
    messages = process.communicate(timeout=TIMEOUT)[1]
    test.assertEqual(process.returncode, 0, messages)


def copy_of(run, path):
    """Each run has a partition that the others have too, and one of its own."""
    return f"COPY (SELECT {run} AS run, explode(array(0, {run})) AS k) TO '{path}' (format csv, partition_by (k))"


def parts_of(run):
    return {f"k={k}/part-00000.csv": f"run\n{run}\n" for k in (0, run)}


class LocalTest(InjectionTest):
    def race(self, **variables):
        runs = range(1, 5)
        options = {"env": environment() | variables, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        processes = [start(self, "sql", "-c", ";".join([copy_of(run, "out")] * 10), **options) for run in runs]
        for process in processes:
            answer, messages = process.communicate("none -1 0\n", TIMEOUT)
            self.assertEqual((answer.split()[0], messages), ("0", ""))
        self.assertIn(self.contents("out"), [parts_of(run) for run in runs])
        self.assertEqual(os.listdir(self.folder), ["out"])

    def test_racing_runs(self):
        self.race(LD_PRELOAD=str(self.library))

    def test_racing_runs_where_folders_cannot_be_swapped(self):
        self.race(LD_PRELOAD=str(self.library), GALLEY_FAULTS_NO_SWAP="1")


class LeftoversTest(CommandTest):
    def areas(self):
        return sorted(path.name for path in self.folder.glob("out/.galley-staging-*"))

    def stopped_while_writing(self, path):
        before = len(self.areas())
        endless = f"COPY (SELECT max(id % 7) FROM range(1000000000000)) TO '{path}' (format csv)"
        process = start(self, "sql", "--threads", "1", "-c", endless)
        servers.wait_until(lambda: len(list(self.folder.glob("out/.galley-*/new-*"))) > before, "a run writes")
        # With the folder's lock still held, a stopped run would hold up the next.
        self.galley("sql", "-c", f"COPY (SELECT 1 AS a) TO '{path}' (format csv)")
        process.send_signal(signal.SIGSTOP)
        return process

    def test_those_of_killed_runs_go_whatever_they_wrote_and_those_of_living_runs_stay(self):
        self.stopped_while_writing("out/today")
        alive = self.areas()
        killed = self.stopped_while_writing("out/yesterday")
        killed.kill()
        killed.wait()
        self.assertEqual(len(self.areas()), 2)
        self.galley("sql", "-c", copy_of(1, "out/today"))
        self.assertEqual(self.areas(), alive)

    def test_those_from_another_machine_stay_until_their_path_is_written(self):
        killed = self.stopped_while_writing("out/theirs")
        killed.kill()
        killed.wait()
        self.write(f"out/{self.areas()[0]}/writer", "another machine")
        self.galley("sql", "-c", copy_of(1, "out/ours"))
        self.assertEqual(len(self.areas()), 1)
        self.galley("sql", "-c", copy_of(1, "out/theirs"))
        self.assertEqual(self.areas(), [])

    def test_a_journal_that_came_with_an_input_reaches_nothing_outside_it(self):
        self.write("in/a.txt", "a\n")
        self.write("mine/kept", "kept")
        (self.folder / "in/link").symlink_to("../mine")
        for entry in ("+/../mine/kept", "+/link/kept"):
            self.write("in/.galley-undo/journal", entry + "\0")
            done = self.run_script("CREATE t hadoopText() FROM 'in';", status=1)
            self.assertIn("which is not in that folder", done.stderr)
            self.assertEqual(self.contents("mine"), {"kept": "kept"})

    def test_a_missing_folder_for_spilling_is_named(self):
        env = environment() | {"TMPDIR": str(self.folder / "absent")}
        process = start(self, "sql", "--spill", "always", "-c", "SELECT id FROM range(9) ORDER BY -id", env=env)
        self.assertIn(f"cannot create a temporary file in {self.folder}/absent", process.communicate()[1])


class ObjectStoreTest(S3Test):
    def stopped_while_publishing(self):
        """The first run has published one of its two parts. Gives it, and the event that lets it go on."""
        reached, goes_on, count = threading.Event(), threading.Event(), itertools.count()

        def rule(request):
            if request.method == "POST" and ".csv?uploadId" in request.target and next(count) == 1:
                reached.set()
                goes_on.wait(TIMEOUT)
                return None if first.poll() is None else 500
            return None

        self.watched = self.proxy(rule)
        self.addCleanup(goes_on.set)
        first = start(self, "sql", "-c", copy_of(1, f"{self.root}/out"))
        self.assertTrue(reached.wait(TIMEOUT))
        return first, goes_on

    def waiting_run(self):
        def withdrawals():
            return [r for r in self.watched.requests if r.method == "DELETE" and ".galley-claims/" in r.target]

        second = start(self, "sql", "-c", copy_of(2, f"{self.root}/out"))
        servers.wait_until(withdrawals, "the second run has met the first")
        return second

    def test_the_second_run_waits_for_the_first(self):
        first, goes_on = self.stopped_while_publishing()
        second = self.waiting_run()
        self.assertNotIn("run\n2\n", [self.bucket.get(key).decode() for key in self.bucket.keys("out/k=")])
        goes_on.set()
        finish(self, first)
        finish(self, second)
        self.assertEqual(self.bucket.contents("out/"), parts_of(2))

    def test_the_wait_can_be_interrupted(self):
        first, goes_on = self.stopped_while_publishing()
        second = self.waiting_run()
        second.terminate()
        self.assertEqual(second.wait(TIMEOUT), -signal.SIGTERM)
        goes_on.set()
        finish(self, first)
        self.assertEqual(self.bucket.contents("out/"), parts_of(1))
        self.assertEqual(self.bucket.unfinished_uploads(), [])

    def test_racing_runs(self):
        runs = range(1, 4)
        for process in [start(self, "sql", "-c", ";".join([copy_of(run, f"{self.root}/out")] * 2)) for run in runs]:
            finish(self, process)
        self.assertIn(self.bucket.contents("out/"), [parts_of(run) for run in runs])

    @unittest.skipUnless(IS_FULL, "it waits for half a minute")
    def test_the_claim_of_a_killed_run_lapses(self):
        self.put({"out/.galley-claims/0123456789abcdef": "", "out/k=1/part-00000.csv": "run\n1\n"})
        self.sql(copy_of(2, f"{self.root}/out"))
        self.assertEqual(self.bucket.contents("out/"), parts_of(2))


class TableTest(PostgresTest):
    def test_the_second_overwrite_waits_for_the_first(self):
        self.server.sql(
            f"""CREATE FUNCTION {self.table}_slow(run int) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN
                  WHILE run = 1 AND NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted) LOOP
                    PERFORM pg_sleep(0.01);
                  END LOOP;
                  RETURN true;
                END $$;
                CREATE TABLE {self.table} (run int CHECK ({self.table}_slow(run)))"""
        )
        first = self.start_sql(self.copy("SELECT 1 AS run", mode="overwrite"))
        wait_for_sleep(self.server)
        second = self.start_sql(self.copy("SELECT 2 AS run", mode="overwrite"))
        finish(self, first)
        finish(self, second)
        self.assertEqual(self.server.sql(f"SELECT run FROM {self.table}"), ["2"])
