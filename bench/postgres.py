"""Times the copying of a PostgreSQL table to Parquet, beside psql's \\copy of it to a file.

    postgres.py --command 'build/galley sql' [--rows N] [--runs N]

It starts a server of its own on loopback. Both times include start-up and syncing the output.
"""

from __future__ import annotations

import argparse
import importlib
import os
import shlex
import statistics
import sys
import tempfile
from pathlib import Path

import duckdb
import etl

MOST_RATIO = 1.3
MOST_MIB = 300

TABLE = """
CREATE TABLE orders AS SELECT
  id, (id * 7919 % 100000)::int AS customer, (id * 104729 % 1000000 / 100.0)::numeric(12, 2) AS amount,
  sin(id) AS score, timestamptz '2024-01-01 00:00+00' + id * interval '1.37 s' AS placed,
  date '2024-01-01' + (id % 366)::int AS due, id % 3 = 0 AS is_paid,
  (ARRAY['new', 'packed', 'sent', 'returned'])[id % 4 + 1] AS state,
  CASE WHEN id % 10 > 0 THEN md5(id::text) END AS note
FROM generate_series(1, {rows}::bigint) id;
ALTER TABLE orders ADD PRIMARY KEY (id);
VACUUM ANALYZE orders;
CHECKPOINT;
"""
TOTALS = "SELECT count(*), sum(id), sum(amount), count(note), max(note), max(due) FROM {}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default="build/galley sql")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    sys.path += [str(etl.HERE.parent / folder) for folder in ("tests", "tests/cli")]
    servers = importlib.import_module("servers")
    server = servers.Postgres(log_statement="none", wal_level="minimal", max_wal_senders=0)
    server.sql(TABLE.format(rows=options.rows))
    os.sync()

    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        view = f"CREATE TEMPORARY VIEW t USING postgres OPTIONS (urls '{server.url()}', table 'orders')"
        galley = [*shlex.split(options.command), "-c", f"{view}; COPY t TO '{out}/orders.parquet'"]
        psql = [str(servers.PROGRAMS / "psql"), "-X", "-d", server.url(), "-c", f"\\! mkdir '{out}'"]
        psql += ["-c", f"\\copy orders TO '{out}/orders.tsv'"]
        pairs = [(etl.measure(psql, out, False), etl.measure(galley, out, False)) for _ in range(options.runs)]
        (written,) = duckdb.sql(TOTALS.format(f"'{out}/orders.parquet'")).fetchall()
    if ["|".join(map(str, written))] != server.sql(TOTALS.format("orders")):
        sys.exit("the Parquet file does not have the table's rows")

    theirs, ours = (statistics.median(seconds for seconds, _ in runs) for runs in zip(*pairs, strict=True))
    mib = max(peak for _, (_, peak) in pairs)
    print(f"psql \\copy to a file {theirs:6.2f} s")
    print(f"galley to Parquet    {ours:6.2f} s   {ours / theirs:.2f} times as long (limit {MOST_RATIO})", end="")
    print(f"   {mib} MiB (limit {MOST_MIB})")
    return int(ours > MOST_RATIO * theirs or mib >= MOST_MIB)


if __name__ == "__main__":
    sys.exit(main())
