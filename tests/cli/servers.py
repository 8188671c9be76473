"""Real servers on loopback. Each starts when a test first asks for it, and stops when the tests end."""

import atexit
import functools
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

from command import PROJECT, TIMEOUT

PROGRAMS = PROJECT / ".env/servers/bin"
ODBC_DRIVER = PROJECT / ".env/odbc/lib/psqlodbcw.so"

# PostgreSQL refuses to run as root.
OWNER = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(is_so, what):
    deadline = time.monotonic() + TIMEOUT
    while not is_so():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain until {what}")
        time.sleep(0.02)


class Server:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="galley-server-"))
        self.port = free_port()
        self.process = None
        atexit.register(self.remove)

    def launch(self, command, **options):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, **options)
        wait_until(lambda: self.process.poll() is not None or self.answers(), f"{command[0]} answers")
        assert self.process.poll() is None, self.log()

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def kill(self):
        """Ends it without warning. `start` brings it back with its data."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(self.DEADLY_SIGNAL)
            self.process.wait()

    def remove(self):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(Server):
    """It logs every connection and statement."""

    USER = "tester"
    PASSWORD = "s3cret-of-postgres"
    # Its immediate shutdown, which takes the sessions' processes along.
    DEADLY_SIGNAL = signal.SIGQUIT

    def __init__(self, **settings):
        super().__init__()
        self.settings = {
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            "port": self.port,
            "fsync": "off",
            "log_statement": "all",
            "log_connections": "on",
            "log_disconnections": "on",
            **settings,
        }
        (self.folder / "password").write_text(self.PASSWORD)
        if OWNER:
            shutil.chown(self.folder, OWNER["user"], OWNER["group"])
        # By a language's rules, as most databases are, so that text does not sort by its bytes.
        command = [PROGRAMS / "initdb", "-D", "data", "-U", self.USER, "--pwfile=password", "-A", "scram-sha-256"]
        command += ["--no-sync", "-E", "UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **OWNER)
        self.start()

    def start(self):
        flags = [f"--{name}={value}" for name, value in self.settings.items()]
        self.launch([PROGRAMS / "postgres", "-D", "data", *flags], **OWNER)

    def answers(self):
        command = [PROGRAMS / "pg_isready", "-q", "-d", self.url()]
        return subprocess.run(command, check=False).returncode == 0

    def settled_log(self):
        """A client that has rows enough may end before the server has come to its last statement."""
        wait_until(lambda: not self.sessions(), "the server's sessions end")
        return self.log()

    def sessions(self):
        begun = {}
        for pid, event in re.findall(r"\[(\d+)\] \w+: +(connection authorized|disconnection)", self.log()):
            begun[pid] = event != "disconnection"
        # One that is refused, or dies with the server, logs no end.
        return [pid for pid, is_open in begun.items() if is_open and Path("/proc", pid).exists()]

    def url(self, database="postgres"):
        return f"postgresql://{self.USER}:{self.PASSWORD}@127.0.0.1:{self.port}/{database}"

    def sql(self, statements, database="postgres"):
        """The lines that the statements print, with | between the columns."""
        command = [PROGRAMS / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", self.url(database)]
        done = subprocess.run(command, input=statements, capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()


class S3(Server):
    ACCESS_KEY = "tester"
    SECRET_KEY = "s3cret-of-the-store"
    REGION = "us-east-1"
    DEADLY_SIGNAL = signal.SIGKILL

    def __init__(self):
        super().__init__()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        settings = {"ROOT_USER": self.ACCESS_KEY, "ROOT_PASSWORD": self.SECRET_KEY}
        settings |= dict.fromkeys(["UPDATE", "BROWSER", "CALLHOME_ENABLE"], "off")
        self.launch(
            [PROGRAMS / "minio", "server", "--quiet", "--certs-dir=certs", f"--address=127.0.0.1:{self.port}", "data"],
            env={f"MINIO_{name}": value for name, value in settings.items()} | {"HOME": str(self.folder)},
        )

    def answers(self):
        try:
            with urllib.request.urlopen(f"{self.endpoint}/minio/health/cluster", timeout=TIMEOUT):
                return True
        except OSError:
            return False


def postgres(number=0):
    """A server that tests share. One that is to be killed is made with `Postgres()`."""
    return numbered_postgres(number)


@functools.cache
def numbered_postgres(_number):
    return Postgres()


@functools.cache
def s3():
    return S3()
