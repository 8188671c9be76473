"""Runs SQL on the Spark of this Python, with its default settings in the time zone UTC.

Each line of standard input is a JSON object with `statements`, and each line of standard output the answer:
the last statement's `names`, `types` and `rows` of texts, or an `error`.
"""

from __future__ import annotations

import json
import os
import sys
import tempfile
from typing import Any

from pyspark.sql import SparkSession

# None of these changes a result.
SETTINGS = {
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.maxPlanStringLength": "100",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=240m -Xss16m",
}


def start(warehouse: str) -> SparkSession:
    os.environ.pop("SPARK_HOME", None)
    os.environ.update(JAVA_HOME=f"{sys.prefix}/lib/jvm", PYSPARK_PYTHON=sys.executable)
    builder = SparkSession.builder.master("local[1]")
    for name, value in {**SETTINGS, "spark.sql.session.timeZone": "UTC", "spark.sql.warehouse.dir": warehouse}.items():
        builder = builder.config(name, value)
    spark = builder.getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    return spark


def answer(spark: SparkSession, statements: list[str]) -> dict[str, Any]:
    try:
        frame = [spark.sql(statement) for statement in statements][-1]
        fields = frame.schema.fields
        names = [f"c{place}" for place in range(len(fields))]
        texts = frame.toDF(*names).selectExpr(*(f"CAST({name} AS STRING)" for name in names)).collect() if names else []
    except Exception as error:
        return {"error": str(error)[:600]}
    types = [field.dataType.simpleString() for field in fields]
    return {"names": [field.name for field in fields], "types": types, "rows": [list(row) for row in texts]}


def main() -> None:
    # Spark's launcher writes to standard output too.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    with tempfile.TemporaryDirectory() as warehouse:
        spark = start(warehouse)
        for line in sys.stdin:
            print(json.dumps(answer(spark, json.loads(line)["statements"])), file=answers, flush=True)
        spark.stop()


if __name__ == "__main__":
    main()
