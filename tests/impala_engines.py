"""The translator and a real Spark, as the tests of Impala's dialect drive them."""

from __future__ import annotations

import json
import math
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
TABLES = HERE / "impala" / "tables.sql"
QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`"""
STATEMENT = re.compile(rf"(?:{QUOTED}|--[^\n]*|/\*.*?\*/|[^;])+", re.DOTALL)


@dataclass
class Translation:
    sql: str = ""
    warnings: list[str] = field(default_factory=list)
    error: str | None = None


@dataclass
class Answer:
    names: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    rows: list[list[str | None]] = field(default_factory=list)
    error: str | None = None


def statements_of(script: str) -> list[str]:
    parts = STATEMENT.findall(script)
    return [part for part in parts if re.sub(r"--[^\n]*|/\*.*?\*/", "", part, flags=re.DOTALL).strip()]


def is_same_value(expected: str | None, got: str | None, spark_type: str) -> bool:
    if expected is None or got is None or expected == got:
        return expected == got
    if spark_type == "timestamp":
        return re.sub(r"(\.\d*?)0+$", r"\1", expected).rstrip(".") == got
    try:
        return spark_type in ("float", "double") and math.isclose(float(expected), float(got), rel_tol=1e-9)
    except ValueError:
        return False


class Engines:
    """`python` is that of an environment with Spark `version`."""

    def __init__(self, galley: Path, python: Path, version: str) -> None:
        self.galley, self.version = galley, version
        self.worker = subprocess.Popen(
            [python, HERE / "spark_worker.py"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self.tables = {"default", *re.findall(r"CREATE TABLE (\w+)", TABLES.read_text())}
        self.reset()
        if not self.run(["SHOW TABLES"]).rows:
            made = self.run(statements_of(TABLES.read_text()))
            assert not made.error, made.error

    def close(self) -> None:
        self.worker.communicate()

    def translate(self, script: str, schema: Sequence[str] = ()) -> list[Translation]:
        with tempfile.NamedTemporaryFile("w", suffix=".sql") as file:
            file.write(TABLES.read_text() + ";\n".join(schema))
            file.flush()
            command = [str(self.galley), "translate", "--from", "impala", "--to", "spark", "--format", "jsonl"]
            command += ["--spark", self.version, "--schema", file.name]
            done = subprocess.run(command, input=script.encode(), capture_output=True, check=False)
        translations = [Translation(**json.loads(line)) for line in done.stdout.splitlines()]
        assert translations and done.returncode == any(one.error for one in translations), done.stderr.decode()
        return translations

    def run(self, statements: Sequence[str]) -> Answer:
        assert self.worker.stdin and self.worker.stdout
        print(json.dumps({"statements": statements}), file=self.worker.stdin, flush=True)
        return Answer(**json.loads(self.worker.stdout.readline()))

    def reset(self) -> None:
        """Leaves only the shared tables, and the default settings."""
        self.run(["RESET", "USE default"])
        for (database,) in self.run(["SHOW DATABASES"]).rows:
            if database not in self.tables:
                self.run([f"DROP DATABASE {database} CASCADE"])
        for _, name, _ in self.run(["SHOW TABLES"]).rows:
            if name not in self.tables and self.run([f"DROP TABLE `{name}`"]).error:
                self.run([f"DROP VIEW `{name}`"])

    def may_refuse(self, translation: Translation) -> bool:
        """Whether it is refused for what the oldest Spark lacks."""
        return self.version == "3.1" and "Spark 3.1" in (translation.error or "")
