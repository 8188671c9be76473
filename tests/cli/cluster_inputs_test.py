"""The tasks of a cluster each read a part of an input, with the rows and the errors of a local run."""

import csv
import gzip
import io
import json
import random
import subprocess

import duckdb
from command import TIMEOUT, CommandTest, command_line, environment
from s3_case import S3Test

SPLIT_BYTES = 256 << 10
SEEDS = 2
ROWS = "SELECT range AS id, range % 7 AS k, md5(range::VARCHAR) AS text FROM range(40000)"


def view(adapter, path, options=""):
    return f"CREATE TEMPORARY VIEW v USING {adapter} OPTIONS (path '{path}'{options and ', '}{options});"


def numbered_lines(count, start=0):
    return "".join(f"{n},{n % 7},{'x' * 20}\n" for n in range(start, start + count))


class Inputs(CommandTest):
    def query(self, text, workers=None, status=0):
        flags = ["--workers", str(workers)] if workers else []
        return self.galley("sql", "--format", "jsonl", "-c", text, *flags, status=status)

    def as_locally(self, text, workers=3, status=0):
        local, spread = self.query(text, status=status), self.query(text, workers, status)
        # A failure need not show megabytes of rows.
        self.assertTrue(spread.stdout == local.stdout, f"other rows with {workers} workers: {text}")
        self.assertEqual(spread.stderr, local.stderr)
        return spread

    def values(self, text, workers=3):
        return [tuple(json.loads(line).values()) for line in self.as_locally(text, workers).stdout.splitlines()]

    def tasks(self, declaration, query="SELECT * FROM v"):
        """Of three workers, by the parts that they write."""
        self.query(f"{declaration} COPY ({query}) TO 'tasks' (FORMAT json)", 3)
        return len([name for name in self.contents("tasks") if name.startswith("part-")])

    def parts_as_locally(self, create, copy="hadoopText"):
        self.write_script(f"CREATE t {create};", f"COPY t {copy} INTO 'out';")
        outcomes = []
        for flags in ([], ["--workers", "3"]):
            self.galley("run", "job.tdl", "--seed", "1", *flags)
            outcomes.append(self.contents("out/t"))
        self.assertTrue(outcomes[0] == outcomes[1], create)
        return outcomes[1]

    def write_parquet(self, name, query=ROWS):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        duckdb.sql(f"COPY ({query}) TO '{self.folder / name}' (ROW_GROUP_SIZE 4096)")


class Text(Inputs):
    def test_files_of_every_sort_keep_their_order(self):
        self.write("in/a.csv", "id,k,text\n" + numbered_lines(40000))
        self.write("in/b.csv", "")
        self.write("in/c.csv.gz", gzip.compress(("id,k,text\n" + numbered_lines(100, 40000)).encode()))
        self.write("in/d.csv", "text;id\r\ny;40100\r\n")
        self.assertEqual(self.values(view("csv", "in") + "SELECT id FROM v"), [(n,) for n in range(40101)])
        self.assertEqual(self.tasks(view("csv", "in/a.csv")), 3)

    def test_records_go_to_the_partitions_of_a_local_run(self):
        self.write("in/a", numbered_lines(40000))
        self.write("in/b", numbered_lines(3000, 40000))
        for adapter in ["hadoopText", "textColumnar(@delimiter=',') VALUE (id, _, rest)"]:
            for by in ["", "BY SOURCE", "BY RANDOM", "BY HASHCODE"]:
                parts = self.parts_as_locally(f"{adapter} FROM 'in' PARTITION 5 {by}")
                self.assertEqual(sum(text.count("\n") for text in parts.values()), 43000)

    def test_an_empty_input_has_no_rows(self):
        self.write("in/a.csv", "")
        self.assertEqual(self.values(view("csv", "in", "schema 'id INT'") + "SELECT count(*) FROM v"), [(0,)])

    def test_a_bad_record_has_its_line_in_any_task(self):
        for line in [2, 20000, 40001]:
            for bad in ["1,2", "one,2,x", '1,2,"open']:
                before, after = numbered_lines(line - 2), numbered_lines(40001 - line)
                self.write("a.csv", f"id,k,text\n{before}{bad}\n{after}")
                text = view("csv", "a.csv", "schema 'id INT, k INT, text STRING'") + "SELECT sum(id) FROM v"
                self.assertIn(f"a.csv:{line}", self.as_locally(text, status=1).stderr)

    def test_a_row_keeps_its_place_when_it_moves_to_another_task(self):
        self.write("a.csv", "id,k,text\n" + numbered_lines(30000) + "old,1,x\n")
        self.write_parquet("a.parquet", "SELECT if(range = 30000, 'old', '1') AS id, range % 7 AS k FROM range(40000)")
        for name, line in [("a.csv", 30002), ("a.parquet", 30001)]:
            numbered = f"SELECT concat(id, row_number() OVER (PARTITION BY k ORDER BY id)) AS n FROM '{name}'"
            error = self.as_locally(f"SELECT sum(CAST(n AS INT)) FROM ({numbered})", status=1).stderr
            self.assertIn(f"{name}:{line}: error", error)

    def test_the_driver_reads_its_standard_input(self):
        self.write("a.csv", "id,k,text\n" + numbered_lines(40000))
        text = view("csv", "/dev/stdin") + "SELECT sum(id) AS s FROM v; COPY v TO 'out' (FORMAT json)"
        with (self.folder / "a.csv").open() as rows:
            done = subprocess.run(
                command_line("sql", "--format", "csv", "--workers", "3", "-c", text),
                cwd=self.folder,
                env=environment(),
                stdin=rows,
                capture_output=True,
                text=True,
                timeout=TIMEOUT,
                check=True,
            )
        self.assertEqual(done.stdout.split(), ["s", str(sum(range(40000)))])
        self.assertEqual(len([name for name in self.contents("out") if name.startswith("part-")]), 1)

    def test_a_data_set_keeps_its_content_when_its_files_are_replaced(self):
        self.write("data/t/part-00000", numbered_lines(40000))
        self.write_script(
            "CREATE old hadoopText FROM 'data/t';",
            "SELECT * FROM old INTO t WHERE FALSE;",
            "COPY t hadoopText INTO 'data';",
            "COPY old hadoopText INTO 'out';",
        )
        self.galley("run", "job.tdl", "--workers", "3")
        self.assertEqual(set(self.contents("data/t").values()), {""})
        self.assertTrue(self.contents("out/old")["part-00000"] == numbered_lines(40000))


def random_text(chance):
    """Pieces that look like the syntax around them."""
    pieces = ["\n", "\r\n", '"', '""', ",", "7,1,x\n", "word ", "é", '{"id":1},', "}", "]", "a longer run of words "]
    length = chance.choice([0, 1, 3, 10, 40]) if chance.random() < 0.9995 else 20000
    return "<" + "".join(chance.choices(pieces, k=length)) + ">"


def as_csv(texts, chance):
    out = io.StringIO()
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(out, quoting=quoting, lineterminator="\r\n" if quoting else chance.choice(["\n", "\r\n"]))
    writer.writerows([("id", "k", "text"), *((n, n % 7, text) for n, text in enumerate(texts))])
    return out.getvalue()


def objects_of(texts):
    return [{"id": n, "text": text, "inner": [{"n": m} for m in range(n % 4)]} for n, text in enumerate(texts)]


def as_json_array(texts, chance):
    return json.dumps(objects_of(texts), indent=chance.choice([None, 1]))


def as_json_sequence(texts, chance):
    indent, gap = chance.choice([(None, "\n"), (None, ""), (1, "\n"), (1, "\r\n\r\n")])
    return gap.join(json.dumps(item, indent=indent) for item in objects_of(texts))


def as_geojson(texts, chance):
    point = {"type": "Point", "coordinates": [1, 2]}
    features = [{"type": "Feature", "geometry": point, "properties": item} for item in objects_of(texts)]
    return json.dumps({"type": "FeatureCollection", "features": features, "name": "a"}, indent=chance.choice([None, 1]))


class Boundaries(Inputs):
    def check(self, adapter, spell, seed, records):
        chance = random.Random(seed)
        texts = [random_text(chance) for _ in range(records)]
        self.write("a", spell(texts, chance))
        # Near the start of a file, a task does not have to guess.
        self.assertGreater((self.folder / "a").stat().st_size, 8 * SPLIT_BYTES)
        schema = "schema 'id INT, text STRING'"
        done = self.query(view(adapter, "a", schema) + "SELECT id, text FROM v", chance.choice([5, 16]))
        rows = [tuple(json.loads(line).values()) for line in done.stdout.split("\n")[:-1]]
        self.assertTrue(rows == list(enumerate(texts)), f"{spell.__name__} with the seed {seed}")

    def test_every_record_is_read_once_wherever_the_tasks_meet(self):
        for seed in range(SEEDS):
            self.check("csv", as_csv, seed, 40000)
            self.check("json", as_json_array, seed, 20000)
            self.check("json", as_json_sequence, seed, 20000)
            self.check("geojson", as_geojson, seed, 12000)

    def test_text_that_misleads_a_task_is_an_error(self):
        self.write("a.csv", f'id,k,text\n1,1,"\n{numbered_lines(150000)}"\n' + numbered_lines(10))
        text = view("csv", "a.csv", "schema 'id INT, k INT, text STRING'") + "SELECT count(*) AS n FROM v"
        self.assertEqual(json.loads(self.query(text).stdout), {"n": 11})
        error = self.query(text, 3, status=1).stderr
        self.assertIn("cannot be shared among tasks", error)
        self.assertIn("spark.galley.minTaskBytes", error)


class Parquet(Inputs):
    def test_files_with_other_columns_are_one_table(self):
        self.write_parquet("in/a.parquet")
        self.write_parquet("in/b.parquet", "SELECT 1 AS id WHERE false")
        self.write_parquet("in/c.parquet", "SELECT [1, 2] AS list, 40000::INT AS ID")
        rows = self.values(view("parquet", "in") + "SELECT id, k, list FROM v")
        self.assertTrue(rows == [(n, n % 7, None) for n in range(40000)] + [(40000, None, [1, 2])])
        self.assertEqual(self.values(view("parquet", "in") + "SELECT count(*) FROM v"), [(40001,)])
        self.assertEqual(self.tasks(view("parquet", "in/a.parquet")), 3)

    def test_records_go_to_the_partitions_of_a_local_run(self):
        self.write_parquet("in/a.parquet")
        self.write_parquet("in/b.parquet", "SELECT 'y' AS text, 0 AS k, 40000 AS id")
        for adapter in ["parquet", "parquetColumnar", "parquetColumnar VALUE (k, id)"]:
            for by in ["", "BY SOURCE", "BY RANDOM"]:
                parts = self.parts_as_locally(f"{adapter} FROM 'in' PARTITION 5 {by}")
                self.assertEqual(sum(text.count("\n") for text in parts.values()), 40001)

    def test_row_groups_that_are_ruled_out_are_no_work(self):
        self.write_parquet("a.parquet")
        table, query = view("parquet", "a.parquet"), "SELECT id FROM v WHERE id BETWEEN 20500 AND 20502"
        self.assertEqual(self.values(table + query), [(20500,), (20501,), (20502,)])
        self.assertEqual(self.values(table + "SELECT id FROM v WHERE id < 0"), [])
        self.assertIn("9 of 10 row groups skipped", self.query(f"{table} EXPLAIN ANALYZE {query}", 3).stdout)

    def test_a_join_narrows_the_scan_of_a_task(self):
        self.write_parquet("a.parquet")
        self.write("few.csv", "id\n5\n39999\n")
        query = "SELECT a.id, k FROM 'a.parquet' a JOIN 'few.csv' b ON a.id = b.id ORDER BY 1"
        self.assertEqual(self.values(query), [(5, 5), (39999, 1)])

    def test_an_error_has_its_row(self):
        self.write_parquet("a.parquet", "SELECT if(range = 30000, 'x', '1') AS text FROM range(40000)")
        error = self.as_locally("SELECT sum(CAST(text AS INT)) FROM 'a.parquet'", status=1).stderr
        self.assertIn("a.parquet:30001", error)

    def test_a_column_that_cannot_be_read_fails_only_its_readers(self):
        self.write_parquet("a.parquet", "SELECT 1 AS id, TIME '10:00:00' AS t")
        self.assertEqual(self.values("SELECT id FROM 'a.parquet'"), [(1,)])
        self.assertIn("a.parquet", self.as_locally("SELECT t FROM 'a.parquet'", status=1).stderr)

    def test_a_box_keeps_the_geometries_that_touch_it(self):
        for n in range(3):
            point = f"SELECT id, st_point({n * 10} + id, 1) AS geometry FROM range(5)"
            self.query(f"COPY ({point}) TO 'in/{n}.parquet'")
        self.assertEqual(
            self.values(view("geoparquet", "in", "bbox '13, 0, 21, 2'") + "SELECT id FROM v"), [(3,), (4,), (0,), (1,)]
        )
        parts = self.parts_as_locally("geoparquet(@bbox=[13, 0, 21, 2]) FROM 'in'", "geojson")
        self.assertEqual(len(json.loads(parts["part-00000.geojson"])["features"]), 4)


class Folders(Inputs):
    def test_the_names_of_folders_are_columns(self):
        for adapter in ["csv", "json", "parquet"]:
            self.query(
                f"COPY (SELECT id, id % 4 AS k FROM range(12)) TO '{adapter}' (FORMAT {adapter}, PARTITION_BY (k))"
            )
            table = view(adapter, adapter)
            self.assertEqual(
                self.values(table + "SELECT id, k FROM v"), [(n + k, k) for k in range(4) for n in (0, 4, 8)]
            )
            self.assertEqual(self.values(table + "SELECT id FROM v WHERE k > 1 AND id + k > 8"), [(10,), (7,), (11,)])
            self.assertEqual(self.values(table + "SELECT id FROM v WHERE k = 9"), [])
            self.write("few.csv", "k\n2\n")
            self.assertEqual(self.values(table + "SELECT sum(id) FROM v JOIN 'few.csv' f ON v.k = f.k"), [(18,)])
            self.assertEqual(self.tasks(table), 3)

    def test_a_folder_that_is_ruled_out_is_not_read(self):
        self.write("t/k=1/a.csv", "id\n1\n")
        self.write("t/k=2/a.csv", "id\n2\n")
        self.write("t/k=3/a.csv", "id\n3,4\n")
        table = view("csv", "t", "schema 'id INT'")
        self.assertEqual(self.values(table + "SELECT id FROM v WHERE k < 3"), [(1,), (2,)])
        self.assertIn("k=3/a.csv:2", self.as_locally(table + "SELECT id FROM v", status=1).stderr)


class Objects(Inputs, S3Test):
    def test_objects_are_shared_as_files_are(self):
        self.write_parquet("b.parquet")
        self.put(
            {"d/a.csv": "id,k,text\n" + numbered_lines(40000), "d/b.parquet": (self.folder / "b.parquet").read_bytes()}
        )
        for adapter, name in [("csv", "a.csv"), ("parquet", "b.parquet")]:
            table = view(adapter, f"{self.root}/d/{name}")
            self.assertTrue(self.values(table + "SELECT id FROM v") == [(n,) for n in range(40000)])
            self.assertEqual(self.tasks(table), 3)
        direct = f"s3directColumnar(@delimiter=',', @schema_from_file=TRUE) FROM '{self.direct}/d/' PARTITION 4"
        self.assertEqual(sum(text.count("\n") for text in self.parts_as_locally(direct).values()), 80000)

    def test_objects_have_rejects_as_files_do(self):
        self.put({"d/a.csv": f"id,k,text\n{numbered_lines(30000)}short\n{numbered_lines(10000)}"})
        for reader in [
            f"s3directColumnar(@delimiter=',', @rejects='t') FROM '{self.direct}/d/'",
            f"csv(@rejects='t') FROM '{self.root}/d'",
        ]:
            self.write_script(f"CREATE good {reader};", "COPY t json() INTO 'out';")
            self.galley("run", "job.tdl", "--workers", "3")
            reject = json.loads(self.contents("out/t")["part-00000.json"])
            self.assertEqual((reject["line"], reject["raw"]), (30002, "short"))

    def test_no_task_lists_or_opens_what_is_not_its_own(self):
        for n in range(6):
            self.write_parquet("a.parquet", f"SELECT {n} AS id")
            self.put({f"t/{n}.parquet": (self.folder / "a.parquet").read_bytes()})
        text = view("parquet", f"{self.root}/t") + "SELECT id FROM v WHERE id > 1"
        proxy = self.proxy()
        self.query(text)
        listings = sum("list-type" in request.target for request in proxy.requests)
        proxy.requests.clear()
        self.query(text, 3)
        self.assertEqual(sum("list-type" in request.target for request in proxy.requests), listings)
        reads = [sum(f"/{n}.parquet" in request.target for request in proxy.reads()) for n in range(6)]
        self.assertEqual(reads, [1, 1, 2, 2, 2, 2])

    def change_while_the_first_task_reads(self, second, change):
        self.put({"a": numbered_lines(5000)})
        self.proxy(lambda request: change() if request.range and request.target.endswith("/a") else None)
        self.write_script(f"CREATE t hadoopText FROM '{self.root}/a,{second}';", "COPY t hadoopText INTO 'out';")
        return self.galley("run", "job.tdl", "--workers", "2", status=1).stderr

    def test_an_object_that_has_changed_is_an_error(self):
        self.put({"b": numbered_lines(5000)})
        error = self.change_while_the_first_task_reads(
            f"{self.root}/b", lambda: self.put({"b": numbered_lines(5000).upper()})
        )
        self.assertIn("/b: it has changed since it was found", error)

    def test_a_file_that_has_changed_is_an_error(self):
        self.write("b", numbered_lines(5000))
        error = self.change_while_the_first_task_reads("b", lambda: self.write("b", numbered_lines(5000).upper()))
        self.assertIn("/b: it has changed since it was found", error)
