"""The jobs in jobs/ and the queries of TPC-H, as users of Spark SQL would write them.

    spark_peer.py MASTER SETTINGS_JSON    reads a request from each line of its input, and answers in a line

To do the same work as columnarParquet(), it writes uncompressed Parquet with text columns.
"""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from peers import DISTANCES, VISIT_GAP

TYPED = "userid STRING, accuracy DOUBLE, lat DOUBLE, lon DOUBLE, ts BIGINT, kind STRING, speed DOUBLE"
AS_TEXT = TYPED.replace("lat DOUBLE, lon DOUBLE, ts BIGINT", "lat STRING, lon STRING, ts STRING")
EVENT = "user STRUCT<id: STRING>, geo STRUCT<at: ARRAY<DOUBLE>>, order STRUCT<state: STRING, total: DOUBLE>"

QUERIES = {
    "filter": """SELECT userid, upper(kind), int(speed * 3.6D), concat(substr(userid, 1, 4), '-', kind)
        FROM signals WHERE kind != 'idle' AND speed > 5""",
    "ingest": """SELECT /*+ REPARTITION(16, p) */ userid, lat, lon, ts, string(month(t)) AS month,
            string(day(t)) AS day, string(weekday(t) + 1) AS dow, string(hour(t)) AS hour, substr(userid, 1, 1) AS p
        FROM (SELECT *, from_utc_timestamp(timestamp_seconds(bigint(ts)), 'Europe/London') AS t FROM texts
              WHERE accuracy < 50 AND double(lat) BETWEEN -90 AND 90)""",
    "json": """SELECT `user`.id, string(geo.at[1]) AS lat, string(`order`.total) AS total
        FROM events WHERE `order`.state = 'paid'""",
    "join": "SELECT userid, ts, country FROM signals JOIN users USING (userid) WHERE age >= 40",
    "aggregate": "SELECT userid, sum(speed), max(speed), avg(lat) FROM signals GROUP BY 1",
    "mapper": f"""SELECT userid, array_position(d, array_min(d)) - 1
        FROM (SELECT userid, array({DISTANCES}) AS d FROM signals)""",
    "reducer": "SELECT int(speed), count(*) FROM signals GROUP BY 1",
    "visits": f"""SELECT userid, min(ts), max(ts), count(*)
        FROM (SELECT userid, ts, sum(starts) OVER (PARTITION BY userid ORDER BY ts) AS visit
        FROM (SELECT userid, ts, if(ts - lag(ts) OVER (PARTITION BY userid ORDER BY ts) > {VISIT_GAP}, 1, 0) AS starts
        FROM signals)) GROUP BY userid, visit""",
}


def run_job(spark: Any, job: str, data: str, out: str) -> None:
    readers: dict[str, Callable[[], Any]] = {
        "signals": lambda: spark.read.csv(f"{data}/signals", TYPED),
        "texts": lambda: spark.read.csv(f"{data}/signals", AS_TEXT),
        "users": lambda: spark.read.csv(f"{data}/users.csv", "userid STRING, country STRING, age INT"),
        "events": lambda: spark.read.json(f"{data}/events", EVENT),
    }
    for name, read in readers.items():
        if name in QUERIES[job]:
            read().createOrReplaceTempView(name)
    writer = spark.sql(QUERIES[job]).write
    if job in ("ingest", "json"):
        writer.parquet(out, partitionBy="p" if job == "ingest" else None, compression="uncompressed")
    else:
        writer.csv(out)


def main() -> None:
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master(sys.argv[1]).config("spark.sql.session.timeZone", "UTC")
    spark = builder.config(map=json.loads(sys.argv[2])).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    spark.range(100).repartition(4).count()
    known: set[str] = set()
    for line in sys.stdin:
        request, rows = json.loads(line), []
        # As a catalog would have them, tables are looked up just once.
        for table in set(request.get("tables", [])) - known:
            spark.read.parquet(table).createOrReplaceTempView(Path(table).stem)
            known.add(table)
        start = time.perf_counter()
        if "job" in request:
            run_job(spark, **request)
        else:
            rows = spark.sql(request["query"]).collect()
        print(json.dumps([time.perf_counter() - start, rows], default=str), flush=True)
    spark.stop()


if __name__ == "__main__":
    main()
