"""The inputs that each fuzz target starts from, taken from the case files. A target's source says what its input is."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import casefile
import impala_cases
import impala_values
import sqlfile

HERE = Path(__file__).resolve().parent


def sections(wanted: str) -> Iterator[bytes]:
    """Those of TDL's cases whose heading matches."""
    for path in HERE.glob("cases/*.cases"):
        for case in casefile.load(path):
            for heading, lines in case.sections.items():
                if re.fullmatch(wanted, heading):
                    yield "".join(f"{line}\n" for line in lines).encode()


def tdl() -> Iterator[bytes]:
    return sections("script")


def variables() -> Iterator[bytes]:
    return sections("vars")


def sql() -> Iterator[bytes]:
    for path in HERE.glob("sql/*.cases"):
        for case in sqlfile.load(path):
            yield (case.text if case.is_setup or case.is_query else f"SELECT {case.text}").encode()


def impala() -> Iterator[bytes]:
    for path in [*HERE.glob("impala/*.cases"), HERE / "impala/cases.jsonl"]:
        yield from (";\n".join([*(case.setup or []), case.sql]).encode() for case in impala_cases.load(path))
    for path in HERE.glob("impala/*.values"):
        for case in impala_values.load(path):
            for query in as_constants_and_columns(case.expression):
                yield (case.options + query).encode()


def as_constants_and_columns(expression: str) -> Iterator[str]:
    yield f"SELECT {impala_values.MARKED.sub(lambda match: match[1] or match[0], expression)}"
    marked = [match[1] for match in impala_values.MARKED.finditer(expression) if match[1]]
    if marked:
        outer = impala_values.MARKED.sub(
            lambda match: f"c{marked.index(match[1])}" if match[1] else match[0], expression
        )
        yield f"SELECT {outer} FROM (SELECT {', '.join(f'{text} c{at}' for at, text in enumerate(marked))}) t"


def dates() -> Iterator[bytes]:
    languages = ["cases/datetime.cases", "sql/dates.cases", "impala/*format*.values"]
    for language, files in enumerate(languages):
        lines = [line for path in sorted(HERE.glob(files)) for line in path.read_text().splitlines()]
        for number, line in enumerate(lines):
            texts = [text.replace("''", "'") for text in re.findall(r"'((?:[^']|'')*)'", line)]
            for pattern in filter(re.compile("(?i)yy|mm|dd|hh").search, texts):
                other = next((text for text in texts if text != pattern), "")
                for choice in range(number, number + 12, 5):
                    yield bytes([language + len(languages) * (choice % 85)]) + f"{pattern}\n{other}".encode()


def plans() -> Iterator[bytes]:
    """No case holds a plan's bytes. Zeros are the least message of each kind, from which the fuzzer finds the rest."""
    return (bytes([choice]) + bytes(size) for choice in range(9) for size in (16, 256))


def csv() -> Iterator[bytes]:
    for number, text in enumerate(sections(r"file .*\.[ct]sv")):
        yield bytes([number % 256, number % 251]) + text


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    seeds.__name__: seeds for seeds in (tdl, sql, impala, variables, dates, plans, csv)
}
