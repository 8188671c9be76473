"""Jobs that need more than their memory limit give the right result, or an error that names the limit."""

import collections
import gzip
import json
import resource

import duckdb
from command import CommandTest, watched_by_the_allocator

SMALL = ("--memory-limit", "8m")
BEYOND_THE_LIMIT = "needs more than the memory budget of 8 MiB"


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))


class MemoryTest(CommandTest):
    def rows(self, query, *flags):
        done = self.galley("sql", "--format", "jsonl", "-c", query, *flags)
        rows = (json.loads(line, object_pairs_hook=list) for line in done.stdout.splitlines())
        return [tuple(value for _, value in row) for row in rows]

    def assert_spills(self, query, *flags):
        self.assertIn("spilled", self.galley("sql", "-c", f"EXPLAIN ANALYZE {query}", *flags).stdout)

    def run_with(self, flags, *statements, **options):
        self.write_script(*statements)
        return self.galley("run", "job.tdl", *flags, **options)


class OneHugeKey(MemoryTest):
    def test_a_join_whose_build_side_is_one_key_and_larger_than_memory(self):
        # Both sides have 12 MB, so it does not matter which is held.
        count = 60_000
        side = f"(SELECT id, {{}} AS k, lpad(CAST(id AS STRING), 200, '0') AS pad FROM range({count}))"
        heavy, spread = side.format("id - id + 7"), side.format("IF(id < 3, 7, id + 100)")
        sums = "count(*), sum(CAST(a.pad AS BIGINT)), sum(CAST(b.pad AS BIGINT))"
        total = sum(range(count))
        expected = {
            "INNER": (3 * count, 3 * total, 3 * count),
            "FULL": (4 * count - 3, 3 * total, 3 * count + total - 3),
        }
        for kind, row in expected.items():
            for a, b, wanted in [(heavy, spread, row), (spread, heavy, (row[0], row[2], row[1]))]:
                query = f"SELECT {sums} FROM {a} a {kind} JOIN {b} b ON a.k = b.k"
                with self.subTest(query):
                    self.assertEqual(self.rows(query, *SMALL), [wanted])
        self.assertEqual(self.rows(query, *SMALL, "--workers", "3"), [wanted])
        self.assert_spills(query, *SMALL)

    def test_percentiles_and_modes_of_a_group_that_does_not_fit(self):
        results = (
            "median(x), percentile(x, array(0, 0.001, 0.25, 1)), percentile(x, 0.3, 1 + id % 3), mode(x), "
            "mode(CAST(x AS STRING)), percentile_approx(x, 0.999), "
            "percentile_cont(0.1) WITHIN GROUP (ORDER BY x DESC), "
            "percentile_disc(0.7) WITHIN GROUP (ORDER BY x DESC)"
        )
        x = "IF(id % 90000 = 5, 77, id * 7919 % 200003)"
        rows = f"(SELECT id, IF(id % 1000 = 999, id, 0) AS k, {x} AS x FROM range(240000))"
        for query in [
            f"SELECT {results} FROM {rows}",
            f"SELECT k, median(x), mode(x), count(DISTINCT id % 100) FROM {rows} GROUP BY k ORDER BY k",
            f"SELECT k, median(x), mode(x) FROM (SELECT * FROM {rows} ORDER BY k LIMIT 999999) GROUP BY k ORDER BY k",
        ]:
            with self.subTest(query):
                self.assertEqual(self.rows(query, "--memory-limit", "16m"), self.rows(query))
        self.assertEqual(self.rows("SELECT median(id * 7919 % 600001) FROM range(600001)", *SMALL), [(300000.0,)])

    def test_the_median_over_a_partition_that_does_not_fit(self):
        medians = "SELECT median(id) OVER (PARTITION BY greatest(id, 399999) DIV 100) AS m FROM range(400200)"
        found = self.rows(f"SELECT m, count(*) FROM ({medians}) GROUP BY m ORDER BY m", *SMALL)
        self.assertEqual(found, [(199999.5, 400000), (400049.5, 100), (400149.5, 100)])

    def test_the_median_of_a_key_in_tdl(self):
        for count, median in [(900_000, "449999.5"), (900_001, "450000.0")]:
            self.run_with(
                SMALL,
                f"CREATE t AS SELECT 'all' AS k, id * 7919 % {count} AS x FROM range({count});",
                "ALTER t KEY k;",
                "CALL keyedMath(@calc_results=[m], @source_attr_m=x, @calc_function_m=MEDIAN) INPUT t OUTPUT r;",
                "COPY r hadoopText() INTO 'out';",
            )
            self.assertEqual(self.contents("out"), {"r/part-00000": median + "\n"})

    def test_distinct_values_and_windows_of_one_key(self):
        rows = "(SELECT id, id - id AS k FROM range(600000))"
        self.assertEqual(self.rows(f"SELECT count(DISTINCT id) FROM {rows} GROUP BY k", *SMALL), [(600000,)])
        running = f"SELECT sum(id) OVER (PARTITION BY k ORDER BY id DESC) AS s FROM {rows}"
        total = sum(n * (n + 1) for n in range(600000))
        self.assertEqual(self.rows(f"SELECT sum(s) FROM ({running})", *SMALL), [(total,)])


class WhatCannotFit(MemoryTest):
    def test_one_list(self):
        query = "SELECT size(collect_list(repeat('x', 100) || id)) FROM range(200000)"
        self.assertIn(BEYOND_THE_LIMIT, self.galley("sql", "-c", query, *SMALL, status=1).stderr)

    @watched_by_the_allocator
    def test_one_value(self):
        query = "COPY (SELECT repeat('x', CAST(id AS INT) + 900000000) AS x FROM range(1)) TO 'out' (format csv)"
        for flags in [(), ("--workers", "3")]:
            said = self.galley("sql", "-c", query, *SMALL, *flags, status=1).stderr
            self.assertIn(BEYOND_THE_LIMIT, said)
            self.assertIn("--memory-limit", said)
            self.assertEqual(self.contents("."), {})

    @watched_by_the_allocator
    def test_the_variables_of_a_transform(self):
        done = self.run_with(
            SMALL,
            "CREATE TRANSFORM hoard() FROM ANY INTO Columnar VALUE (n) BEGIN",
            "  $all = ARR_FILL(100000, NULL);",
            "  LOOP $i IN RANGE[0, 99999] BEGIN ARR_PUT($all, $i, ARR_FILL(1000, $i)); END;",
            "  YIELD 1, COLUMNAR_MAKE(['n'], ARR_MAKE(ARR_LENGTH($all))); RETURN;",
            "END;",
            "ALTER dual TRANSFORM hoard() INTO t;",
            "COPY t hadoopText() INTO 'out';",
            status=1,
        )
        self.assertIn(BEYOND_THE_LIMIT, done.stderr)


class ManyPartitions(MemoryTest):
    LIMIT = ("--memory-limit", "256m")

    def test_3000_parts(self):
        self.write("in.csv", "".join(f"{n * 7919 % 3000},{n}\n" for n in range(30_000)))
        load = "CREATE t textColumnar(@delimiter=',') VALUE (k, n) FROM 'in.csv'; ALTER t KEY INT k PARTITION 3000;"
        expected = collections.defaultdict(list)
        for n in range(30_000):
            expected[n * 7919 % 3000].append((str(n * 7919 % 3000), str(n)))

        self.run_with(self.LIMIT, load, "COPY t hadoopText(@delimiter=',') INTO 'text';", preexec_fn=few_descriptors)
        texts = {f"t/part-{k:05}": "".join(f"{a},{b}\n" for a, b in rows) for k, rows in expected.items()}
        self.assertTrue(self.contents("text") == texts)

        self.run_with(self.LIMIT, load, "COPY t parquet() INTO 'typed';", preexec_fn=few_descriptors)
        part = r"regexp_extract(filename, 'part-(\d+)', 1)::INT"
        found = collections.defaultdict(list)
        for number, *row in duckdb.sql(f"SELECT {part}, k, n FROM '{self.folder}/typed/t/*.parquet'").fetchall():
            found[number].append(tuple(row))
        self.assertTrue(found == expected)

    def test_3000_folders(self):
        query = "SELECT id, id * 7919 % 3000 AS k FROM range(30000)"
        for form in ["csv", "parquet"]:
            copy = f"COPY ({query}) TO '{form}' (format {form}, partition_by k)"
            self.galley("sql", "-c", copy, *self.LIMIT, preexec_fn=few_descriptors)
            self.assertEqual(len(list((self.folder / form).iterdir())), 3000)
            check = f"SELECT count(*), count(DISTINCT id), count_if(k = id * 7919 % 3000) FROM '{form}'"
            self.assertEqual(self.rows(check), [(30000, 30000, 30000)])

    def test_parts_are_the_same_whether_their_rows_had_to_wait_or_not(self):
        self.write("in.csv", "".join(f"{n * 7919 % 97},{n:0100}\n" for n in range(60_000)))
        outputs = []
        for flags in [(), SMALL, (*SMALL, "--workers", "3")]:
            self.run_with(
                flags,
                "CREATE t textColumnar(@delimiter=',') VALUE (k, n) FROM 'in.csv'; ALTER t KEY INT k PARTITION 100;",
                "COPY t hadoopText(@codec='GZ') INTO 'out';",
            )
            outputs.append({path.name: gzip.decompress(path.read_bytes()) for path in self.folder.glob("out/t/*")})
        self.assertEqual(sum(text.count(b"\n") for text in outputs[0].values()), 60_000)
        self.assertTrue(outputs[0] == outputs[1] == outputs[2])


class GroupedTransforms(MemoryTest):
    NUMBERING = """CREATE TRANSFORM numbered() FROM Columnar INTO Columnar VALUE (k, n, place) BEGIN
        $place = ($place DEFAULT 0) + 1;
        FETCH INTO @k, @r;
        IF $NOTFOUND THEN RETURN; END;
        YIELD $k, COLUMNAR_MAKE(['k', 'n', 'place'], ARR_MAKE($k, ATTR($r, 'n'), $place));
    END;"""

    def outputs(self, partitions, flags):
        self.run_with(
            flags,
            self.NUMBERING,
            "CREATE t textColumnar(@delimiter=',') VALUE (k, n) FROM 'in.csv';",
            f"ALTER t KEY k PARTITION {partitions} TRANSFORM numbered() INTO r;",
            "COPY r hadoopText(@delimiter=',') INTO 'out';",
        )
        return self.contents("out")

    def test_more_keys_than_fit_and_one_with_a_third_of_the_rows(self):
        keys = ["busy" if n % 3 == 0 else f"{n * 7919 % 100_003:060}" for n in range(200_000)]
        self.write("in.csv", "".join(f"{key},{n}\n" for n, key in enumerate(keys)))
        groups = collections.defaultdict(list)
        for n, key in enumerate(keys):
            groups[key].append(n)
        for partitions in [2, 100]:
            parts = self.outputs(partitions, SMALL)
            self.assertTrue(parts == self.outputs(partitions, ()))
            seen = 0
            for text in parts.values():
                own = dict.fromkeys(line.split(",")[0] for line in text.splitlines())
                rows = [(key, n) for key in sorted(own, key=lambda key: groups[key][0]) for n in groups[key]]
                self.assertTrue(text == "".join(f"{key},{n},{place}\n" for place, (key, n) in enumerate(rows, 1)))
                seen += len(rows)
            self.assertEqual(seen, len(keys))


class LongRows(MemoryTest):
    def test_a_sample_that_does_not_fit(self):
        self.write("in.csv", "".join(f"{n:0200}\n" for n in range(80_000)))
        samples = []
        for flags in [(), SMALL]:
            self.run_with(
                (*flags, "--seed", "1"),
                "CREATE t textColumnar(@delimiter=',') VALUE (n) FROM 'in.csv';",
                "SELECT * FROM t INTO r LIMIT 60000;",
                "COPY r hadoopText() INTO 'out';",
            )
            samples.append(self.contents("out")["r/part-00000"].splitlines())
        self.assertEqual(len(set(samples[0])), 60_000)
        self.assertTrue(samples[0] == samples[1])

    def test_chunks_of_long_rows_end_early(self):
        # As many rows as a chunk of short ones has would end the process.
        rows = "(SELECT id, lpad(CAST(id * 7919 % 16001 AS STRING), 20000, '0') AS x FROM range(16001))"
        numbered = f"SELECT x, row_number() OVER (ORDER BY id * 7919 % 16001) AS n FROM {rows}"
        query = f"SELECT count_if(CAST(right(x, 9) AS INT) = n - 1) FROM ({numbered})"
        self.assertEqual(self.rows(query, "--memory-limit", "32m", "--batch-rows", "100", "--threads", "2"), [(16001,)])
