"""Times the jobs of etl.py on data of other shapes, beside DuckDB and Polars, and checks that all engines agree.

    shapes.py --data DIR --tdl 'build/galley -l' [--shapes gzip,wide]
"""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import etl
import peers

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SMALL_FILES = 5000
WIDE_COLUMNS = 200


def write(db: DuckDBPyConnection, folder: Path, select: str = "*", files: int = etl.FILES, suffix: str = "csv",
          options: str = "HEADER false", share: int = 1) -> None:
    """Writes one `share`th of the table `signals`, whose rows have their number in `rowid`."""
    [(rows,)] = db.sql(f"SELECT count(*) // {share} FROM signals").fetchall()
    for part in range(files):
        db.sql(f"""COPY (SELECT {select} FROM signals
            WHERE rowid >= {rows * part // files} AND rowid < {rows * (part + 1) // files})
            TO '{folder}/signals/{part}.{suffix}' ({options})""")


def write_wide(db: DuckDBPyConnection, folder: Path) -> None:
    columns = [f"{('accuracy', 'kind', 'speed', 'rowid % 1000')[i % 4]} AS c{i}" for i in range(WIDE_COLUMNS)]
    for at, name in enumerate(peers.WIDE_READ):
        columns[at * (WIDE_COLUMNS - 1) // (len(peers.WIDE_READ) - 1)] = name
    write(db, folder, ", ".join(columns), options="HEADER true", share=10)


def write_quoted(db: DuckDBPyConnection, folder: Path) -> None:
    name = """['Åsa Müller', 'Žofia Ðurić', 'Пётр Ильич', '山田 "太郎"'][1 + rowid % 4] || ', ' || userid[:12]"""
    kind = "CASE kind WHEN 'walk' THEN 'à pied' WHEN 'bike' THEN 'vélo' WHEN 'train' THEN 'поезд' ELSE kind END"
    options = "HEADER false, FORCE_QUOTE (userid, kind)"
    write(db, folder, f"* REPLACE ({name} AS userid, {kind} AS kind)", options=options)


def write_skewed(db: DuckDBPyConnection, folder: Path) -> None:
    """Half of the rows have one key, a quarter another, and so on for four keys."""
    key = "CASE WHEN rowid % 16 > 0 THEN md5(bit_count(xor(rowid, rowid - 1))::TEXT) ELSE userid END"
    write(db, folder, f"* REPLACE ({key} AS userid)")


def write_distinct(db: DuckDBPyConnection, folder: Path) -> None:
    write(db, folder, "* REPLACE (md5(rowid::TEXT) AS userid)")
    db.sql(f"""COPY (SELECT md5(rowid::TEXT) AS id, ['GB', 'FR', 'DE', 'ES'][1 + rowid % 4], 18 + ts % 60
        FROM signals ORDER BY id) TO '{folder}/users.csv' (HEADER false)""")


@dataclass
class Shape:
    jobs: tuple[str, ...]
    write: Callable[[DuckDBPyConnection, Path], None]


SHAPES = {
    "wide": Shape(("wide",), write_wide),
    "quoted": Shape(("filter",), write_quoted),
    "gzip": Shape(("filter",), lambda db, folder: write(db, folder, suffix="csv.gz")),
    "zstd": Shape(("filter",), lambda db, folder: write(db, folder, suffix="csv.zst")),
    "one-file": Shape(("filter",), lambda db, folder: write(db, folder, files=1)),
    "one-gzip": Shape(("filter",), lambda db, folder: write(db, folder, files=1, suffix="csv.gz")),
    "small-files": Shape(("filter",), lambda db, folder: write(db, folder, files=SMALL_FILES)),
    "skewed": Shape(("aggregate", "join"), write_skewed),
    "distinct": Shape(("aggregate", "join"), write_distinct),
}


def generate(plain: Path, name: str) -> Path:
    """Writes the signals of the folder `plain` in one shape, once."""
    import duckdb

    folder = plain.with_name(f"{plain.name}-{name}")
    if not (folder / "done").exists():
        (folder / "signals").mkdir(parents=True, exist_ok=True)
        shutil.copy(plain / "users.csv", folder)
        db = duckdb.connect()
        db.sql(f"CREATE TABLE signals AS FROM {peers.AS_TEXT.format(data=plain)}")
        db.sql("ALTER TABLE signals ALTER ts TYPE BIGINT; ALTER TABLE signals ALTER accuracy TYPE INT")
        SHAPES[name].write(db, folder)
        (folder / "done").touch()
    return folder


def script_of(job: str) -> str:
    if job == "wide":
        return (etl.HERE / "wide.tdl").read_text()
    return etl.script_of(job).replace("signals/*.csv", "signals/*.csv*")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", default=",".join(SHAPES))
    options, plain = etl.options_and_inputs(parser, runs=3)
    results = {}
    for name in options.shapes.split(","):
        data = etl.WORKER.submit(generate, plain, name).result()
        for job in SHAPES[name].jobs:
            label = name if len(SHAPES[name].jobs) == 1 else f"{name} {job}"
            task = etl.Task(label, job, script_of(job), data, peers.able_to(job))
            results[label] = etl.run_job(task, {"galley": options.tdl}, "", options.runs)
    etl.compare_with_peers(results, "galley")


if __name__ == "__main__":
    main()
