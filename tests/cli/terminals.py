"""Runs the program on a pseudo-terminal, and as a server."""

import fcntl
import http.client
import json
import os
import pty
import re
import select
import socket
import struct
import subprocess
import termios
import time
from contextlib import closing
from urllib.parse import urlencode

from command import TIMEOUT, command_line, environment

CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# The editor asks for pasted text to be marked whenever it begins to read a line, and then draws its prompt.
READING = "\x1b[?2004h"
NOT_READING = "\x1b[?2004l"


class Screen:
    def __init__(self, test, *arguments, **variables):
        self.own, theirs = pty.openpty()
        self.resize(80)
        usual = {name: value for name, value in environment().items() if name != "NO_COLOR"}
        self.process = subprocess.Popen(
            command_line(*arguments),
            cwd=test.folder,
            env=usual | {"TERM": "xterm", "HOME": str(test.folder)} | variables,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(theirs)
        self.unread = b""
        test.addCleanup(self.close)

    def resize(self, columns):
        fcntl.ioctl(self.own, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.own)

    def until(self, pattern):
        """All up to the end of the next match, with the terminal's codes."""
        deadline = time.monotonic() + TIMEOUT
        while not (match := re.search(pattern.encode(), self.unread, re.DOTALL)):
            left = deadline - time.monotonic()
            assert left > 0 and select.select([self.own], [], [], left)[0], f"no {pattern!r} in {self.unread!r}"
            try:
                self.unread += os.read(self.own, 1 << 16)
            except OSError:
                assert pattern == "\0", f"no {pattern!r} in {self.unread!r}"
                self.unread += b"\0"
        text, self.unread = self.unread[: match.end()], self.unread[match.end() :]
        return text.decode().replace("\r\n", "\n")

    def is_reading_soon(self):
        """Whether the editor is back before the output has paused. Ctrl-C would drop output that is on its way."""
        while READING.encode() not in self.unread and select.select([self.own], [], [], 0.5)[0]:
            self.unread += os.read(self.own, 1 << 16)
        return READING.encode() in self.unread

    def rest(self):
        """Until the program has ended."""
        return self.until("\0")[:-1]

    def press(self, keys):
        os.write(self.own, keys.encode())

    def prompted(self):
        return self.until(re.escape(READING))

    def enter(self, keys):
        """Types the keys and Enter. Sets `line` to the line as it was last drawn, and gives what was printed then."""
        self.press(keys + "\r")
        self.drawn = self.until(re.escape(NOT_READING)).rpartition("\r\x1b[J")[2]
        self.line = CODES.sub("", self.drawn).rstrip()
        printed = CODES.sub("", self.prompted())
        return re.sub(r"^Time: .*\n", "", printed, flags=re.MULTILINE) if self.hides_times else printed

    hides_times = True


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


class Server:
    def __init__(self, test, *arguments, **variables):
        self.port = free_port()
        self.log = test.folder / f"server-{self.port}.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command_line("serve", "-p", str(self.port), *arguments),
                cwd=test.folder,
                env=environment() | variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        test.addCleanup(self.stop)
        deadline = time.monotonic() + TIMEOUT
        while "serving at" not in self.log.read_text():
            assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.01)

    def stop(self):
        self.process.terminate()
        return self.process.wait(TIMEOUT)

    def ask(self, method, path, body=None, headers=None, **parameters):
        """The status and the body."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT)) as connection:
            target = f"{path}?{urlencode(parameters)}" if parameters else path
            connection.request(method, target, body and body.encode(), headers or {})
            response = connection.getresponse()
            return response.status, response.read().decode()

    def json(self, path, body=None, **parameters):
        status, text = self.ask("GET" if body is None else "POST", path, body, **parameters)
        assert status in (200, 204), (status, text)
        return json.loads(text) if text else None

    def run(self, script, **parameters):
        return self.json("/exec/script", script, **parameters)
