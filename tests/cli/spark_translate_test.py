"""`galley translate --verify`, on a real Spark."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from command import CommandTest, command_line
from spark_context import TIMEOUT, spark_environment

TRANSLATE = ["translate", "--from", "impala", "--to", "spark", "--verify"]


class VerifyTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.scratch / "tmp").mkdir()
        self.environment = spark_environment(self.scratch) | {"TMPDIR": str(self.scratch / "tmp")}

    def verify(self, script, *arguments, **variables):
        return subprocess.run(
            command_line(*TRANSLATE, *arguments),
            cwd=self.folder,
            env=self.environment | variables,
            input=script,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT,
            check=False,
        )

    def test_it_checks_all_and_runs_nothing(self):
        self.write("data/day=1/rows.txt", "precious")
        self.write("schema.sql", "CREATE TABLE shop.items (id INT, `é` STRING, tags ARRAY<STRING>)")
        self.write("conf/spark-defaults.conf", f"spark.sql.warehouse.dir {self.folder}/data\nspark.master nonsense\n")
        before = self.contents(".")
        script = f"""
            CREATE EXTERNAL TABLE sales (n INT) PARTITIONED BY (day INT)
                STORED AS PARQUET LOCATION '{self.folder}/data';
            INSERT OVERWRITE sales PARTITION (day) SELECT id, 1 FROM shop.items;
            USE shop;
            SELECT id + 1, t.item /* it's; /* here */ FROM items, items.tags t;
            CREATE VIEW v AS SELECT id FROM items;
            SELECT id FROM v;
            SELECT x FROM unknown_table;
            SELECT 1 FROM ${{var:name}};
            DROP TABLE default.sales PURGE;
        """
        done = self.verify(script, "--schema", "schema.sql", SPARK_CONF_DIR=str(self.folder / "conf"))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(
            done.stderr,
            r"\nSpark [\d.]+: 4 analyzed, 4 only parsed, 0 rejected, 1 not checked as they hold variables\n",
        )
        self.assertIn("DROP TABLE", done.stdout)
        self.assertEqual(self.contents("."), before)
        self.assertEqual(os.listdir(self.scratch / "tmp"), [])

    def test_it_names_what_spark_rejects(self):
        """The JVM is given checks of our own, as a translation that Spark rejects is a fault to be mended."""
        checks = [
            {"place": "a.sql:1:1", "setup": [], "parse": "SELECT 1 AS 'x'", "analyze": ""},
            {
                "place": "a.sql:2:1",
                "setup": ["CREATE TABLE t (a INT) USING parquet"],
                "parse": "TABLE t",
                "analyze": "",
            },
            {"place": "a.sql:3:1", "setup": [], "parse": "SELECT b FROM t", "analyze": "SELECT b FROM t"},
        ]
        self.write("checks.jsonl", "".join(json.dumps(check) + "\n" for check in checks))
        java = Path(os.environ["JAVA_HOME"], "bin/java")
        self.write("java/bin/java", f"#!/bin/sh\nexec '{java}' \"$@\" < '{self.folder}/checks.jsonl'\n")
        (self.folder / "java/bin/java").chmod(0o755)
        done = self.verify("SELECT 1", "--spark", "3.1", JAVA_HOME=str(self.folder / "java"))
        self.assertEqual(done.returncode, 1)
        self.assertRegex(
            done.stderr,
            r"^a.sql:1:1: error: Spark rejects the translation: .*'x'.*\n"
            r"a.sql:3:1: error: Spark rejects the translation: .*`b`.*\n"
            r"Spark [\d.]+: 0 analyzed, 1 only parsed, 2 rejected\n"
            r"warning: the output is for Spark 3.1, which SPARK_HOME is not\n$",
        )

    def test_it_needs_spark_before_it_begins(self):
        for home, message in [("", "--verify needs Spark, but SPARK_HOME is not set"), (".", "which has no jars")]:
            done = self.verify("SELECT 1", SPARK_HOME=home)
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertIn(message, done.stderr)
