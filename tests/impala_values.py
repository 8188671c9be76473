"""Checks the files tests/impala/*.values, which tests/README.md describes."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from impala_engines import QUOTED, Answer, Engines, Translation, is_same_value
from outcomes import Outcome

MARKED = re.compile(rf"{QUOTED}|\{{((?:{QUOTED}|[^}}])*)\}}")
# So many expressions go into one SELECT, as a query of Spark takes far longer than an expression.
BATCH = 60
# Generating code for a row would take most of the time.
INTERPRET = ["SET spark.sql.codegen.wholeStage=false", "SET spark.sql.codegen.factoryMode=NO_CODEGEN"]


@dataclass
class Case:
    place: str
    options: str
    expression: str
    expected: str

    @property
    def fails(self) -> bool:
        return self.expected in ("error", "refused")

    @property
    def value(self) -> str | None:
        if self.expected.startswith('"'):
            return str(json.loads(self.expected))
        return None if self.expected == "NULL" else self.expected


@dataclass
class Run:
    """A case as Spark is to compute it, perhaps from the columns of a subquery."""

    name: str
    case: Case
    translation: Translation
    columns: str = ""
    impala_type: str = ""


def load(path: Path) -> list[Case]:
    cases, options = [], ""
    for number, line in enumerate(path.read_text().split("\n"), 1):
        if line.startswith("SET "):
            options += line + ";\n"
        elif line.strip() and not line.startswith("#"):
            expression, expected = line.rsplit(" => ", 1)
            cases.append(Case(f"{path.name}:{number}", options, expression.strip(), expected.strip()))
    return cases


def only_item(translation: Translation) -> str:
    """Of a query, or of a view's, that has one item named `x`."""
    found = re.search(r"SELECT\s(.*) AS x(\sFROM \w+)?$", translation.sql, re.DOTALL)
    return found[1] if found else translation.sql.split()[1]


def as_constants(engines: Engines, cases: list[Case]) -> Iterator[Run]:
    texts = [MARKED.sub(lambda match: match[1] or match[0], case.expression) for case in cases]
    translations = engines.translate(cases[0].options + "".join(f"SELECT {text} AS x;\n" for text in texts))
    for case, text, translation in zip(cases, texts, translations[-len(cases) :], strict=True):
        yield Run(f"{case.place} {text}", case, translation)


def as_columns(engines: Engines, cases: list[Case]) -> Iterator[Run]:
    script = cases[0].options
    for number, case in enumerate(cases):
        marked = [match[1] for match in MARKED.finditer(case.expression) if match[1]]
        names = {text: f"c{number}_{place}" for place, text in enumerate(marked)}
        items = ", ".join(f"{text} AS {name}" for text, name in names.items())
        text = "".join(
            names.get(part[1:-1], part) if part.startswith("{") else part
            for part in re.findall(rf"{QUOTED}|\{{(?:{QUOTED}|[^}}])*\}}|.", case.expression)
        )
        script += f"CREATE VIEW v{number} AS SELECT {items};\n"
        script += f"CREATE VIEW w{number} AS SELECT {text} AS x FROM v{number};\n"
        script += f"SELECT typeof(x) AS x FROM w{number};\n"
    translations = engines.translate(script)[-3 * len(cases) :]
    for number, case in enumerate(cases):
        inputs, view, type_name = translations[3 * number : 3 * number + 3]
        run = Run(f"{case.place} {case.expression}", case, inputs if inputs.error else view)
        if not run.translation.error:
            run.columns, run.impala_type = inputs.sql.split("SELECT", 1)[1], only_item(type_name).strip("' \n")
        yield run


def fault_of(run: Run, answer: Answer, place: int) -> str | None:
    if run.case.expected == "refused":
        return "it is not refused"
    if answer.error:
        return None if run.case.fails else answer.error
    got, spark_type = answer.rows[0][place], answer.types[place]
    if run.case.fails:
        return None if run.translation.warnings else f"expected an error or a warning, got {got!r}"
    if not is_same_value(run.case.value, got, spark_type):
        return f"expected {run.case.value!r}, got {got!r} of type {spark_type}"
    if run.impala_type and re.sub(r"(var)?char.*", "string", run.impala_type.lower()) != spark_type:
        return f"it is taken for {run.impala_type}, but Spark has {spark_type}"
    return None


def evaluate(engines: Engines, runs: list[Run]) -> Iterator[Outcome]:
    query = "SELECT " + ",\n".join(f"{only_item(run.translation)} AS x" for run in runs)
    if runs[0].columns:
        query += f" FROM (SELECT {', '.join(run.columns for run in runs)})"
    answer = engines.run([query])
    if answer.error and len(runs) > 1:
        yield from evaluate(engines, runs[: len(runs) // 2])
        yield from evaluate(engines, runs[len(runs) // 2 :])
        return
    for place, run in enumerate(runs):
        fault = fault_of(run, answer, place)
        yield run.name, fault and f"{fault}\n    {' '.join(only_item(run.translation).split())[:500]}"


def check_runs(engines: Engines, runs: list[Run]) -> Iterator[Outcome]:
    batched = []
    for run in runs:
        if run.translation.error:
            is_right = run.case.fails or engines.may_refuse(run.translation)
            yield run.name, None if is_right else f"refused: {run.translation.error}"
        elif run.case.fails:
            yield from evaluate(engines, [run])
        else:
            batched.append(run)
    for first in range(0, len(batched), BATCH):
        yield from evaluate(engines, batched[first : first + BATCH])


def check(engines: Engines, cases: list[Case]) -> Iterator[Outcome]:
    engines.run(INTERPRET)
    for _, group in groupby(cases, lambda case: case.options):
        alike = list(group)
        yield from check_runs(engines, list(as_constants(engines, alike)))
        if marked := [case for case in alike if any(MARKED.findall(case.expression))]:
            yield from check_runs(engines, list(as_columns(engines, marked)))
    engines.run(["RESET"])
