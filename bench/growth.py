"""Jobs whose size is a count of columns, files or statements. Each writes its inputs, and gives its script."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path

ROWS = 20


def write_table(path: Path, columns: int) -> None:
    path.parent.mkdir(exist_ok=True)
    lines = [",".join(f"c{n}" for n in range(columns))] + [",".join(map(str, range(columns)))] * ROWS
    path.write_text("\n".join(lines) + "\n")


def copied(folder: Path, reader: str, writer: str) -> str:
    return f"CREATE t {reader} FROM '{folder}/in'; COPY t {writer} INTO '{folder}/out';"


def csv_columns(folder: Path, count: int) -> str:
    write_table(folder / "in/a.csv", count)
    return copied(folder, "csv()", "parquet()")


def text_columns(folder: Path, count: int) -> str:
    write_table(folder / "in/a.csv", count)
    return copied(folder, "textColumnar(@delimiter=',', @schema_from_file=TRUE)", "hadoopText()")


def sql_columns(folder: Path, count: int) -> str:
    write_table(folder / "in/a.csv", count)
    return f"CREATE t AS SELECT * FROM '{folder}/in' WHERE c1 > 0; COPY t csv() INTO '{folder}/out';"


def distinct_columns(folder: Path, count: int) -> str:
    write_table(folder / "in/a.csv", count)
    return f"CREATE t AS SELECT DISTINCT * FROM '{folder}/in'; COPY t csv() INTO '{folder}/out';"


def json_keys(folder: Path, count: int) -> str:
    (folder / "in").mkdir()
    (folder / "in/a.json").write_text((json.dumps({f"c{n}": n for n in range(count)}) + "\n") * ROWS)
    return copied(folder, "json()", "json()")


def csv_files(folder: Path, count: int) -> str:
    for n in range(count):
        write_table(folder / f"in/{n}.csv", 5)
    return copied(folder, "csv()", "csv()")


def rejected_rows(folder: Path, count: int) -> str:
    (folder / "in").mkdir()
    (folder / "in/a.csv").write_text("a,b\n" + "1,2\n3,x\n4\n" * (count // 2))
    return (
        copied(folder, "csv(@column_types='b INT', @rejects='bad')", "csv()") + f"COPY bad csv() INTO '{folder}/out';"
    )


def statements(folder: Path, count: int) -> str:
    write_table(folder / "in/a.csv", 5)
    steps = (f"SELECT c1 + {n} AS x FROM t INTO u{n}; LET $x = SELECT x FROM u{n};\n" for n in range(count // 2))
    return copied(folder, "csv()", "csv()") + "".join(steps)


# With the smaller count of each.
JOBS: dict[str, tuple[Callable[[Path, int], str], int]] = {
    "columns, csv to Parquet": (csv_columns, 2000),
    "columns, textColumnar": (text_columns, 2000),
    "columns, SQL": (sql_columns, 2000),
    "columns, DISTINCT": (distinct_columns, 2000),
    "keys of JSON": (json_keys, 400),
    "files": (csv_files, 1000),
    "rejected rows": (rejected_rows, 20_000),
    "statements": (statements, 1000),
}
