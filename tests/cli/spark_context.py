"""Runs many command lines in one Spark context, which spares each the seconds that Spark takes to start.

    with SharedContext("local-cluster[2,1,1024]", {"spark.galley.minTaskBytes": "1"}) as context:
        done = context.run(["sql", "-c", "SELECT 1"])

It takes the build of the program that GALLEY names, and the Spark of SPARK_HOME.
"""

from __future__ import annotations

import os
import select
import signal
import struct
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

LOCAL_CLUSTER = "local-cluster[2,1,1024]"
# As `galley --master` starts the driver.
DRIVER_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=128m"
# Only ends a run that hangs.
TIMEOUT = 300


def spark_environment(folder: Path, spark_home: Path | None = None) -> dict[str, str]:
    """For a Spark that keeps to this machine, and writes nowhere but below `folder`."""
    home = folder / "spark"
    home.mkdir()
    for name in ("bin", "jars"):
        (home / name).symlink_to((spark_home or Path(os.environ["SPARK_HOME"])).resolve() / name)
    return {
        **os.environ,
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_DIRS": str(folder / "local"),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def end_group(process: subprocess.Popen[bytes] | subprocess.Popen[str]) -> None:
    """For one that was started in a session of its own: ends it with its executors."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class SharedContext:
    """A command line can set `spark.galley.*` with --conf, but cannot load a plug-in. Paths start from `cwd`."""

    def __init__(
        self,
        master: str = LOCAL_CLUSTER,
        conf: Mapping[str, str] | None = None,
        *,
        spark_home: Path | None = None,
        cwd: Path | None = None,
    ) -> None:
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            environment = spark_environment(self.folder, spark_home) | {"SPARK_SUBMIT_OPTS": DRIVER_OPTIONS}
            command = [f"{environment['SPARK_HOME']}/bin/spark-submit", "--master", master]
            for key, value in (conf or {}).items():
                command += ["--conf", f"{key}={value}"]
            command.append(str(Path(os.environ["GALLEY"]).resolve().with_name("galley-shared-context.jar")))

            paths = [self.folder / "stdout", self.folder / "stderr"]
            stdout, stderr = (stack.enter_context(path.open("ab")) for path in paths)
            self._printed = [stack.enter_context(path.open("rb")) for path in paths]
            their_commands, commands = os.pipe()
            codes, their_codes = os.pipe()
            self._commands = stack.enter_context(open(commands, "wb", buffering=0))
            self._codes = stack.enter_context(open(codes, "rb", buffering=0))
            theirs = (their_commands, their_codes)
            self.driver = subprocess.Popen(
                [*command, *(f"/dev/fd/{end}" for end in theirs)],
                env=environment,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                pass_fds=theirs,
                start_new_session=True,
            )
            stack.callback(end_group, self.driver)
            for end in theirs:
                os.close(end)
            self._outcome(command, TIMEOUT)
            self._stack = stack.pop_all()

    def run(self, arguments: Sequence[str], timeout: float = TIMEOUT) -> subprocess.CompletedProcess[str]:
        """`arguments` are those of the program. After an exception the context is gone."""
        words = [os.fsencode(argument) for argument in arguments]
        self._commands.write(struct.pack(">i", len(words)) + b"".join(struct.pack(">i", len(w)) + w for w in words))
        return self._outcome(arguments, timeout)

    def close(self) -> None:
        """Lets Spark end in order, so that its event log is whole."""
        with self._stack, suppress(BrokenPipeError, subprocess.TimeoutExpired):
            self._commands.write(struct.pack(">i", 0))
            self.driver.wait(60)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _outcome(self, arguments: Sequence[str], timeout: float) -> subprocess.CompletedProcess[str]:
        if not select.select([self._codes], [], [], timeout)[0]:
            end_group(self.driver)
            raise subprocess.TimeoutExpired(list(arguments), timeout)
        code = self._codes.read(1)
        stdout, stderr = (stream.read().decode(errors="replace") for stream in self._printed)
        if not code:
            raise RuntimeError(f"Spark's driver has ended:\n{stdout[-2000:]}{stderr[-4000:]}")
        return subprocess.CompletedProcess(list(arguments), code[0], stdout, stderr)
