"""Spark's executors read PostgreSQL and write to S3, and are killed as they do."""

import os
import signal
import subprocess

import servers
from buckets import Bucket, Proxy
from postgres_support import Logs, PostgresTest
from spark_context import SharedContext


def executors_of(driver):
    found = subprocess.run(["pgrep", "-P", str(driver.pid), "-f", "ExecutorBackend"], capture_output=True, check=True)
    return map(int, found.stdout.split())


class LossTest(PostgresTest):
    def test_a_repeated_task_reads_the_same_rows_and_only_its_upload_counts(self):
        self.server.sql(f"CREATE TABLE {self.table} AS SELECT k FROM generate_series(0, 9999) k")
        store = servers.s3()
        bucket = Bucket(store)
        bucket.put("t/part-00007.csv", "stale")
        events = self.folder / "events"
        events.mkdir()
        logging = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": events, "spark.eventLog.compress": "false"}
        killed = []

        def kill_at_first_upload(request):
            if not killed and "/t/part-00000.csv?partNumber" in request.target:
                self.server.sql(f"DELETE FROM {self.table}")
                killed.extend(executors_of(context.driver))
                for executor in killed:
                    os.kill(executor, signal.SIGKILL)

        proxy = self.enterContext(Proxy(store, kill_at_first_upload))
        reach = f"endpoint '{proxy.endpoint}', region '{store.REGION}', "
        reach += f"secret_key '{store.SECRET_KEY}', access_key '{store.ACCESS_KEY}'"
        copy = f"COPY (SELECT k FROM t) TO 's3://{bucket.name}/t' ({reach}, format csv)"
        logs = Logs(self.server)
        with SharedContext(conf=logging) as context:
            done = context.run(["sql", "-c", f"{self.view(connections=2)}; {copy}"])

        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertGreater(logs.texts()[0].count("SET TRANSACTION SNAPSHOT"), 1)
        self.assertEqual(bucket.keys(), ["t/part-00000.csv"])
        self.assertTrue(bucket.get("t/part-00000.csv").decode().split() == ["k", *map(str, range(10000))])
        self.assertEqual(bucket.unfinished_uploads(), [])
        said = "".join(path.read_text() for path in events.rglob("*") if path.is_file() and path.suffix != ".crc")
        self.assertIn("secret_key '***'", said)
        for secret in (store.SECRET_KEY, servers.Postgres.PASSWORD):
            self.assertFalse(secret in said + done.stderr)
