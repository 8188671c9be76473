"""Several PostgreSQL servers as one table: what each is sent, large tables, transactions, and servers that die."""

import re
import signal

import servers
from command import TIMEOUT
from postgres_support import Logs, PostgresTest, name_of, wait_for_sleep

BOUNDS = {"shard_key": "k", "shard_bounds": "1000,2000"}
ROWS = """SELECT k, k % 7 AS g, (k * 1.25)::numeric(9,2) AS price, nullif(k * 7919 % 500, 0) AS scattered,
    CASE k % 3 WHEN 0 THEN 'a' WHEN 1 THEN 'B' END || k AS s FROM generate_series({}, {}) k"""


class ShardTest(PostgresTest):
    def setUp(self):
        super().setUp()
        self.shards = [servers.postgres(number) for number in range(3)]

    def on_each(self, statements):
        return [shard.sql(statements) for shard in self.shards]

    def fill(self):
        for number, shard in enumerate(self.shards):
            shard.sql(
                f"""CREATE TABLE {self.table} AS {ROWS.format(1000 * number, 1000 * number + 999)};
                ALTER TABLE {self.table} ADD PRIMARY KEY (k); CREATE INDEX ON {self.table} (scattered);
                ANALYZE {self.table}"""
            )
        self.sharded = self.view(on=self.shards, **BOUNDS)


class ReadingTest(ShardTest):
    def test_a_shard_outside_the_range_gets_no_connection(self):
        self.fill()
        for where, count, asked, sent in [
            ("1500 < k AND k < 2010", 509, [False, True, True], '"k" > 1500 AND "k" < 2010'),
            ("k > 1999", 1000, [False, False, True], '"k" > 1999'),
            ("k BETWEEN 1000 AND 1999", 1000, [False, True, False], '"k" >= 1000 AND "k" <= 1999'),
            ("k IN (5, 2500)", 2, [True, False, True], '"k" IN (5, 2500)'),
        ]:
            with self.subTest(where):
                logs = Logs(*self.shards)
                self.assertEqual(len(self.rows(self.sharded, f"SELECT s FROM t WHERE {where}")), count)
                self.assertEqual([number > 0 for number in logs.connections()], asked)
                self.assertEqual(
                    [[sent in query for query in own] for own in logs.queries()], [[True] * n for n in asked]
                )
                self.assertNotIn("price", str(logs.queries()))
        plan = self.run_sql(self.sharded, "EXPLAIN ANALYZE SELECT s FROM t WHERE k < 7").stdout
        for line in ('"k" < 7', "1 of 3 shards", "2 of 3 shards skipped"):
            self.assertIn(line, plan)

    def test_the_columns_are_looked_up_on_a_shard_that_a_later_condition_allows(self):
        self.fill()
        for statements in [
            ["WITH u AS (SELECT * FROM t) SELECT count(*) FROM u WHERE k >= 2500"],
            ["CREATE TEMPORARY VIEW u AS SELECT * FROM t", "SELECT count(*) FROM u WHERE 2500 <= u.k AND k < 9000"],
            ["SELECT count(*) FROM t WHERE NOT (k < 2500)"],
            ["SELECT count(*) FROM t JOIN range(1) ON k BETWEEN 2500 AND 9000"],
        ]:
            with self.subTest(statements):
                logs = Logs(*self.shards)
                self.assertEqual(self.rows(self.sharded, *statements), [(500,)])
                self.assertEqual(logs.connections()[:2], [0, 0])
        urls = ",".join(shard.url() for shard in self.shards)
        for number, reading in enumerate(
            [
                "SELECT k FROM t INTO u WHERE 2997 < k AND k < 86400",
                "SELECT k FROM t INTO u WHERE k >= $least",
                "SELECT k FROM t INTO u WHERE k BETWEEN 2998 AND 5000",
                "CREATE u AS SELECT k FROM t WHERE k IN (2998, 2999)",
            ]
        ):
            with self.subTest(reading):
                logs = Logs(*self.shards)
                self.run_script(
                    f"LET $least = 2998; CREATE t postgres(@urls='{urls}', @shard_key='k', @shard_bounds=[1000, 2000])",
                    f"FROM '{self.table}'; {reading}; COPY u hadoopText() INTO 'out{number}';",
                )
                self.assertEqual(sorted(self.contents(f"out{number}")["u/part-00000"].split()), ["2998", "2999"])
                self.assertEqual(logs.connections()[:2], [0, 0])

    def test_a_shard_that_is_down_fails_only_the_queries_that_need_it(self):
        self.fill()
        view = self.view(on=[self.server.url("gone"), *self.shards[1:]], **BOUNDS)
        self.assertEqual(self.rows(view, "SELECT count(*) FROM t WHERE k div 10 = 250"), [(10,)])
        self.assertIn(f"cannot connect to {name_of(self.server, 'gone')}", self.error(view, "SELECT count(*) FROM t"))

    def test_with_a_schema_a_script_asks_no_other_shard(self):
        self.fill()
        logs, urls = Logs(*self.shards), ",".join(shard.url() for shard in self.shards)
        self.run_script(
            f"CREATE t postgres(@urls='{urls}', @shard_key='k', @shard_bounds=[1000, 2000], @schema='k INT, s STRING')",
            f"FROM '{self.table}'; SELECT s FROM t INTO u WHERE k >= 2997; COPY u hadoopText() INTO 'out';",
        )
        self.assertEqual(sorted(self.contents("out")["u/part-00000"].split()), ["B2998", "a2997"])
        self.assertEqual(logs.connections(), [0, 0, 1])

    def test_results_equal_those_of_one_table(self):
        self.fill()
        self.server.sql(f"CREATE TABLE {self.table}_whole AS {ROWS.format(0, 2999)}")
        queries = [
            "SELECT * FROM t ORDER BY k",
            "SELECT k FROM t ORDER BY k DESC LIMIT 3",
            "SELECT scattered FROM t ORDER BY scattered",
            "SELECT scattered FROM t ORDER BY scattered DESC LIMIT 2998",
            "SELECT g, count(*), count(s), sum(price), avg(k), avg(price), min(s), max(s) FROM t GROUP BY g ORDER BY g",
            "SELECT count(*), sum(k), min(s) FROM t WHERE k > 5000",
            "SELECT count(*), sum(k) FROM t WHERE k > 5 AND k < 3",
            "SELECT count(DISTINCT g), count(*) FROM (SELECT * FROM t LIMIT 1500)",
            "SELECT DISTINCT g FROM t ORDER BY g",
            "SELECT a.k, b.k AS other FROM t a JOIN t b ON a.scattered = b.k ORDER BY b.k, a.k",
        ]
        expected = self.rows(self.view(table=f"{self.table}_whole"), *queries, flags=("--optimizer", "off"))
        for flags in ((), ("--threads", "1"), ("--workers", "3"), ("--shake-costs", "1")):
            self.assertEqual(self.rows(self.sharded, *queries, flags=flags), expected, flags)
        self.assertEqual(self.rows(self.view(on=self.shards), *queries), expected)

    def test_limits_totals_and_orders_go_to_each_server(self):
        self.fill()
        for query, sent in [
            ("SELECT s FROM t WHERE g = 1 LIMIT 5", '"g" = 1 LIMIT 5'),
            ("SELECT g, sum(price) FROM t WHERE k > 5 GROUP BY g", 'sum\\("price"\\).*"k" > 5 GROUP BY "g"'),
            ("SELECT count(*) FROM t", r"SELECT count\(\*\)"),
            ("SELECT g, count(s), max(k) FROM t GROUP BY g", r'count\("s"\), max\("k"\).* GROUP BY "g"'),
            ("SELECT * FROM t ORDER BY k", 'ORDER BY "k"'),
        ]:
            logs = Logs(*self.shards)
            self.run_sql(self.sharded, query)
            for (own,) in logs.queries():
                self.assertRegex(own, sent)

    def test_a_join_on_indexed_columns_needs_no_sort(self):
        self.fill()
        plan = self.run_sql(self.sharded, "EXPLAIN SELECT a.s, b.g FROM t a JOIN t b ON a.k = b.k ORDER BY a.k").stdout
        self.assertRegex(plan, "(?i)merge")
        self.assertNotRegex(plan, r"\bSort\b")

    def test_an_int_joins_a_bigint_without_a_sort(self):
        self.fill()
        wide = f"{self.table}_wide"
        self.server.sql(
            f"""CREATE TABLE {wide} (id bigint PRIMARY KEY); INSERT INTO {wide} SELECT generate_series(-900, 4000, 2);
            ANALYZE {wide}"""
        )
        views, query = (self.sharded, self.view("w", table=wide)), "SELECT id FROM w JOIN t ON id = k ORDER BY id"
        plan = self.run_sql(*views, f"EXPLAIN {query}").stdout
        self.assertIn("Merge join", plan)
        self.assertNotRegex(plan, r"\bSort\b")
        for flags in ((), ("--workers", "3")):
            self.assertEqual(self.rows(*views, query, flags=flags), [(k,) for k in range(0, 3000, 2)])

    def test_a_row_outside_its_bounds_is_an_error(self):
        self.fill()
        self.shards[1].sql(f"INSERT INTO {self.table} (k, g) VALUES (5, 1)")
        for query in ("COPY (SELECT g FROM t) TO 'a.csv'", "SELECT count(*) FROM t"):
            self.assertIn(f"{name_of(self.shards[1])} has a row whose k is '5'", self.error(self.sharded, query))

    def test_urls_in_the_wrong_order_get_a_warning_even_if_no_row_is_read(self):
        self.fill()
        said = self.run_sql(self.view(on=self.shards[::-1], **BOUNDS), "SELECT * FROM t WHERE k = 5").stderr
        self.assertIn(f"{name_of(self.shards[2])} had a row whose k is 2000", said)

    def test_shards_must_be_alike_and_distinct(self):
        self.fill()
        twice = [self.server, self.server.url() + "?application_name=other"]
        self.assertIn("a shard is listed twice", self.error(self.view(on=twice), "SELECT count(*) FROM t"))
        self.shards[2].sql(f"ALTER TABLE {self.table} ALTER g TYPE bigint")
        said = self.error(self.sharded, "SELECT count(*) FROM t")
        self.assertRegex(
            said, f"'g' is integer in .*{name_of(self.shards[0])}, but bigint in .*{name_of(self.shards[2])}"
        )
        self.assertEqual(self.rows(self.view(on=self.shards, schema="g BIGINT"), "SELECT max(g) FROM t"), [(6,)])

    def test_bounds_are_checked(self):
        self.fill()
        for bounds, message in [("5", "need 2 value"), ("9,5", "must be ascending"), ("a,b", "key's type, INT")]:
            view = self.view(on=self.shards, shard_key="k", shard_bounds=bounds)
            self.assertIn(message, self.error(view, "SELECT * FROM t"))


class LargeTableTest(PostgresTest):
    def read_in_splits(self, query="SELECT k FROM t", **options):
        logs = Logs(self.server)
        rows = self.rows(self.view(split_rows=1000, **options), query, flags=("--threads", "6"))
        return [k for (k,) in rows], logs

    def test_it_is_split_by_key_within_one_snapshot_on_few_connections(self):
        self.server.sql(
            f"""CREATE TABLE {self.table} AS SELECT i * i AS k FROM generate_series(1, 20000) i UNION ALL SELECT NULL;
            CREATE INDEX ON {self.table} (k); ANALYZE {self.table}"""
        )
        squares = [i * i for i in range(1, 20001)]
        keys, logs = self.read_in_splits(connections=3)
        self.assertCountEqual(keys, [*squares, None])
        self.assertEqual(sum(bool(re.search(r'"k" >= \d+ AND "k" < \d+', query)) for query in logs.queries()[0]), 18)
        # One connection is for the columns, and one takes the snapshot.
        snapshots = re.findall(r"SET TRANSACTION SNAPSHOT '(.*?)'", logs.texts()[0])
        self.assertEqual(len(snapshots), logs.connections()[0] - 2)
        self.assertLessEqual(len(snapshots), 2)
        self.assertEqual(self.read_in_splits("SELECT k FROM t ORDER BY k", connections=1)[0], [None, *squares])
        self.assertEqual(self.read_in_splits("SELECT k FROM t ORDER BY k DESC")[0], [*reversed(squares), None])

    def test_without_a_key_it_is_split_by_pages(self):
        self.server.sql(f"CREATE TABLE {self.table} AS SELECT generate_series(1, 20000) k")
        keys, logs = self.read_in_splits()
        self.assertEqual(sorted(keys), list(range(1, 20001)))
        self.assertGreater(sum("ctid" in query for query in logs.queries()[0]), 10)

    def test_a_partitioned_table_is_read_whole(self):
        self.server.sql(
            f"""CREATE TABLE {self.table} (k bigint PRIMARY KEY) PARTITION BY RANGE (k);
            CREATE TABLE {self.table}_a PARTITION OF {self.table} FOR VALUES FROM (0) TO (3000);
            CREATE TABLE {self.table}_b PARTITION OF {self.table} DEFAULT"""
        )
        self.run_sql(self.copy("SELECT id - 100 AS k FROM range(9000)", mode="overwrite"))
        keys, logs = self.read_in_splits()
        self.assertEqual(sorted(keys), list(range(-100, 8900)))
        self.assertGreater(len(logs.queries()[0]), 5)

    def test_a_change_during_the_read_is_not_seen(self):
        self.server.sql(
            f"""CREATE TABLE {self.table} AS SELECT generate_series(1, 60000) k, repeat('x', 100) s;
            CREATE INDEX ON {self.table} (k)"""
        )
        logs = Logs(self.server, waits=False)
        # It stalls as soon as the pipe is full.
        process = self.start_sql(self.view(split_rows=2000), "SELECT * FROM t")
        servers.wait_until(lambda: logs.queries()[0], "the read has begun")
        self.server.sql(f"UPDATE {self.table} SET k = -k")
        begun = len(logs.queries()[0])
        keys = re.findall(r"(-?\d+)\W+x{100}", process.communicate(timeout=TIMEOUT)[0])
        self.assertEqual(sorted(map(int, keys)), list(range(1, 60001)))
        self.assertGreater(len(logs.queries()[0]), begun)

    def test_it_can_be_written_over_with_its_own_rows(self):
        self.server.sql(
            f"CREATE TABLE {self.table} (k int PRIMARY KEY); INSERT INTO {self.table} SELECT generate_series(1, 9000)"
        )
        again = self.copy("SELECT k + 1 AS k FROM t", overwrite="true")
        self.run_sql(self.view(split_rows=1000), again, self.copy("SELECT -k AS k FROM t"))
        self.assertEqual(self.server.sql(f"SELECT count(*), min(k), max(k) FROM {self.table}"), ["18000|-9001|9001"])


class WritingTest(ShardTest):
    NUMBERS = "SELECT id AS k FROM range(3000)"

    def counts(self):
        return [int(count) for (count,) in self.on_each(f"SELECT count(*) FROM {self.table}")]

    def test_rows_go_to_the_shard_of_their_key(self):
        self.run_sql(self.copy(f"{self.NUMBERS} UNION ALL SELECT NULL", on=self.shards, **BOUNDS))
        self.assertEqual(
            self.on_each(f"SELECT count(*), min(k), max(k) FROM {self.table}"),
            [["1001|0|999"], ["1000|1000|1999"], ["1000|2000|2999"]],
        )
        self.run_sql(
            self.copy("SELECT * FROM VALUES '999', '10000' AS t(k)", on=self.shards, mode="overwrite", **BOUNDS)
        )
        self.assertEqual(self.on_each(f"TABLE {self.table}"), [["999"], [], ["10000"]])
        self.assertIn("needs shard_key and shard_bounds", self.error(self.copy(self.NUMBERS, on=self.shards)))
        twice = [self.server, *self.shards[:2]]
        self.assertIn("listed twice", self.error(self.copy(self.NUMBERS, on=twice, mode="overwrite", **BOUNDS)))

    def test_a_failure_before_the_first_commit_changes_no_shard(self):
        self.on_each(
            f"""CREATE TABLE {self.table} (k bigint UNIQUE DEFERRABLE INITIALLY DEFERRED);
            INSERT INTO {self.table} VALUES (NULL)"""
        )
        for more, message in [
            ("2999", f"{name_of(self.shards[2])}: duplicate key"),
            ("1 div (id - 5) FROM range(9)", "zero"),
        ]:
            statement = self.copy(f"{self.NUMBERS} UNION ALL SELECT {more}", on=self.shards, mode="overwrite", **BOUNDS)
            self.assertIn(message, self.error(statement))
            self.assertEqual(self.counts(), [1, 1, 1])

    def test_a_later_failure_names_the_shards_that_committed(self):
        self.on_each(f"CREATE TABLE {self.table} (k bigint)")
        # The query of such a cursor runs only in COMMIT.
        self.shards[1].sql(
            f"""CREATE FUNCTION {self.table}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
              EXECUTE 'DECLARE c CURSOR WITH HOLD FOR SELECT 1 / (random() * 0)::int'; RETURN NULL; END $$;
            CREATE TRIGGER late AFTER INSERT ON {self.table} EXECUTE FUNCTION {self.table}()"""
        )
        said = self.error(self.copy(self.NUMBERS, on=self.shards, **BOUNDS))
        first, second, third = map(name_of, self.shards)
        self.assertIn(f"shards that committed: {first}\n", said)
        self.assertIn(f"shards that are unchanged: {second}, {third}\n", said)
        self.assertEqual(self.counts(), [1000, 0, 0])

    def test_overwriting_never_deletes_from_another_table(self):
        self.server.sql(
            f"""CREATE TABLE {self.table} (k int PRIMARY KEY);
            CREATE TABLE {self.table}_child (k int REFERENCES {self.table} ON DELETE CASCADE)"""
        )
        self.assertIn(
            f"would change the rows of {self.table}_child", self.error(self.copy("SELECT 1 k", mode="overwrite"))
        )


class DeathTest(PostgresTest):
    @classmethod
    def setUpClass(cls):
        cls.doomed = servers.Postgres()
        cls.addClassCleanup(cls.doomed.remove)

    def check_dies_with_the_server(self, process):
        wait_for_sleep(self.doomed)
        self.doomed.kill()
        said = process.communicate(timeout=TIMEOUT)[1]
        self.doomed.start()
        self.assertEqual(process.returncode, 1, said)
        self.assertIn(f"lost the connection to {name_of(self.doomed)}", said)

    def make_slow_view(self):
        self.doomed.sql(
            f"""CREATE VIEW {self.table} AS SELECT k FROM generate_series(1, 50000) k
            WHERE k < 50000 OR pg_sleep(600) IS NULL"""
        )

    def test_a_server_that_dies_in_a_read_fails_the_run(self):
        self.make_slow_view()
        self.server.sql(f"CREATE TABLE {self.table} AS SELECT 0 k")
        self.check_dies_with_the_server(self.start_sql(self.view(on=[self.server, self.doomed]), "COPY t TO 'a.csv'"))
        self.assertEqual(self.contents("."), {})

    def test_a_server_that_dies_in_a_write_fails_the_run_and_no_shard_has_rows(self):
        for server in (self.server, self.doomed):
            server.sql(f"CREATE TABLE {self.table} (k bigint CHECK (k <> 5000 OR pg_sleep(600) IS NULL))")
        both = {"on": [self.server, self.doomed], "shard_key": "k", "shard_bounds": "1000"}
        self.check_dies_with_the_server(self.start_sql(self.copy("SELECT id AS k FROM range(2000000)", **both)))
        for server in (self.server, self.doomed):
            self.assertEqual(server.sql(f"TABLE {self.table}"), [])

    def test_an_interrupt_ends_the_statement_on_the_server_too(self):
        self.make_slow_view()
        process = self.start_sql(self.view(on=[self.doomed]), "SELECT count(*) FROM t")
        wait_for_sleep(self.doomed)
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=TIMEOUT)
        self.assertNotEqual(process.returncode, 0)
        sleepers = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        servers.wait_until(lambda: not self.doomed.sql(sleepers), "the statement is cancelled")
