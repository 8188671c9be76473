"""A store that stumbles, dies or changes gives the right result or an error, and keeps nothing of a failed write."""

import itertools
import signal
import subprocess
import threading

import servers
from buckets import CUT
from command import TIMEOUT, command_line, environment
from s3_case import S3Test

# Three pieces to read, and two parts to upload.
LINES = 200_000
BIG = "".join(f"{i:099}\n" for i in range(LINES))


def once(condition, action):
    """A rule that acts on the first request that meets the condition."""
    count = itertools.count()
    return lambda request: action() if condition(request) and next(count) == 0 else None


def is_later_read(request):
    return request.range and not request.range.startswith("bytes=0-")


def is_last_part(request):
    return "partNumber=2" in request.target


class FaultsTest(S3Test):
    def start_reading(self):
        self.put({"big": BIG})
        self.write_script(f"CREATE t hadoopText FROM '{self.root}/big';", "COPY t hadoopText INTO 'out';")

    def start_writing(self):
        self.put({"out/t/part-00000": "old"})
        self.write("big", BIG)
        self.write("small", "a\n")
        self.write_script(
            "CREATE s hadoopText FROM 'small';",
            "CREATE t hadoopText FROM 'big';",
            f"COPY s, t hadoopText INTO '{self.root}/out';",
        )

    def assert_unchanged(self):
        self.assertEqual(self.bucket.contents(), {"out/t/part-00000": "old"})
        self.assertEqual(self.bucket.unfinished_uploads(), [])

    def interrupt_at(self, condition):
        """The request that meets the condition gets no answer until the run has ended."""
        reached, ended = threading.Event(), threading.Event()
        self.proxy(once(condition, lambda: reached.set() or (ended.wait(TIMEOUT) and 500)))
        with subprocess.Popen(
            command_line("run", "job.tdl"), cwd=self.folder, env=environment(), stderr=subprocess.PIPE, text=True
        ) as process:
            self.assertTrue(reached.wait(TIMEOUT))
            unfinished = self.bucket.unfinished_uploads()
            process.send_signal(signal.SIGINT)
            self.assertIn("interrupted", process.communicate(timeout=TIMEOUT)[1])
        ended.set()
        self.assertEqual(process.returncode, -signal.SIGINT)
        return unfinished

    def test_every_request_may_fail_at_first(self):
        self.put({"big": BIG, "out/t/part-00001": "stale"})
        attempts = {}

        def stumble(request):
            attempt = next(attempts.setdefault(request, itertools.count()))
            return 503 if attempt == 0 else CUT if attempt == 1 and request.method == "GET" else None

        self.proxy(stumble)
        self.run_script(
            f"CREATE t s3directText FROM '{self.direct}/big';", f"COPY t hadoopText INTO '{self.root}/out';"
        )
        self.assertTrue(self.bucket.contents("out/") == {"t/part-00000": BIG})
        self.assertEqual(self.bucket.unfinished_uploads(), [])

    def test_an_object_that_changes_while_it_is_read(self):
        for other in [BIG.replace("0", "1"), BIG[:-1000], BIG + "more\n"]:
            self.start_reading()
            self.proxy(once(is_later_read, lambda other=other: self.bucket.put("big", other)))
            self.assertIn(f"{self.root}/big: it has changed", self.galley("run", "job.tdl", status=1).stderr)
            self.assertFalse((self.folder / "out").exists())

    def test_a_small_object_that_changes_after_it_was_listed(self):
        for other in ["a\n", "a\nb\nc\n"]:
            self.put({"small": "a\nb\n"})
            self.proxy(once(lambda request: request.range, lambda other=other: self.bucket.put("small", other)))
            script = [f"CREATE t hadoopText FROM '{self.root}/small';", "COPY t hadoopText INTO 'out';"]
            self.assertIn("it has changed", self.run_script(*script, status=1).stderr)

    def test_a_server_that_dies(self):
        self.use(servers.S3())
        self.addCleanup(self.server.remove)
        self.start_reading()
        proxy = self.proxy(once(is_later_read, self.server.kill))
        self.assertIn(
            f"cannot read {self.root}/big at {proxy.endpoint}", self.galley("run", "job.tdl", status=1).stderr
        )
        self.assertFalse((self.folder / "out").exists())

        self.server.start()
        self.start_writing()
        proxy = self.proxy(once(is_last_part, self.server.kill))
        error = self.galley("run", "job.tdl", status=1).stderr
        self.assertRegex(error, f"error: cannot write {self.root}/out/./part-00000 at {proxy.endpoint}")
        self.assertIn(f"unfinished uploads may be left under {self.root}/out/t", error)
        self.server.start()
        self.assertEqual(self.bucket.contents("out/"), {"t/part-00000": "old"})

    def test_a_refused_part_leaves_nothing(self):
        self.start_writing()
        self.proxy(lambda request: 403 if is_last_part(request) else None)
        self.assertIn(f"cannot write {self.root}/out/t/part-00000", self.galley("run", "job.tdl", status=1).stderr)
        self.assert_unchanged()

    def test_a_refused_commit_says_what_was_published(self):
        self.start_writing()
        self.proxy(
            lambda request: 403 if request.method == "POST" and "t/part-00000?uploadId" in request.target else None
        )
        error = self.galley("run", "job.tdl", status=1).stderr
        self.assertIn(f"0 of the 1 new files of {self.root}/out/t", error)
        self.assertIn(f"{self.root}/out/s is published", error)
        self.assertEqual(self.bucket.contents("out/"), {"s/part-00000": "a\n", "t/part-00000": "old"})
        self.assertEqual(self.bucket.unfinished_uploads(), [])

    def test_a_bad_row_leaves_nothing(self):
        self.put({"out/t/part-00000": "old"})
        self.write("big", BIG.encode() * 2 + b"\xff\n")
        proxy = self.proxy()
        self.run_script("CREATE t hadoopText FROM 'big';", f"COPY t hadoopText INTO '{self.root}/out';", status=1)
        self.assertIn("DELETE", [request.method for request in proxy.requests])
        self.assert_unchanged()

    def test_an_interrupted_write_leaves_nothing(self):
        self.start_writing()
        self.assertIn("out/t/part-00000", self.interrupt_at(is_last_part))
        self.assert_unchanged()

    def test_a_wait_for_a_listing_or_a_read_can_be_interrupted(self):
        self.start_reading()
        for condition in [lambda request: True, is_later_read]:
            self.interrupt_at(condition)
            self.assertFalse((self.folder / "out").exists())
