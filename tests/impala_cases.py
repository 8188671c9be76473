"""Translates Impala's statements, and runs them on a real Spark.

impala_cases.py [--spark 3.1|3.5|4] [--only PATTERN] GALLEY PYTHON [FILE...]

PYTHON is that of an environment with this Spark. The files are those of tests/impala/, and by default all.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import impala_values
from impala_engines import HERE, Answer, Engines, is_same_value, statements_of
from outcomes import Outcome, report

Row = list[str | None]


@dataclass
class Case:
    """As cases.jsonl has it."""

    id: str
    sql: str
    topic: str = ""
    basis: str = ""
    setup: list[str] | None = None
    check: str | None = None
    rows: list[Row] | None = None
    ordered: bool = False
    columns: list[str] | None = None
    refuse: bool = False


def load(path: Path) -> Iterator[Case]:
    if path.suffix == ".jsonl":
        yield from (Case(**json.loads(line)) for line in path.read_text().splitlines())
        return
    pattern = r"^(?![#\n])(.*?)\s=> (?:refused|(ordered )?(\[[^\n]*?\])(?: named (\[[^\n]*\]))?)$"
    text = path.read_text()
    for found in re.finditer(pattern, text, re.MULTILINE | re.DOTALL):
        line = text.count("\n", 0, found.start()) + 1
        case = Case(f"{path.name}:{line}", found[1], ordered=bool(found[2]), refuse=not found[3])
        rows = json.loads(found[3] or "[]", parse_int=str, parse_float=str, parse_constant=str)
        case.rows = [[json.dumps(value) if isinstance(value, bool) else value for value in row] for row in rows]
        case.columns = json.loads(found[4] or "null")
        yield case


def has_rows(answer: Answer, expected: list[Row], ordered: bool) -> bool:
    def is_same_row(wanted: Row, got: Row) -> bool:
        return len(wanted) == len(got) and all(map(is_same_value, wanted, got, answer.types))

    left = list(answer.rows)
    for wanted in expected:
        found = next((row for row in left[: 1 if ordered else None] if is_same_row(wanted, row)), None)
        if found is None:
            return False
        left.remove(found)
    return not left


def fault_of(engines: Engines, case: Case) -> str | None:
    translations = engines.translate(f"{case.sql}\n;{case.check or ''}", case.setup or [])
    refused = next((translation for translation in translations if translation.error), None)
    if case.refuse:
        return None if refused else "it is not refused"
    if refused:
        return None if engines.may_refuse(refused) else f"refused: {refused.error}"
    script = [statement for translation in translations for statement in statements_of(translation.sql)]
    answer = engines.run([*(case.setup or []), *script])
    if case.setup or len(script) > 1:
        engines.reset()
    shown = " ".join(";".join(script).split())[:1200]
    if answer.error:
        return f"{answer.error}\n    {shown}"
    if not has_rows(answer, case.rows or [], case.ordered):
        return f"expected {case.rows}, got {answer.rows}\n    {shown}"
    return f"the columns are named {answer.names}" if case.columns and case.columns != answer.names else None


def check(galley: Path, python: Path, version: str, files: Sequence[Path] = (), only: str = "") -> Iterator[Outcome]:
    files = files or [path for kind in ("jsonl", "cases", "values") for path in sorted(HERE.glob(f"impala/*.{kind}"))]
    with closing(Engines(galley, python, version)) as engines:
        for path in files:
            if path.suffix == ".values":
                values = [one for one in impala_values.load(path) if re.search(only, f"{one.place} {one.expression}")]
                outcomes = impala_values.check(engines, values)
            else:
                cases = [case for case in load(path) if re.search(only, f"{case.id} {case.sql}")]
                outcomes = ((case.id, fault_of(engines, case)) for case in cases)
            yield from ((f"{name} (Spark {version})", fault) for name, fault in outcomes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spark", default="3.5")
    parser.add_argument("--only", default="", help="a regular expression that a case's place or text must hold")
    parser.add_argument("galley", type=Path)
    parser.add_argument("python", type=Path)
    parser.add_argument("files", nargs="*", type=Path)
    options = parser.parse_intermixed_args()
    return report(check(options.galley, options.python, options.spark, options.files, options.only))


if __name__ == "__main__":
    sys.exit(main())
