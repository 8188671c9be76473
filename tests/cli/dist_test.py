import gzip
import json
import sqlite3
from contextlib import closing

from command import PEOPLE, CommandTest

HEADED = {"delimiter": ",", "schema_from_file": True}


def task(name="t", source=None, dest=None, **members):
    return {
        "name": name,
        "source": {"adapter": "textColumnar", "path": "people.csv", "params": HEADED} | (source or {}),
        "dest": {"adapter": "hadoopText", "path": "out"} | (dest or {}),
        **members,
    }


class DistTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("people.csv", PEOPLE)

    def dist(self, *tasks, status=0):
        self.write("d.json", json.dumps({"up": tasks}, indent=1))
        return self.galley("dist", "-c", "d.json", status=status)

    def refused(self, text):
        self.write("d.json", text)
        return self.galley("dist", "-c", "d.json", status=1).stderr

    def test_later_task_reads_what_an_earlier_one_wrote(self):
        done = self.dist(
            task(
                source={"columns": {"Value": ["id", "_", "name"]}, "part_count": 2},
                transform=[{"adapter": "passthru", "columns": {"value": ["name", "id"]}}],
                dest={"adapter": "columnarParquet", "path": "mid", "params": {"codec": "GZ"}},
            ),
            task(source={"adapter": "parquetColumnar", "path": f"file:{self.folder}/mid/t", "params": None}),
        )
        self.assertEqual(done.stdout + done.stderr, "")
        self.assertEqual(sorted(self.contents("mid")), ["t/part-00000.gz.parquet", "t/part-00001.gz.parquet"])
        self.assertEqual(sorted(self.contents("out")["t/part-00000"].splitlines()), ["Ann\t1", "Bob\t2", "Cy\t3"])

    def test_columns_that_only_the_input_names_bring_no_doubt(self):
        self.dist(task(dest={"adapter": "parquet", "path": "typed"}))
        sources = ({}, {"adapter": "csv", "params": None}, {"adapter": "parquet", "path": "typed/t", "params": None})
        for source in sources:
            for adapter in ("passthru", "columnarToText"):
                only_names = [{"adapter": adapter, "columns": {"Value": ["name"]}}]
                self.write("d.json", json.dumps({"up": [task(source=source, transform=only_names)]}))
                self.assertEqual(self.galley("dist", "-c", "d.json", "--strict").stderr, "")
                self.assertEqual(self.contents("out"), {"t/part-00000": "Ann\nBob\nCy\n"})

    def test_a_column_that_the_input_lacks_is_named(self):
        done = self.dist(task(transform=[{"adapter": "passthru", "columns": {"Value": ["nmae"]}}]))
        self.assertRegex(done.stderr, r"^warning: .* attribute nmae, so it is NULL; did you mean name\?\n$")

    def test_round_trip_through_a_database(self):
        with closing(sqlite3.connect(self.folder / "a.db")) as database:
            database.execute("CREATE TABLE p (id, name, age)")
        url = {"url": "jdbc:sqlite:a.db", "driver": "org.sqlite.JDBC"}
        self.dist(
            task(dest={"adapter": "jdbcColumnar", "path": "p", "params": url | {"batch_size": 2}}),
            task(source={"adapter": "jdbcColumnar", "path": "SELECT name FROM p WHERE 1 = ? + ?", "params": url}),
        )
        self.assertEqual(self.contents("out"), {"t/part-00000": "Ann\nBob\nCy\n"})

    def test_wildcard_transforms_each_data_set(self):
        self.write("in/a/x.csv", "id,name\n1,A\n")
        self.write("in/b/y.csv.gz", gzip.compress(b"name,id\nB,2\n"))
        only_names = [{"adapter": "passthru", "columns": {"Value": ["name"]}}]
        self.dist(task("d", source={"path": "in", "wildcard": True, "part_count": 0}, transform=only_names))
        self.assertEqual(self.contents("out"), {"d/a/part-00000": "A\n", "d/b/part-00000": "B\n"})

    def test_levels_of_geometries(self):
        self.write("p.csv", "lat,lon,name,kind\n1.5,2.5,x,y\n")
        point = {"lat_column": "lat", "lon_column": "lon"}
        steps = [{"adapter": "columnarToPoint", "params": point, "columns": {"poi": ["name"]}}]
        self.dist(task(source={"path": "p.csv"}, transform=steps, dest={"adapter": "geojson"}))
        (feature,) = json.loads(self.contents("out")["t/part-00000.geojson"])["features"]
        self.assertEqual((feature["geometry"]["coordinates"], feature["properties"]), ([2.5, 1.5], {"name": "x"}))

    def test_braces_and_quotes_are_text(self):
        names = ["{$x}", "a'b", "{{\\}\\{}"]
        self.write("a.csv", ",".join(names) + "\n1,2,3\n")
        self.write("b.csv", ",".join(names) + "\n4,5,6\n")
        source = {"path": "{a,b}.csv", "columns": {"Value": names[::-1]}}
        self.dist(task("{1 + 1}'", source=source, dest={"path": "{o}", "params": {"delimiter": "{"}}))
        self.assertEqual(self.contents("{o}"), {"{1 + 1}'/part-00000": "3{2{1\n6{5{4\n"})

    def test_part_by_source_keeps_ranges(self):
        self.write("in/a", "1\n")
        self.write("in/b", "2\n")
        self.dist(task(source={"adapter": "hadoopText", "path": "in", "params": {}, "part_by": "Source"}))
        self.assertEqual(self.contents("out"), {"t/part-00000": "1\n", "t/part-00001": "2\n"})

    def test_no_task_runs_if_any_is_faulty(self):
        query = {"adapter": "jdbcColumnar", "path": "SELECT 1"}
        for faulty, message in [
            (task(source={"adapter": "textColumnr"}), "did you mean textColumnar?"),
            (task(dest={"adapter": "nothing"}), "no output adapter nothing"),
            (task(transform=[{"adapter": "nothing"}]), "no transform nothing"),
            (task(transform=[{"adapter": "columnarToPoint"}]), "needs the parameter @l"),
            (task(transform=[{"adapter": "pointToColumnar"}]), "takes Point records"),
            (task(transform=[{"adapter": "columnarToText"}], dest={"adapter": "columnarParquet"}), "t is PlainText"),
            (task(dest={"params": {"codec": "RAR"}}), "cannot be 'RAR'"),
            (task(source={"params": None}), "needs a list of columns"),
            (task(source={"part_count": 10**9}), "count of partitions"),
            (task(source=query | {"params": {}}), "needs the parameter @url"),
            (task(source=query | {"wildcard": True}), "wildcard"),
            (task(source={"partcount": 1}), "did you mean part_count?"),
            (task(dest={"wildcard": True}), "unknown member 'wildcard'"),
            (task(dest={"path": None}), "needs the member 'path'"),
            (task(source={"params": {"a": {}}}), "a parameter must be"),
            (task(source={"columns": ["a"]}), "columns must be an object"),
            (task("n" * 2000), "at most 1024 bytes"),
        ]:
            with self.subTest(message):
                error = self.dist(task(), faulty, status=1).stderr
                self.assertIn(message, error)
                self.assertRegex(error, r"^d\.json:\d\d:\d+: error: ")
                self.assertFalse((self.folder / "out").exists())

    def test_first_failure_stops_the_run(self):
        error = self.dist(task("a"), task("b", source={"path": "absent.csv"}), task("c"), status=1).stderr
        self.assertRegex(error, r"^d\.json:\d+:\d+: error: .*absent\.csv")
        self.assertEqual(list(self.contents("out")), ["a/part-00000"])

    def test_no_message_shows_a_secret(self):
        secrets = {"password": "hush1", "url": "jdbc:none://h/d?password=hush2"}
        text = json.dumps({"up": [task(source={"params": secrets, "adapter": "jdbcColumnar"})]})
        for broken in [
            text,
            text.replace("jdbcColumnar", "jdbc"),
            text.replace('"password":', '"password"'),
            text.replace('"hush1"', "hush1"),
            text.replace('"params"', '"parameters"'),
            text.replace('"params": {', '"password": "hush3", "params": {'),
        ]:
            error = self.refused(broken)
            self.assertRegex(error, r"^d\.json:1:\d+: error: ")
            self.assertNotIn("hush", error)

    def test_faulty_files(self):
        for text, message in [
            ("", "d.json:1:1: error: this is not valid JSON"),
            ("{}", "has no direction"),
            ("[]", "must be an object"),
            ('{"a": [],\n "a": []}', "d.json:2:7: error: the file has 'a' twice"),
            ('{"a": [],}', "not valid JSON"),
            ('{"a": []} x', "nothing more"),
            ('{"a": [{"source": {"params": {"p": ' + "[" * 100_000, "nested more than"),
            ('{"a": []}'.encode("utf-16"), "UTF-8"),
        ]:
            self.assertIn(message, self.refused(text))

    def test_choosing_a_direction(self):
        self.write("d.json", "\ufeff" + json.dumps({"up": [task("u")], "down": [task("d")]}))
        self.assertIn("up, down", self.galley("dist", "-c", "d.json", status=1).stderr)
        self.assertIn("did you mean down?", self.galley("dist", "-c", "d.json", "-d", "dwn", status=1).stderr)
        flags = ["-local", "--u", "-m", "1G", "-L", "*", "--threads=2", "--tmpDir", "scratch", "-d", "up"]
        self.galley("dist", "--config", f"file:{self.folder}/d.json", "--direction", "down", *flags)
        self.assertEqual(list(self.contents("out")), ["d/part-00000"])

    def test_flags(self):
        self.assertIn("galley dist", self.galley("--help").stdout)
        for words in [("dist", "-h"), ("dist", "--bad", "--help"), ("help", "dist")]:
            self.assertRegex(self.galley(*words).stdout, r"(?s)^usage: galley dist .*--config.*--direction.*--tmpDir")
        for words, message in [
            ((), "-c FILE"),
            (("-c",), "needs a value"),
            (("-c", "absent.json"), "absent.json"),
            (("-c", "d.json", "-s", "x"), "unknown flag '-s'"),
            (("d.json",), "unexpected argument"),
        ]:
            self.assertIn(message, self.galley("dist", *words, status=1).stderr)
