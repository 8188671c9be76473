"""Every store and kind of file is read and written on real Spark, with the results of a local run."""

import gzip
import os
import sqlite3
from contextlib import closing
from unittest import mock

import servers
from buckets import Bucket
from postgres_support import Logs, PostgresTest, name_of
from spark_context import LOCAL_CLUSTER, SharedContext

NUMBERS = "SELECT id, id % 4 AS k, md5(string(id)) AS text FROM range(3000)"


class ConnectorTest(PostgresTest):
    @classmethod
    def setUpClass(cls):
        store = servers.s3()
        login = {
            "AWS_ENDPOINT_URL_S3": store.endpoint,
            "AWS_ACCESS_KEY_ID": store.ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": store.SECRET_KEY,
            "AWS_SESSION_TOKEN": "",
            "AWS_REGION": store.REGION,
        }
        # The executors of a local cluster inherit them. spark_standalone_test.py sets spark.executorEnv.
        cls.enterClassContext(mock.patch.dict(os.environ, login))
        cls.context = cls.enterClassContext(SharedContext(LOCAL_CLUSTER, {"spark.galley.minTaskBytes": "1"}))

    def on_spark(self, *arguments):
        done = self.context.run(arguments)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done

    def query(self, run, *statements):
        return run("sql", "--format", "csv", "-c", ";\n".join(statements)).stdout.splitlines()[1:]

    def rows_as_locally(self, *statements):
        rows = self.query(self.on_spark, *statements)
        self.assertEqual(rows, self.query(self.galley, *statements))
        return rows

    def run_both_ways(self, *statements):
        """`$side` is `spark` in one run, and `local` in the other."""
        self.write_script(*statements)
        self.on_spark("run", f"{self.folder}/job.tdl", "-D", "side=spark")
        self.galley("run", "job.tdl", "-D", "side=local")

    def files_as_locally(self):
        found, expected = (
            {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}
            for root in (self.folder / "spark", self.folder / "local")
        )
        self.assertEqual(sorted(found), sorted(expected))
        self.assertTrue(found == expected)
        return found

    def fill(self, server, first, last):
        server.sql(
            f"""CREATE TABLE {self.table} (k int PRIMARY KEY, s text);
            INSERT INTO {self.table} SELECT k, 's' || k % 7 FROM generate_series({first}, {last}) k;
            ANALYZE {self.table}"""
        )

    def test_tasks_read_the_shards_of_postgres(self):
        shards = [self.server, servers.postgres(1)]
        self.fill(shards[0], 0, 2999)
        self.fill(shards[1], 3000, 5999)
        view = self.view(on=shards, shard_key="k", shard_bounds="3000", split_rows=1000)
        logs = Logs(*shards)
        self.assertEqual(len(self.rows_as_locally(view, "SELECT k, md5(s) FROM t ORDER BY k DESC")), 6000)
        for log in logs.texts():
            self.assertIn("SET TRANSACTION SNAPSHOT", log)

    def test_a_table_of_postgres_is_read_and_replaced(self):
        self.fill(self.server, 0, 4999)
        copy = self.copy("SELECT k + 1 AS k, md5(s) AS s FROM t", mode="overwrite")
        expected = self.server.sql(f"SELECT k + 1, md5(s) FROM {self.table} ORDER BY k")
        self.query(self.on_spark, self.view(split_rows=1000), copy)
        self.assertEqual(self.server.sql(f"SELECT * FROM {self.table} ORDER BY k"), expected)

    def test_jdbc_reads_postgres_and_writes_and_reads_sqlite(self):
        self.fill(self.server, 0, 999)
        for side in ("spark", "local"):
            with closing(sqlite3.connect(self.folder / f"{side}.db")) as database:
                database.executescript("CREATE TABLE copied (k INT, s TEXT)")
        login = f"@user='{servers.Postgres.USER}', @password='{servers.Postgres.PASSWORD}'"
        sqlite = f"jdbcColumnar(@url='jdbc:sqlite:{self.folder}/' || $side || '.db')"
        self.run_both_ways(
            f"CREATE theirs jdbcColumnar(@url='jdbc:{name_of(self.server)}', {login})",
            f"  FROM 'SELECT * FROM {self.table} WHERE k % 4 BETWEEN ? AND ?' PARTITION 4;",
            f"COPY theirs {sqlite} INTO 'copied';",
            f"CREATE t {sqlite} FROM 'SELECT * FROM copied WHERE k % 3 BETWEEN ? AND ? ORDER BY k' PARTITION 3;",
            f"COPY t csv INTO '{self.folder}/' || $side;",
        )
        self.assertEqual(sum(text.count(b"\n") - 1 for text in self.files_as_locally().values()), 1000)

    def test_s3_is_read_and_written(self):
        bucket = Bucket(servers.s3())
        for file in range(3):
            bucket.put(f"in/{file}.csv", "n\n" + "".join(f"{n}\n" for n in range(file, 3000, 3)))
        bucket.put("spark/t/part-00009.csv", "stale")
        self.run_both_ways(
            f"CREATE t csv FROM 's3://{bucket.name}/in' PARTITION 4;",
            f"COPY t csv INTO 's3://{bucket.name}/' || $side;",
        )
        parts = bucket.contents("spark/")
        self.assertEqual(parts, bucket.contents("local/"))
        self.assertEqual(sum(text.count("\n") - 1 for text in parts.values()), 3000)
        self.assertEqual(bucket.unfinished_uploads(), [])

    def test_the_threads_of_many_remote_calls_leave_the_heaps_sound(self):
        bucket = Bucket(servers.s3())
        for rows in range(1, 11):
            copy = f"COPY (SELECT id, id AS k FROM range({rows})) TO 's3://{bucket.name}/t' (PARTITION_BY (k))"
            count = f"SELECT count(*) FROM 's3://{bucket.name}/t'"
            self.assertEqual(self.query(self.on_spark, copy, count), [str(rows)])

    def test_partitioned_folders_are_written_and_read(self):
        self.query(self.on_spark, f"COPY ({NUMBERS}) TO '{self.folder}/t' (FORMAT parquet, PARTITION_BY (k))")
        self.assertEqual(sorted(os.listdir(self.folder / "t")), [f"k={k}" for k in range(4)])
        query = "SELECT id, k, text FROM {} WHERE k > 1 ORDER BY id"
        rows = self.rows_as_locally(query.format(f"'{self.folder}/t'"))
        self.assertEqual(len(rows), 1500)
        self.assertEqual(rows, self.query(self.galley, query.format(f"({NUMBERS})")))

    def test_compressed_text_is_read_and_written(self):
        for file in range(3):
            self.write(f"in/{file}.gz", gzip.compress("".join(f"{n}\n" for n in range(file, 3000, 3)).encode()))
        self.run_both_ways(
            f"CREATE t hadoopText FROM '{self.folder}/in' PARTITION 4;",
            f"COPY t hadoopText(@codec='GZ') INTO '{self.folder}/' || $side;",
        )
        lines = b"".join(map(gzip.decompress, self.files_as_locally().values())).split()
        self.assertEqual(sorted(map(int, lines)), list(range(3000)))
