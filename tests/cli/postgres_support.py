"""What the tests of the adapters `postgres` share."""

import itertools
import json
import re
import subprocess

import servers
from command import CommandTest, command_line, environment

TABLE_NUMBERS = itertools.count()


def quoted(text):
    """As a string of Galley's SQL."""
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def options_for(on, **options):
    urls = ",".join(server if isinstance(server, str) else server.url() for server in on)
    return ", ".join(f"{name} {quoted(str(value))}" for name, value in {"urls": urls, **options}.items())


class PostgresTest(CommandTest):
    """`self.table` is a name that no other test uses."""

    def setUp(self):
        super().setUp()
        self.server = servers.postgres(0)
        self.table = f"table_{next(TABLE_NUMBERS)}"

    def view(self, name="t", on=None, table=None, **options):
        listed = options_for(on or [self.server], table=table or self.table, **options)
        return f"CREATE TEMPORARY VIEW {name} USING postgres OPTIONS ({listed})"

    def copy(self, query, table=None, on=None, **options):
        listed = options_for(on or [self.server], **options)
        return f"COPY ({query}) TO {quoted(table or self.table)} (format postgres, {listed})"

    def run_sql(self, *statements, flags=(), status=0):
        self.write("job.sql", ";\n".join(statements))
        done = self.galley("sql", "job.sql", "--format", "jsonl", *flags, status=status)
        self.assertNotIn(servers.Postgres.PASSWORD, done.stdout + done.stderr)
        return done

    def rows(self, *statements, flags=()):
        lines = self.run_sql(*statements, flags=flags).stdout.splitlines()
        return [tuple(json.loads(line, parse_float=str).values()) for line in lines]

    def error(self, *statements, status=1):
        """Without the line of the script that it shows."""
        return re.sub(r"(?m)^ *\d* \|.*\n", "", self.run_sql(*statements, status=status).stderr)

    def start_sql(self, *statements):
        command = command_line("sql", "-c", ";\n".join(statements))
        process = subprocess.Popen(
            command, cwd=self.folder, env=environment(), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process


def name_of(server, database="postgres"):
    return f"postgresql://127.0.0.1:{server.port}/{database}"


class Logs:
    """What the servers log from now on. Unless a client is still at work, it `waits` until they have logged all."""

    def __init__(self, *watched, waits=True):
        self.starts = [(server, len(server.settled_log())) for server in watched]
        self.waits = waits

    def texts(self):
        return [(server.settled_log() if self.waits else server.log())[start:] for server, start in self.starts]

    def connections(self):
        return [text.count("connection authorized") for text in self.texts()]

    def queries(self):
        return [re.findall(r"COPY \((.*)\) TO STDOUT \(FORMAT binary\)", text) for text in self.texts()]


def wait_for_sleep(server):
    """Until a statement on the server has come to pg_sleep."""
    asleep = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    servers.wait_until(lambda: server.sql(asleep) != ["0"], "a statement sleeps")
