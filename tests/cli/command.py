"""Runs the program as a user would, in a folder of its own."""

import io
import os
import subprocess
import tempfile
import unittest
from functools import partial
from pathlib import Path

import forks

PROJECT = Path(__file__).resolve().parents[2]

# Only ends a run that hangs.
TIMEOUT = 120

CSV = "textColumnar(@delimiter=',', @schema_from_file=TRUE)"
PEOPLE = "id,name,age\n1,Ann,30\n2,Bob,old\n3,Cy,50\n"
CITIES = "id,city\n3,Oslo\n1,Rome\n2,Lima\n"


def command_line(*arguments):
    return [os.path.abspath(os.environ["GALLEY"]), *arguments]


def is_sanitized(kind=""):
    return f"sanitize-{kind}" in os.environ["GALLEY"]


def watched_by_the_allocator(test):
    return unittest.skipIf(is_sanitized(), "a sanitizer takes the place of Galley's allocator")(test)


def environment():
    return {**os.environ, "AWS_EC2_METADATA_DISABLED": "true"}


class CommandTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def write_script(self, *statements):
        """Saves job.tdl, with one statement on each line."""
        self.write("job.tdl", "".join(f"{statement}\n" for statement in statements))

    def contents(self, name):
        """All that is below a folder, hidden or not: a file with its text, and an empty folder with None."""
        root = self.folder / name
        return {
            str(path.relative_to(root)): path.read_bytes().decode(errors="replace") if path.is_file() else None
            for path in root.rglob("*")
            if path.is_file() or not any(path.iterdir())
        }

    def galley(self, *arguments, status=0, cwd=None, **options):
        run = partial(subprocess.run, stdin=subprocess.DEVNULL, capture_output=True) if options else forks.run
        done = run(command_line(*arguments), cwd=cwd or self.folder, env=environment(), timeout=TIMEOUT, **options)
        done.stdout, done.stderr = (io.TextIOWrapper(io.BytesIO(s), "utf-8").read() for s in (done.stdout, done.stderr))
        if status is not None:
            self.assertEqual(done.returncode, status, done.stderr)
        return done

    def run_script(self, *statements, status=0, **options):
        self.write_script(*statements)
        return self.galley("run", "job.tdl", status=status, **options)
