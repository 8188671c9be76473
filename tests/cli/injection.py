"""Runs one job many times, each with a fault that faults/inject.c puts in, and checks what the run has left."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from command import CommandTest, command_line, environment, is_sanitized

IS_FULL = bool(os.environ.get("GALLEY_FULL"))


class Job(NamedTuple):
    # Its name says whether it is TDL or SQL.
    script: str
    text: str
    # Each is a file or a folder.
    outputs: list[str]
    # The inputs and the old outputs.
    files: dict[str, str]
    flags: tuple[str, ...] = ("--threads", "1")
    can_swap: bool = True


class Run(NamedTuple):
    status: int
    # Of the calls that the fault could have hit.
    count: int
    failed_call: str
    messages: str


def tree(folder):
    """All that is below a folder: a file with its bytes, and a folder with None."""
    found = {}
    for parent, folders, files in os.walk(folder):
        start = parent[len(str(folder)) + 1 :]
        found |= {os.path.join(start, name): None for name in folders}
        found |= {os.path.join(start, name): Path(parent, name).read_bytes() for name in files}
    return found


def seen_in(found, output):
    """The files that a reader of the output finds."""
    return {
        name: content
        for name, content in found.items()
        if content is not None and f"{name}/".startswith(f"{output}/") and "/." not in name
    }


class InjectionTest(CommandTest):
    def setUp(self):
        self.library = Path(command_line()[0]).with_name("libgalley_faults.so")
        if is_sanitized():
            self.skipTest("a sanitizer takes the same calls")
        # In memory, as thousands of runs would spend their time in the disk's journal.
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/dev/shm"))).resolve()

    def begin(self, job, **variables):
        """Sets `old` and `new` to all that is in the folder before the job and after it."""
        self.job = job
        self.messages = self.enterContext(tempfile.TemporaryFile("w+b", buffering=0))
        variables |= {"LD_PRELOAD": str(self.library), "TMPDIR": str(self.folder / "tmp")}
        # Arrow's own allocator cannot be reached from outside.
        variables["ARROW_DEFAULT_MEMORY_POOL"] = "system"
        if not job.can_swap:
            variables["GALLEY_FAULTS_NO_SWAP"] = "1"
        self.reset()
        self.old = tree(self.folder)
        self.server = self.enterContext(
            subprocess.Popen(
                command_line("sql" if job.script.endswith(".sql") else "run", job.script, *job.flags),
                cwd=self.folder,
                env=environment() | variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self.messages,
                text=True,
                bufsize=1,
            )
        )
        self.run_well()
        self.new = tree(self.folder)
        for output in job.outputs:
            self.assertNotEqual(seen_in(self.old, output), seen_in(self.new, output))
        self.assertEqual([name for name in self.new if "/." in f"/{name}" or name.startswith("tmp/")], [])
        self.reset()

    def reset(self):
        for entry in self.folder.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        (self.folder / "tmp").mkdir()
        for name, content in {self.job.script: self.job.text, **self.job.files}.items():
            self.write(name, content)

    def run_with(self, fault, number=-1, onward=False):
        self.messages.seek(0)
        self.messages.truncate()
        self.server.stdin.write(f"{fault} {number} {onward:d}\n")
        status, count, call = self.server.stdout.readline().split()
        self.messages.seek(0)
        return Run(os.waitstatus_to_exitcode(int(status)), int(count), call, self.messages.read().decode())

    def run_well(self, fault="none", place=""):
        run = self.run_with(fault)
        self.assertEqual(run.status, 0, f"{place}\n{run.messages}")
        return run

    def count(self, fault):
        count = self.run_well(fault, "counting").count
        self.reset()
        self.assertGreater(count, 0)
        return count

    def check(self, fault, number, cause=None, onward=False):
        """`cause` must match the message of a run that fails. Without one, the run is killed."""
        run = self.run_with(fault, number, onward)
        place = f"{fault} {number}{' onward' if onward else ''} in {run.failed_call}: {run.messages}"
        self.assertIn(run.status, (0, 1 if cause else -signal.SIGKILL), place)
        if run.status == 1:
            self.assertRegex(run.messages, f"error: .*({cause})", place)
        left = tree(self.folder)
        if left == self.old and run.status != 0:
            return run
        is_published = [self.is_published(left, output, place) for output in self.job.outputs]
        if run.status == 0:
            self.assertTrue(all(is_published), place)
        elif cause and not onward and "the next run clears away" not in run.messages:
            self.assertTrue(any(is_published), f"{left.keys() ^ self.old.keys()} is left by {place}")
        if left != self.new:
            self.run_well(place=f"the run after {place}")
            self.assertEqual(tree(self.folder), self.new, f"the run after {place}")
        self.reset()
        return run

    def is_published(self, left, output, place):
        """It is a failure if the output is neither the old nor the new."""
        found, versions = seen_in(left, output), [seen_in(self.old, output), seen_in(self.new, output)]
        if not self.job.can_swap and f"{output}/.galley-undo" in left:
            # The parts are on their way. Even so they are not mixed, and a reader first puts the old ones back.
            self.assertTrue(any(found.items() <= version.items() for version in versions), place)
            self.list_files(output)
            found = seen_in(tree(self.folder), output)
        self.assertIn(found, versions, place)
        return found == versions[1]

    def list_files(self, output):
        with tempfile.NamedTemporaryFile("w", suffix=".tdl") as script:
            print(f"CREATE t hadoopText() FROM '{output}';", file=script, flush=True)
            self.galley("run", script.name)
