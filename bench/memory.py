"""Runs five jobs that must hold their input, with a memory limit and without, and checks them against DuckDB.

    memory.py --galley build/galley [--megabytes 2000] [--limit 256m] [--jobs sort,join]

Times are those of whole processes, the median of the runs. A peak is the highest resident size in any of them.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from etl import HERE, WORKER

FILES = 8
BYTES_IN_ROW = 95


@dataclass(frozen=True)
class Job:
    query: str
    """Over `events`, or its halves `early` and `late`. DuckDB runs it too."""
    script: str = ""
    """What Galley runs in its place."""


SUMMARIES = """
CREATE TRANSFORM summarize() FROM Columnar INTO Columnar VALUE (userid, n, first, last, fastest) BEGIN
    $count = $count DEFAULT 0;
    FETCH INTO @k, @r;
    IF ($count > 0) AND ($NOTFOUND OR ($k != $user)) THEN
        YIELD $user, COLUMNAR_MAKE(['userid', 'n', 'first', 'last', 'fastest'],
            ARR_MAKE($user, $count, $first, $last, $fastest));
        $count = 0;
    END;
    IF $NOTFOUND THEN RETURN; END;
    $speed = LONG ATTR($r, 'speed');
    IF $count = 0 THEN $user = $k; $first = ATTR($r, 'note'); $fastest = $speed; END;
    IF $speed > $fastest THEN $fastest = $speed; END;
    $last = ATTR($r, 'ts');
    $count = $count + 1;
END;
CREATE events textColumnar(@delimiter=',', @schema_from_file=TRUE) FROM 'file:{data}/*/*.csv' PARTITION 16;
ALTER events KEY userid PARTITION 16 TRANSFORM summarize() INTO result;
COPY result hadoopText(@delimiter=',') INTO '{out}';
"""

JOBS = {
    "sort": Job("SELECT * FROM events ORDER BY userid, ts, id"),
    "join": Job("SELECT l.id, l.userid, l.note, e.userid AS cause, e.ts, e.kind, e.note AS reason "
                "FROM late l JOIN early e ON l.parent = e.id"),
    "aggregation": Job("SELECT userid, count(*) AS n, sum(speed) AS total, max(ts) AS latest, min(note) AS note "
                       "FROM events GROUP BY userid"),
    "distinct": Job("SELECT DISTINCT userid, kind FROM events"),
    "transform": Job("SELECT userid, count(*), arg_min(note, id), arg_max(ts, id), max(speed) "
                     "FROM events GROUP BY userid", SUMMARIES),
}
TABLES = {"events": "*", "early": "early", "late": "late"}


def connect() -> Any:
    import duckdb

    db = duckdb.connect()
    db.sql("SET enable_progress_bar = false")
    return db


def generate(folder: Path, rows: int) -> None:
    """Four rows for each user, in no order. Each late row has an early one as its parent."""
    if (folder / "done").exists():
        return
    db = connect()
    db.sql("CREATE MACRO pick(i, salt, n) AS (hash(hash(i) // 16 + salt) % n::UBIGINT)::BIGINT")
    for part in range(FILES):
        half = folder / ("early" if part < FILES // 2 else "late")
        half.mkdir(parents=True, exist_ok=True)
        db.sql(f"""COPY (SELECT i AS id, pick(i, 1, {rows // 2}) AS parent,
            md5(pick(i, 2, {rows // 4})::VARCHAR) AS userid, 1711000000 + pick(i, 3, 2000000) AS ts,
            ['walk', 'bike', 'car', 'train', 'idle'][1 + pick(i, 4, 5)] AS kind, pick(i, 5, 4000) AS speed,
            'note ' || hash(i) AS note
            FROM range({rows * part // FILES}, {rows * (part + 1) // FILES}) t(i)) TO '{half}/{part}.csv'""")
    (folder / "done").touch()


def fingerprint(lines: str, is_ordered: bool) -> list[int]:
    """The count of a query's texts and the sum of their hashes, with their places if those matter."""
    place = "row_number() OVER ()" if is_ordered else "0"
    query = f"SELECT count(*), sum(hash(line, place)) FROM (SELECT line, {place} AS place FROM ({lines}))"
    return list(connect().sql(query).fetchall()[0])


def expected(name: str, data: Path) -> list[int]:
    saved, query = data / f"{name}.json", JOBS[name].query
    if not saved.exists():
        tables = ", ".join(f"{table} AS (FROM '{data}/{half}/*.csv')" for table, half in TABLES.items())
        lines = f"WITH {tables} SELECT concat_ws(',', *COLUMNS(*)) AS line FROM ({query})"
        saved.write_text(json.dumps(fingerprint(lines, "ORDER BY" in query)))
    return list(json.loads(saved.read_text()))


def found(name: str, out: Path) -> list[int]:
    files = sorted(str(path) for path in out.rglob("part-*"))
    lines = f"FROM read_csv({files}, header=false, auto_detect=false, delim='|', columns={{line: 'VARCHAR'}})"
    return fingerprint(lines, "ORDER BY" in JOBS[name].query)


def command_for(job: Job, galley: str, data: Path, out: Path) -> list[str]:
    if job.script:
        script = out.with_name("job.tdl")
        script.write_text(job.script.format(data=data, out=out))
        return [galley, "run", str(script)]
    tables = ", ".join(f"{table} AS (SELECT * FROM '{data}/{half}/*.csv')" for table, half in TABLES.items())
    return [galley, "sql", "-c", f"COPY (WITH {tables} {job.query}) TO '{out}' (format csv, header false)"]


def measure(command: list[str], out: Path) -> tuple[float, float, int]:
    """Seconds on the clock and on the processors, and peak resident MiB."""
    shutil.rmtree(out, ignore_errors=True)
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def run_job(name: str, command: list[str], data: Path, out: Path, runs: int) -> tuple[float, float, int]:
    measured = [measure(command, out) for _ in range(runs)]
    if WORKER.submit(found, name, out).result() != WORKER.submit(expected, name, data).result():
        sys.exit(f"{name}: the result of {command} is wrong")
    seconds, busy, peaks = zip(*measured, strict=True)
    return statistics.median(seconds), statistics.median(busy), max(peaks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--galley", required=True, metavar="PROGRAM")
    parser.add_argument("--data", type=Path, default=HERE.parent / "build/bench-data", help="where the input is kept")
    parser.add_argument("--megabytes", type=int, default=2000)
    parser.add_argument("--limit", default="256m")
    parser.add_argument("--jobs", default=",".join(JOBS))
    parser.add_argument("--runs", type=int, default=1)
    options = parser.parse_args()
    data = options.data.resolve() / f"memory-{options.megabytes}"
    WORKER.submit(generate, data, options.megabytes * 1_000_000 // BYTES_IN_ROW).result()
    print(f"{sum(path.stat().st_size for path in data.glob('*/*.csv')) / 1e9:.2f} GB of CSV")
    print(f"{'':12}{'no limit':>19}{options.limit:>19}{'ratio':>8}{'of CPU time':>13}")
    with tempfile.TemporaryDirectory(dir=data.parent) as scratch:
        out = Path(scratch, "out")
        for name in options.jobs.split(","):
            command = command_for(JOBS[name], options.galley, data, out)
            free, bound = (
                run_job(name, [*command, "--memory-limit", limit], data, out, options.runs)
                for limit in ("1024g", options.limit)
            )
            both = "".join(f"{seconds:8.1f} s{peak:5} MiB" for seconds, _, peak in (free, bound))
            print(f"{name:12}{both}{bound[0] / free[0]:8.2f}{bound[1] / free[1]:13.2f}", flush=True)


if __name__ == "__main__":
    main()
