"""Runs the program in forks of a process that has loaded its libraries. faults/forks.c is the other side."""

from __future__ import annotations

import math
import os
import signal
import socket
import struct
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

Word = str | bytes | Path

# An allocator in Arrow, which Galley does not use, would start a thread before the fork.
ONE_THREAD = {"JE_ARROW_MALLOC_CONF": "background_thread:false"}


class Forks:
    def __init__(self, program: Path, environment: dict[str, str]) -> None:
        self.serves = (program, environment)
        self.streams = [tempfile.TemporaryFile("w+b", buffering=0) for _ in range(2)]
        self.socket, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                [program],
                env=environment | ONE_THREAD | {"LD_PRELOAD": str(library_for(program))},
                stdin=theirs.fileno(),
                stdout=self.streams[0],
                stderr=self.streams[1],
            )
        weakref.finalize(self, stop, process, self.socket, self.streams)

    def run(self, command: Sequence[Word], cwd: Word, timeout: float) -> subprocess.CompletedProcess[bytes]:
        words = b"".join(os.fsencode(word) + b"\0" for word in (os.path.abspath(cwd), *command))
        self.socket.sendall(struct.pack("II", math.ceil(timeout), len(words)) + words)
        status = os.waitstatus_to_exitcode(*struct.unpack("i", self.socket.recv(4, socket.MSG_WAITALL)))
        stdout, stderr = map(taken, self.streams)
        if status == -signal.SIGALRM:
            raise subprocess.TimeoutExpired(command, timeout, stdout, stderr)
        return subprocess.CompletedProcess(command, status, stdout, stderr)


def library_for(program: Path) -> Path:
    return program.with_name("libgalley_forks.so")


def taken(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    content = stream.read()
    stream.seek(0)
    stream.truncate()
    return content


def stop(process: subprocess.Popen[bytes], requests: socket.socket, streams: Sequence[IO[bytes]]) -> None:
    requests.close()
    for stream in streams:
        stream.close()
    process.wait()


of_thread = threading.local()


def run(
    command: Sequence[Word], timeout: float, cwd: Word = ".", env: Mapping[str, str] = os.environ
) -> subprocess.CompletedProcess[bytes]:
    """As `subprocess.run` with no input. That is what it calls for a program that is not in a build folder."""
    program = Path(os.fsdecode(command[0])).absolute()
    if not library_for(program).exists():
        return subprocess.run(
            command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout, check=False
        )
    if not hasattr(of_thread, "forks") or of_thread.forks.serves != (program, dict(env)):
        of_thread.forks = Forks(program, dict(env))
    forks: Forks = of_thread.forks
    return forks.run(command, cwd, timeout)
