"""Cases that have bitten users of other engines, each with its right value."""

import gzip
import json

import duckdb
from command import CSV, PROJECT, CommandTest

SPLIT_BYTES = 256 << 10
PARQUET = PROJECT / "tests/data/parquet"


class TrapsTest(CommandTest):
    def sql(self, *statements, flags=(), status=0):
        return self.galley("sql", "--format", "jsonl", "-c", ";".join(statements), *flags, status=status)

    def values(self, *statements, flags=()):
        return [list(json.loads(line).values()) for line in self.sql(*statements, flags=flags).stdout.splitlines()]

    def test_quoted_line_breaks_and_inches_at_every_split_point(self):
        tricky = '1,"a\r\n2,b\n""c"""\r\n3,5" pipe\n'
        content = "n,s\n"
        for cut in range(len(tricky) + 1):
            content += "0," + "x" * ((cut + 1) * SPLIT_BYTES - len(content) - cut - 3) + "\n" + tricky
        self.write("a.csv", content)
        times = len(tricky) + 1
        expected = [[1, 'a\r\n2,b\n"c"', times], [3, '5" pipe', times]]
        query = "SELECT n, s, count(*) FROM 'a.csv' WHERE n > 0 GROUP BY ALL ORDER BY n"
        self.assertEqual(self.values(query), expected)
        self.assertEqual(self.values(query, flags=["--workers", str(times)]), expected)
        self.run_script(
            f"CREATE t {CSV} FROM 'a.csv';", "SELECT * FROM t INTO u WHERE n > 0;", "COPY u json() INTO 'out';"
        )
        lines = self.contents("out/u")["part-00000.json"].splitlines()
        self.assertEqual([json.loads(line)["s"] for line in lines], [expected[0][1], expected[1][1]] * times)

    def test_header_with_doubled_quotes(self):
        self.write("a.csv", '"size ""L""","""a"",b"\n1,2\n')
        self.assertEqual(json.loads(self.sql("SELECT * FROM 'a.csv'").stdout), {'size "L"': 1, '"a",b': 2})
        self.sql("COPY (SELECT * FROM 'a.csv') TO 'out/a.csv'")
        self.assertEqual(self.contents("out"), {"a.csv": '"size ""L""","""a"",b"\n1,2\n'})

    def test_null_and_empty_and_the_word_null_come_back_from_csv(self):
        for rows in ["(1, NULL), (2, ''), (3, 'NULL')", "(NULL), (''), ('NULL'), (NULL)"]:
            for options in ["", ", null_value 'NULL'"]:
                with self.subTest(rows=rows, options=options):
                    self.sql(f"COPY (VALUES {rows}) TO 'a.csv' (header true{options})")
                    view = f"CREATE TEMPORARY VIEW t USING csv OPTIONS (path 'a.csv'{options})"
                    self.assertEqual(self.values(view, "TABLE t"), self.values(f"VALUES {rows}"))
        self.sql("COPY (VALUES (NULL, NULL), ('', 'NULL')) TO 'parts' (format 'csv')")
        self.assertEqual(self.values("SELECT * FROM 'parts'"), [[None, None], ["", "NULL"]])

    def test_rejected_row_leaves_its_neighbours_untouched(self):
        good = ["1;1,5;13.02.2024;a", '3;2.000,25;01.02.2024;"b;c"']
        for bad in ["2", "2;1;;x;y", "2;12,5O;;x", "2;2.5;;x", "2;1;never;x", '2;1;;"x', '"2"x;1;;x', "2;1;;\udcff"]:
            with self.subTest(bad):
                self.write("a.csv", f"n;x;d;s\n{good[0]}\n{bad}\n{good[1]}\n".encode(errors="surrogateescape"))
                rows = self.values(
                    "CREATE TEMPORARY VIEW t (n INT, x DOUBLE, d DATE, s STRING) USING csv "
                    "OPTIONS (path 'a.csv', rejects 'bad', decimal_mark ',')",
                    "TABLE t",
                    "SELECT line, raw FROM bad",
                )
                kept = [[1, 1.5, "2024-02-13", "a"], [3, 2000.25, "2024-02-01", "b;c"]]
                self.assertEqual(rows, [*kept, [3, bad.replace("\udcff", "\ufffd")]])

    def test_gzip_file_of_several_members_is_read_whole(self):
        self.write("a.csv.gz", b"".join(gzip.compress(part) for part in [b"n\n1\n2", b"", b"0\n", b"300\n"]))
        self.assertEqual(self.values("SELECT * FROM 'a.csv.gz'"), [[1], [20], [300]])

    def test_large_compressed_files_keep_their_parts_and_their_order(self):
        texts = ["".join(f"{file},{row:0200}\n" for row in range(30_000)) for file in range(3)]
        for file, text in enumerate(texts):
            self.write(f"in/{file}.csv.gz", gzip.compress(text.encode(), 1))
        self.write_script(
            "CREATE t textColumnar(@delimiter=',') VALUE (file, n) FROM 'in/*.gz' PARTITION 3 BY SOURCE;",
            "SELECT * FROM t INTO u WHERE file != '1';",
            "COPY u hadoopText(@delimiter=',') INTO 'out';",
        )
        self.galley("run", "job.tdl", "--threads", "3")
        parts = [path.read_text() for path in sorted(self.folder.glob("out/u/part-*"))]
        self.assertTrue(parts == [texts[0], "", texts[2]], [len(part) for part in parts])

    def test_truncated_gzip_or_zstd_file_is_an_error(self):
        for name in ["a.csv.gz", "a.csv.zst"]:
            self.sql(f"COPY (SELECT id FROM range(10000)) TO '{name}'")
            whole = (self.folder / name).read_bytes()
            for size in [5, len(whole) // 2, len(whole) - 1]:
                for options in ["", ", rejects 'bad'"]:
                    with self.subTest(name=name, size=size, options=options):
                        self.write(name, whole[:size])
                        view = f"CREATE TEMPORARY VIEW t USING csv OPTIONS (path '{name}'{options})"
                        self.assertIn(f"{name}: it is truncated", self.sql(view, "TABLE t", status=1).stderr)

    def test_json_key_that_first_appears_in_record_100000_is_kept(self):
        records = ['{"n": 1, "p": {"x": 1}}'] * 200_000
        records[99_999] = '{"n": 1.5, "p": {"y": true}, "late": "2024-12-31"}'
        lines = "\n".join(records)
        forms = {"a.jsonl": lines, "b.json": f"[{','.join(records)}]", "c.jsonl.gz": gzip.compress(lines.encode(), 1)}
        for name, content in forms.items():
            with self.subTest(name):
                self.write(name, content)
                rows = self.values(f"SELECT *, typeof(late) FROM '{name}' WHERE late IS NOT NULL")
                self.assertEqual(rows, [[1.5, {"x": None, "y": True}, "2024-12-31", "date"]])
        self.run_script(
            "CREATE t json() FROM 'a.jsonl';", "SELECT late FROM t INTO u WHERE n > 1;", "COPY u csv() INTO 'out';"
        )
        self.assertEqual(self.contents("out/u"), {"part-00000.csv": "late\n2024-12-31\n"})

    def test_int96_timestamps_beyond_the_range_of_nanoseconds(self):
        rows = self.values(f"SELECT string(ts) FROM '{PARQUET}/int96_far.parquet'")
        self.assertEqual(rows, [["9999-12-31 23:59:59.999999"], ["0001-01-01 00:00:00"]])

    def test_parquet_decimals_that_differ_in_scale(self):
        (self.folder / "in").mkdir()
        for name, value in enumerate(["12345.6::DECIMAL(6,1)", "0.125::DECIMAL(4,3)", "-7::DECIMAL(30,0)"]):
            duckdb.sql(f"COPY (SELECT {value} AS d) TO '{self.folder}/in/{name}.parquet'")
        self.assertEqual(self.values("SELECT string(d) FROM 'in'"), [["12345.600"], ["0.125"], ["-7.000"]])
        self.assertEqual(self.values("SELECT string(sum(d)) FROM 'in' WHERE d > 0.12"), [["12345.725"]])

    def test_nan_is_not_pruned_between_equal_bounds(self):
        self.sql("COPY (VALUES (3D), (double('NaN')), (3D) AS t(x)) TO 'own.parquet'")
        # The statistics of the first say that its least and its greatest value are 3.
        for path in [PARQUET / "nan_between_threes.parquet", "own.parquet"]:
            for condition in ["x != 3", "x > 3", "NOT x <= 3", "x NOT IN (3, 4)"]:
                with self.subTest(path=path, condition=condition):
                    self.assertEqual(self.values(f"SELECT x FROM '{path}' WHERE {condition}"), [["NaN"]])

    def test_two_cases_that_guard_the_same_division_by_zero(self):
        self.write("a.csv", "a,b\n6,3\n1,0\n")
        query = (
            "SELECT CASE WHEN b <> 0 THEN a / b END AS x, CASE WHEN b = 0 THEN -1 ELSE a / b + 1 END AS y FROM 'a.csv'"
        )
        self.assertEqual(self.values(query), [[2, 3], [None, -1]])
        self.assertEqual(self.values(f"SELECT * FROM ({query}) WHERE x IS NULL OR y > 5"), [[None, -1]])

    def test_skipped_and_repeated_hour_of_london(self):
        self.write("a.csv", "t\n2024-03-31 00:30:00\n2024-03-31 01:30:00\n2024-10-27 00:30:00\n2024-10-27 01:30:00\n")
        query = "SELECT date_format({}_utc_timestamp(t, 'Europe/London'), 'HH:mm') FROM 'a.csv'"
        # As in Java, a skipped time moves on by the gap, and a repeated one is the earlier of the two.
        self.assertEqual(self.values(query.format("to")), [["00:30"], ["01:30"], ["23:30"], ["00:30"]])
        self.assertEqual(self.values(query.format("from")), [["00:30"], ["02:30"], ["01:30"], ["01:30"]])
        instants = ["2024-03-31T01:00:00Z", "2024-10-27T00:30:00Z", "2024-10-27T01:30:00Z"]
        done = self.run_script(*(f"RAISE INFO DT_TZ('Europe/London', '{instant}');" for instant in instants))
        local = ["2024-03-31T02:00+01:00", "2024-10-27T01:30+01:00", "2024-10-27T01:30Z"]
        self.assertEqual(done.stdout.split(), [f"{time}[Europe/London]" for time in local])

    def test_threads_that_are_the_first_to_ask_about_the_years_of_one_zone(self):
        query = """SELECT hour(from_utc_timestamp(make_timestamp(year, 7, 1, 12, 0, 0), 'Europe/London')) AS h, count(*)
            FROM (SELECT DISTINCT CAST(2000 + id % 400 AS INT) AS year FROM range(4000)) GROUP BY h"""
        done = self.sql(query, flags=("--threads", "8"))
        self.assertEqual(list(json.loads(done.stdout).values()), [13, 400])
