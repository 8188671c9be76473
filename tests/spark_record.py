"""Asks Apache Spark for the results of the SQL cases in tests/sql/.

spark_record.py FILE...            fills in those that are missing
spark_record.py --check FILE...    compares all that are there
"""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

import sqlfile
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

SETTINGS = {
    "spark.sql.ansi.enabled": "true",
    "spark.sql.ansi.doubleQuotedIdentifiers": "true",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.host": "127.0.0.1",
}


def start() -> SparkSession:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", AWS_EC2_METADATA_DISABLED="true")
    spark = SparkSession.builder.master("local[1]").config(map=SETTINGS).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    return spark


def answer(spark: SparkSession, case: sqlfile.Case) -> tuple[list[str], str]:
    """The result, and Spark's message if that is an error."""
    try:
        frame = spark.sql(case.statement)
        names = [f"c{place}" for place in range(len(frame.columns))]
        rows = frame.toDF(*names).selectExpr(*(f"CAST({name} AS STRING)" for name in names)).collect()
    except (PySparkException, Py4JJavaError) as error:
        return [sqlfile.ERROR], str(error).split("\n")[0][:200]
    return case.result([list(row) for row in rows]), ""


def record(spark: SparkSession, path: Path, checks: bool) -> int:
    """Returns how many results differ."""
    cases, differences = sqlfile.load(path), 0
    for case in cases:
        if case.is_setup:
            spark.sql(case.text.replace("CREATE TEMPORARY", "CREATE OR REPLACE TEMPORARY", 1))
        elif not case.expected:
            case.expected, message = answer(spark, case)
            print(f"{case.text}  ->  {message or ' / '.join(case.expected)}")
        elif checks and (got := answer(spark, case)[0]) != ([sqlfile.ERROR] if case.fails else case.expected):
            print(f"{path.name}:{case.line}: {case.text}\nhere  {case.expected}\nSpark {got}")
            differences += 1
    sqlfile.save(path, cases)
    return differences


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("files", nargs="+", type=Path)
    options = parser.parse_args()
    spark = start()
    # Spark has no say in what only Galley does.
    paths = [path for path in options.files if not path.name.startswith("galley_")]
    differences = sum(record(spark, path, options.check) for path in paths)
    print(f"{differences} results differ from Spark {spark.version}'s")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
