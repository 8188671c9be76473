"""The tasks of a cluster write files and read databases by themselves, with the results of a local run."""

import re
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import servers
from command import CommandTest
from postgres_support import Logs, PostgresTest, name_of, wait_for_sleep
from s3_case import S3Test

CLUSTER = ("--workers", "3")

# Three files, so that there are three tasks. The last row is no number.
ROWS = {f"in/{file}.csv": [(n, f"c{n % 3}") for n in range(file * 10, file * 10 + 10)] for file in range(3)}
CREATE = "CREATE t csv FROM 'in' PARTITION 5;"


class Files(CommandTest):
    """`self.root` is where outputs go, and `self.found` gives what is there."""

    def setUp(self):
        super().setUp()
        for name, rows in ROWS.items():
            self.write(name, "n,city,x\n" + "".join(f"{n},{city},{'?' if n == 29 else n}\n" for n, city in rows))

    def run_either(self, text, *flags, status=0):
        self.write("job", text)
        language = "run" if text.startswith("CREATE") else "sql"
        return self.galley(language, "job", "--seed", "1", *flags, status=status).stderr

    def as_locally(self, text, before=None):
        """The files and the warnings of leftovers, which must be the same either way."""
        outcomes = []
        for flags in ((), CLUSTER):
            self.reset(before or {})
            warnings = [line for line in self.run_either(text, *flags).splitlines() if "will stay" in line]
            outcomes.append((self.found(), warnings))
        self.assertEqual(outcomes[0], outcomes[1])
        return outcomes[1]


class EveryStore:
    def test_every_format_gives_the_files_of_a_local_run(self):
        formats = ["hadoopText(@codec='GZ')", "csv", "json", "parquet", "columnarParquet"]
        script = [CREATE, "SELECT * FROM t INTO few WHERE n = 7;", "SELECT * FROM t INTO none WHERE n < 0;"]
        script += [f"COPY t, few, none {to} INTO '{self.root}/{at}';" for at, to in enumerate(formats)]
        script += ["ALTER t TRANSFORM columnarToPoint(@lat_column='n', @lon_column='n');"]
        script += [f"COPY t {to} INTO '{self.root}/{to}';" for to in ("geojson", "geoparquet")]
        files, _ = self.as_locally("\n".join(script), {"1/t/part-00009.csv": "stale", "1/t/notes": "kept"})
        self.assertEqual(files["1/t/notes"], b"kept")
        self.assertNotIn("1/t/part-00009.csv", files)
        self.assertEqual(sum(text.count(b"\n") - 1 for name, text in files.items() if "1/t/part" in name), 30)
        self.assertEqual({name.split("/")[0] for name in files}, {*"01234", "geojson", "geoparquet"})

    def test_one_file(self):
        copies = [f"COPY (SELECT * FROM 'in/*.csv') TO '{self.root}/all.{kind}';" for kind in ("csv", "parquet")]
        copies += [f"COPY (SELECT * FROM 'in/*.csv' WHERE n < 0) TO '{self.root}/none.csv'"]
        files, _ = self.as_locally("\n".join(copies), {"all.csv": "old"})
        self.assertEqual((files["all.csv"].count(b"\n"), files["none.csv"]), (31, b"n,city,x\n"))

    def test_each_task_of_a_query_writes_a_part(self):
        self.reset({"t/part-00007.csv": "stale"})
        self.run_either(f"COPY (SELECT n FROM 'in/*.csv' WHERE n IN (3, 25)) TO '{self.root}/t' (format csv)", *CLUSTER)
        self.assertEqual(self.found(), {"t/part-00000.csv": b"n\n3\n", "t/part-00002.csv": b"n\n25\n"})
        files, _ = self.as_locally(f"COPY (SELECT n FROM 'in/*.csv' WHERE n < 0) TO '{self.root}/t' (format csv)")
        self.assertEqual(files, {"t/part-00000.csv": b"n\n"})

    def test_partitioned_folders(self):
        before = {"t/city=old/part-00000.csv": "a", "t/city=c1/part-00009.csv": "b", "t/city=c1/theirs.csv": "c"}

        def copy(condition, mode, before):
            options = f"@partition_by='city', @partition_overwrite='{mode}'"
            select = f"CREATE s csv FROM 'in' PARTITION 5; SELECT * FROM s INTO t WHERE {condition};"
            return self.as_locally(f"{select} COPY t csv({options}) INTO '{self.root}';", before)

        for mode in ("all", "written"):
            files, (warning,) = copy("n >= 0", mode, before)
            self.assertIn("city=c1/theirs.csv will stay", warning)
            self.assertEqual("t/city=old/part-00000.csv" in files, mode == "written")
            self.assertNotIn("t/city=c1/part-00009.csv", files)
        self.assertEqual(list(copy("n < 0", "all", {})[0]), ["t/part-00000.csv"])
        self.assertEqual(list(copy("n < 0", "written", {})[0]), ["t/city=__HIVE_DEFAULT_PARTITION__/part-00000.csv"])
        self.assertEqual(sorted(copy("n < 0", "written", before)[0]), sorted(before))

    def test_the_tasks_of_a_query_share_partitioned_folders(self):
        self.reset({})
        # Only the first task has a `month` that is no INT.
        query = "SELECT n, bigint(n % 2) AS odd, lpad(string(n div 10 + 9), 2, '0') AS month FROM 'in/*.csv'"
        self.run_either(f"COPY ({query}) TO '{self.root}/t' (partition_by (odd, month))", *CLUSTER)
        self.assertEqual(len(self.found()), 6)
        check = f"SELECT count(*), sum(n), min(month), min(typeof(odd)) FROM '{self.root}/t'"
        self.assertEqual(self.galley("sql", "--format", "csv", "-c", check).stdout.splitlines()[1], "30,435,09,bigint")

    def test_a_failure_of_the_last_task_leaves_nothing_of_the_others(self):
        self.reset({"t/part-00000.csv": "old"})
        copy = f"COPY (SELECT int(x) AS x FROM 'in/*.csv') TO '{self.root}/t' (format csv)"
        self.assertIn("2.csv:11", self.run_either(copy, *CLUSTER, status=1))
        self.assertEqual(self.found(), {"t/part-00000.csv": b"old"})


class LocalFolderTest(EveryStore, Files):
    root = "out"

    def reset(self, files):
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        for name, text in files.items():
            self.write(f"out/{name}", text)

    def found(self):
        self.assertEqual(list(self.folder.rglob(".galley*")), [])
        paths = (path for path in (self.folder / "out").rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder / "out")): path.read_bytes() for path in paths}


class BucketTest(EveryStore, Files, S3Test):
    def reset(self, files):
        for key in self.bucket.keys():
            self.bucket.request("DELETE", key)
        self.put(files)

    def found(self):
        self.assertEqual(self.bucket.unfinished_uploads(), [])
        return {key: self.bucket.get(key) for key in self.bucket.keys()}

    def test_nothing_is_seen_before_the_commit_and_uploads_of_others_stay(self):
        _, started = self.bucket.request("POST", "t/part-00000.csv", uploads="")
        # MinIO lists an upload in every bucket.
        upload = re.search("<UploadId>(.*?)<", started.decode())[1]
        self.addCleanup(self.bucket.request, "DELETE", "t/part-00000.csv", uploadId=upload)
        seen = []
        proxy = self.proxy(lambda request: seen.extend(self.bucket.keys()) if request.method == "PUT" else None)
        copy = "COPY (SELECT {} AS x FROM 'in/*.csv') TO '{}/t' (format csv)"
        self.run_either(copy.format("int(x)", self.root), *CLUSTER, status=1)
        self.assertIn("/t/part-00001.csv?partNumber=1", " ".join(request.target for request in proxy.requests))
        self.run_either(copy.format("n", self.root), *CLUSTER)
        self.assertEqual((seen, len(self.bucket.keys())), ([], 3))
        self.assertEqual(self.bucket.unfinished_uploads(), ["t/part-00000.csv"])

    def test_a_task_that_ends_after_the_driver_aborts_its_own_uploads(self):
        # This is what the server answers once the driver has closed the group of uploads.
        closed = re.compile(r"/\.galley-\w+\?partNumber")
        proxy = self.proxy(lambda request: 404 if closed.search(request.target) else None)
        error = self.run_either(f"COPY (SELECT 1 AS a) TO '{self.root}/t' (format csv)", *CLUSTER, status=1)
        self.assertIn("the driver has ended the COPY", error)
        aborts = [request.target for request in proxy.requests if request.method == "DELETE"]
        self.assertIn(f"{self.bucket.name}/t/part-00000.csv?", aborts[0])
        self.assertEqual(self.found(), {})


class DatabaseTest(PostgresTest):
    def fill(self, server=None, first=0, last=9999):
        (server or self.server).sql(
            f"""CREATE TABLE {self.table} (k int PRIMARY KEY, s text);
            INSERT INTO {self.table} SELECT k, 's' || k % 7 FROM generate_series({first}, {last}) k;
            ANALYZE {self.table}"""
        )

    def jdbc(self):
        login = f"@user='{servers.Postgres.USER}', @password='{servers.Postgres.PASSWORD}'"
        return f"jdbcColumnar(@url='jdbc:{name_of(self.server)}', {login})"

    def tdl(self, *statements, flags=CLUSTER, status=0):
        self.write_script(*statements)
        return self.galley("run", "job.tdl", "--seed", "1", *flags, status=status).stderr

    def assert_tasks_share_a_snapshot(self, log, tasks):
        imported = re.findall(r"SET TRANSACTION SNAPSHOT '(.*?)'", log)
        self.assertEqual((len(imported), len(set(imported))), (tasks, 1))
        self.assertEqual(log.count("synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0"), tasks)

    def test_tasks_read_the_splits_with_no_more_connections_than_allowed(self):
        self.fill()
        query = "SELECT k, rand() AS r FROM t WHERE k >= 100 AND k % 500 = 0"
        for connections in (3, 1):
            view = self.view(split_rows=1000, connections=connections, schema="k INT")
            expected = self.rows(view, query, flags=("--seed", "1"))
            logs = Logs(self.server)
            self.assertEqual(self.rows(view, query, flags=("--seed", "1", *CLUSTER)), expected)
            self.assertEqual((logs.connections(), len(logs.queries()[0])), ([connections], 10))
            if connections > 1:
                self.assert_tasks_share_a_snapshot(logs.texts()[0], connections - 1)

    def test_tasks_do_not_see_what_is_committed_after_the_scan_began(self):
        self.fill()
        # The first task waits until the rows have been deleted. A sequence is outside all snapshots.
        self.server.sql(
            f"""CREATE SEQUENCE go_{self.table}; CREATE FUNCTION wait_{self.table}() RETURNS boolean LANGUAGE plpgsql AS
            $$ BEGIN WHILE NOT is_called FROM go_{self.table} LOOP PERFORM pg_sleep(0.01); END LOOP;
            RETURN true; END $$"""
        )
        query = f"SELECT k FROM {self.table} WHERE k % 2 BETWEEN ? AND ? AND (SELECT wait_{self.table}())"
        self.write_script(f"CREATE t {self.jdbc()} FROM '{query}' PARTITION 2;", "COPY t hadoopText INTO 'out';")
        with ThreadPoolExecutor() as pool:
            run = pool.submit(self.galley, "run", "job.tdl", *CLUSTER)
            wait_for_sleep(self.server)
            self.server.sql(f"DELETE FROM {self.table}; SELECT nextval('go_{self.table}')")
            run.result()
        self.assertEqual("".join(self.contents("out").values()).count("\n"), 10000)

    def test_shards(self):
        shards = [self.server, servers.postgres(1)]
        self.fill(shards[0], 0, 4999)
        self.fill(shards[1], 5000, 9999)
        view = self.view(on=shards, shard_key="k", shard_bounds="5000", split_rows=1000)
        queries = [
            "SELECT * FROM t ORDER BY k DESC",
            "SELECT s, count(*), max(k) FROM t GROUP BY s ORDER BY s",
            "SELECT count(*) FROM (SELECT s FROM t LIMIT 7000)",
            "SELECT count(DISTINCT k + 1) FROM t",
            "SELECT k FROM t JOIN (SELECT id * 3000 AS id FROM range(5)) ON k = id ORDER BY k",
        ]
        self.assertEqual(self.rows(view, *queries, flags=CLUSTER), self.rows(view, *queries))
        logs = Logs(*shards)
        self.assertEqual(self.rows(view, "SELECT k FROM t WHERE k = 7000", flags=CLUSTER), [(7000,)])
        self.assertEqual(logs.connections()[0], 0)
        self.assert_tasks_share_a_snapshot(logs.texts()[1], 1)

    def test_the_partitions_of_a_query_are_read_by_tasks(self):
        self.fill(last=99)
        create = f"CREATE t {self.jdbc()} FROM 'SELECT * FROM {self.table} WHERE k % 4 BETWEEN ? AND ?' PARTITION 4;"
        self.tdl(create, "COPY t csv INTO 'local';", flags=())
        logs = Logs(self.server)
        self.tdl(create, "COPY t csv INTO 'cluster';")
        self.assertEqual(self.contents("cluster"), self.contents("local"))
        self.assert_tasks_share_a_snapshot(logs.texts()[0], 4)

    def test_a_query_that_tasks_run_changes_nothing(self):
        self.fill(last=9)
        query = f"DELETE FROM {self.table} WHERE k BETWEEN ? AND ? RETURNING k"
        error = self.tdl(f"CREATE t {self.jdbc()} FROM '{query}' PARTITION 2;", "COPY t csv INTO 'out';", status=1)
        self.assertIn("read-only", error)
        self.assertEqual(self.server.sql(f"SELECT count(*) FROM {self.table}"), ["10"])

    def test_a_row_keeps_its_place_when_it_is_sent_on(self):
        self.fill(last=9)
        with closing(sqlite3.connect(self.folder / "a.db")) as database:
            database.executescript("CREATE TABLE t (s); INSERT INTO t VALUES ('1'), ('x')")
        for create, place in [
            (f"postgres(@urls='{self.server.url()}') FROM '{self.table}'", f"'{self.table}' on {name_of(self.server)}"),
            (f"{self.jdbc()} FROM 'SELECT s FROM {self.table}'", f"{name_of(self.server)}, row 1"),
            ("jdbcColumnar(@url='jdbc:sqlite:a.db') FROM 'SELECT s FROM t'", "a.db, row 2"),
        ]:
            script = [f"CREATE t {create};", "COPY t csv INTO 'once';", "CREATE u AS SELECT int(s) AS a FROM t;"]
            self.assertIn(f"{place}: error:", self.tdl(*script, "COPY u csv INTO 'out';", status=1))

    def test_a_task_that_cannot_connect_says_why_without_the_password(self):
        self.fill()
        user = f"one_{self.table}"
        self.server.sql(f"CREATE USER {user} PASSWORD '{servers.Postgres.PASSWORD}' CONNECTION LIMIT 1")
        self.server.sql(f"GRANT SELECT ON {self.table} TO {user}")
        view = self.view(user=user, schema="k INT")
        error = self.run_sql(view, "SELECT k FROM t", flags=CLUSTER, status=1).stderr
        self.assertRegex(error, "(?s)too many connections.*with connections 1 only the driver reads")

    def test_a_table_gets_all_rows_or_none(self):
        self.fill()
        view, total = self.view(split_rows=1000), f"SELECT count(*), min(k) FROM {self.table}"
        self.run_sql(view, self.copy("SELECT k + 1 AS k, s FROM t", mode="overwrite"), flags=CLUSTER)
        self.assertEqual(self.server.sql(total), ["10000|1"])
        for fault in ("k div (10000 - k)", "least(k, 9999)"):
            self.run_sql(view, self.copy(f"SELECT {fault} AS k FROM t", mode="overwrite"), flags=CLUSTER, status=1)
            self.assertEqual(self.server.sql(total), ["10000|1"])

    def test_the_rows_of_a_partition_reach_a_table_in_their_order(self):
        self.fill(last=999)
        self.server.sql(f"CREATE TABLE {self.table}_copy (k int, place serial)")
        query = f"SELECT k FROM {self.table} WHERE k % 3 BETWEEN ? AND ? ORDER BY k DESC"
        self.tdl(
            f"CREATE t {self.jdbc()} FROM '{query}' PARTITION 3;", f"COPY t {self.jdbc()} INTO '{self.table}_copy (k)';"
        )
        found = self.server.sql(f"SELECT k FROM {self.table}_copy ORDER BY k % 3, place")
        self.assertEqual(found, [str(k) for k in sorted(range(1000), key=lambda k: (k % 3, -k))])
