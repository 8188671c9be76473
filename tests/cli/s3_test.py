"""Paths on S3, for every adapter of files."""

import gzip
import hashlib
from concurrent.futures import ThreadPoolExecutor

import servers
from command import CSV, PEOPLE
from s3_case import S3Test

PEOPLE_ROWS = ["1|Ann|30", "2|Bob|old", "3|Cy|50"]
POINT = '{"type":"Feature","properties":{"name":"a"},"geometry":{"type":"Point","coordinates":[1,2]}}'


def java_hash(units, start=0):
    for unit in units:
        start = (31 * start + unit + 2**31) % 2**32 - 2**31
    return start


class PathsTest(S3Test):
    def test_patterns_and_hidden_names(self):
        names = ["d/b.csv", "d/a/z.csv", "d/a.csv", "d/a.csv.bak", "d/_SUCCESS", "d/.git/x", "d/_temporary/0/x", "dx"]
        self.put({name: name for name in [*names, "d/é +%20&?.txt"]} | {"d/empty/": "", "d/a_$folder$": ""})
        self.bucket.put("d/c.csv.gz", gzip.compress(b"packed"))
        every = ["d/a.csv", "d/a.csv.bak", "d/a/z.csv", "d/b.csv", "packed", "d/é +%20&?.txt"]
        for path, lines in {
            "d": every,
            "x/..//d/": every,
            "d/*": every,
            "": [*every, "dx"],
            "d/*.csv": ["d/a.csv", "d/b.csv", "packed"],
            "**/z.csv": ["d/a/z.csv"],
            r"d/\{_SUCCESS,.git\}": ["d/.git/x", "d/_SUCCESS"],
            f"dx,s3a://{self.bucket.name}/d/_SUCCESS,S3N://{self.bucket.name}/dx": ["dx", "d/_SUCCESS", "dx"],
        }.items():
            with self.subTest(path):
                self.assertEqual(self.read(f"hadoopText FROM '{self.root}/{path}'"), lines)

    def test_what_is_not_there(self):
        self.put({"d/a": "a"})
        for path, message in {
            f"{self.root}/d/b": f"cannot read {self.root}/d/b: No such file",
            f"{self.root}/d/*.csv": "no file matches",
            "s3://no-such-bucket/a": "no such bucket",
            "s3d://no-such-bucket/a": "NoSuchBucket",
            "s3://b*/a": "must begin with s3://BUCKET/",
            f"{self.direct}/": "has no prefix",
            "gs://bucket/a": "the scheme gs:",
        }.items():
            with self.subTest(path):
                self.assertIn(message, self.run_script(f"CREATE t hadoopText FROM '{path}';", status=1).stderr)
        self.assertIn("no such bucket", self.sql("COPY (SELECT 1 a) TO 's3://no-such-bucket/a.csv'", status=1).stderr)

    def test_hdfs_without_its_library(self):
        self.set_environment(ARROW_LIBHDFS_DIR="", HADOOP_HOME="", JAVA_HOME=str(self.folder))
        error = self.run_script("CREATE t hadoopText FROM 'hdfs://127.0.0.1:1/a';", status=1).stderr
        self.assertIn("cannot connect to hdfs://127.0.0.1:1", error)
        self.assertIn("libhdfs", error)

    def test_a_data_set_for_each_folder(self):
        self.put({"in/top": "0", "in/b/deep/x": "2", "in/a/x": "1", "in/c/_SUCCESS": "", "inner/d/x": "3"})
        for adapter, path, wanted in [
            ("hadoopText", f"{self.root}/in", {"a": "1", "b": "2"}),
            ("s3directText", f"{self.direct}/in/*", {"a": "1", "b": "2"}),
            ("s3directText", f"{self.direct}/in", {"a": "1", "b": "2"}),
            ("s3directText", f"{self.direct}/inn", {"er": "3"}),
        ]:
            with self.subTest(path):
                out = f"out{len(path)}{adapter}"
                self.run_script(f"CREATE t * {adapter} FROM '{path}';", f"COPY \"t/\"* hadoopText INTO '{out}';")
                self.assertEqual(self.contents(out), {f"t/{k}/part-00000": f"{v}\n" for k, v in wanted.items()})

    def test_a_listing_of_many_pages_is_whole(self):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda i: self.bucket.put(f"d/{i:04}", f"{i}\n"), range(2500)))
        self.assertEqual(self.read(f"hadoopText FROM '{self.root}/d'"), [str(i) for i in range(2500)])
        for source in [f"s3directText FROM '{self.direct}/d'", f"hadoopText FROM '{self.root}/d/????'"]:
            self.write_script(f"CREATE t {source};", "COPY t hadoopText INTO 'out';")
            self.assertIn("2500 files", self.galley("explain", "job.tdl").stdout)

    def test_a_script_on_s3(self):
        self.put({"job.tdl": "RAISE INFO 'from afar';"})
        self.assertIn("from afar", self.galley("run", f"{self.root}/job.tdl").stdout)


class KeysTest(S3Test):
    def test_options_come_before_the_environment_and_are_never_shown(self):
        self.put({"in/a.csv": PEOPLE})
        server = self.server
        self.set_environment(
            AWS_ENDPOINT_URL_S3=f"http://127.0.0.1:{servers.free_port()}",
            AWS_SECRET_ACCESS_KEY="other",
            KEY=server.ACCESS_KEY,
            SECRET=server.SECRET_KEY,
        )
        keys = f'@access_key=$"ENV:KEY", @secret_key=$"ENV:SECRET", @endpoint=\'{server.endpoint}/\''
        self.run_script(
            f"CREATE t * csv({keys}) FROM '{self.root}';",
            f"COPY \"t/in\" s3directText({keys}) INTO '{self.direct}/out';",
        )
        self.assertEqual(self.bucket.contents("out/"), {"t/in/part-00000": "1\tAnn\t30\n2\tBob\told\n3\tCy\t50\n"})
        shown = [self.galley("explain", "job.tdl").stdout]

        self.set_environment(SECRET="a-wrong-s3cret")
        shown.append(self.galley("run", "job.tdl", status=1).stderr)
        self.assertIn(server.endpoint, shown[-1])
        self.assertIn("secret_key", shown[-1])

        keys = f"access_key '{server.ACCESS_KEY}', secret_key '{server.SECRET_KEY}', endpoint '{server.endpoint}'"
        view = f"CREATE TEMPORARY VIEW t USING csv OPTIONS (path '{self.root}/in', {keys});"
        self.sql(f"{view} COPY (SELECT max(name) m FROM t) TO '{self.root}/max.csv' ({keys})")
        self.assertEqual(self.bucket.get("max.csv"), b"m\nCy\n")
        shown.append(self.sql(f"{view} EXPLAIN SELECT * FROM t").stdout)
        for text in shown:
            self.assertIn(self.root, text)
            self.assertNotIn("s3cret", text)
            self.assertNotIn(server.ACCESS_KEY, text)

    def test_no_header_can_be_slipped_in(self):
        self.set_environment(TYPE="text/plain\r\nx-amz-acl: public-read")
        copy = f"COPY dual s3directText(@content_type=$\"ENV:TYPE\") INTO '{self.direct}/out';"
        self.assertIn("control character", self.run_script(copy, status=1).stderr)


class DirectTest(S3Test):
    def setUp(self):
        super().setUp()
        self.write("people.csv", PEOPLE)

    def test_text_round_trip(self):
        for codec, suffix in {"NONE": "", "GZ": ".gz", "BZ2": ".bz2", "SNAPPY": ".snappy", "LZ4": ".lz4"}.items():
            with self.subTest(codec):
                self.run_script(
                    f"CREATE t {CSV} FROM 'people.csv';",
                    f"COPY t s3directText(@codec='{codec}', @delimiter='|') INTO '{self.direct}/a/out/';",
                )
                self.assertEqual(self.bucket.keys(), [f"a/out/t/part-00000{suffix}"])
                self.assertEqual(self.read(f"s3directText FROM '{self.direct}/a/out/t'"), PEOPLE_ROWS)
        self.assertEqual(self.bucket.header("a/out/t/part-00000.lz4", "Content-Type"), "text/csv")
        listed = "s3directColumnar(@delimiter='|', @schema_from_file=FALSE) VALUE (a, _, c)"
        self.assertEqual(self.read(f"{listed} FROM '{self.direct}/a/out'"), PEOPLE_ROWS)

    def test_parquet_round_trip_and_replacement(self):
        for options, name, content_type in [
            ("", "part-00000.parquet", "application/vnd.apache.parquet"),
            ("@codec='ZST', @content_type='x/y'", "part-00000.zst.parquet", "x/y"),
        ]:
            self.run_script(
                f"CREATE t {CSV} FROM 'people.csv';", f"COPY t s3directParquet({options}) INTO '{self.direct}/a/b';"
            )
            self.assertEqual(self.bucket.keys(), [f"a/b/t/{name}"])
            self.assertEqual(self.bucket.header(f"a/b/t/{name}", "Content-Type"), content_type)
            self.assertEqual(self.read(f"s3directColumnar FROM '{self.direct}/a/b'"), PEOPLE_ROWS)

    def test_a_prefix_is_a_string(self):
        self.put(
            {key: key for key in ["d/a", "d/a,[1]", "d/ab/c", "d/ab/_SUCCESS", "d/b", "d/b*", "d/_a", "e"]}
            | {"d/ac/": ""}
        )
        for prefix, lines in {
            "d/a": ["d/a", "d/a,[1]", "d/ab/c"],
            "d/a*": ["d/a", "d/a,[1]", "d/ab/c"],
            "d/a,[": ["d/a,[1]"],
            "d/": ["d/a", "d/a,[1]", "d/ab/c", "d/b", "d/b*"],
            "d/_a": ["d/_a"],
        }.items():
            with self.subTest(prefix):
                self.assertEqual(self.read(f"s3directText FROM '{self.direct}/{prefix}'"), lines)
        self.assertIn("s3d://", self.run_script("CREATE t s3directText FROM 'people.csv';", status=1).stderr)

    def test_parquet_and_text_under_one_prefix(self):
        self.put({"d/0": "", "d/1.tsv": "a\t_\n1\t2\n", "d/3.tsv": "_\ta\n6\t5\n"})
        self.sql(f"COPY (SELECT CAST(NULL AS INT) _, 3 a) TO '{self.root}/d/2.PARQUET'")
        self.assertEqual(self.read(f"s3directColumnar FROM '{self.direct}/d/'"), ["1|2", "3|", "5|6"])
        self.assertEqual(self.read(f"s3directColumnar VALUE (_) FROM '{self.direct}/d/3'"), ["6"])

    def test_keys_of_records(self):
        line = "a line of some length, é"
        self.put({"d/a": line})
        signed = [byte - 256 * (byte > 127) for byte in line.encode()]
        for by, key in {"HASHCODE": java_hash(signed, 1), "SOURCE": java_hash(b"d/a")}.items():
            done = self.run_script(
                f"CREATE t s3directText FROM '{self.direct}/d' PARTITION 3 BY {by};",
                "LET $keys = SELECT REC_KEY() FROM t;",
                "RAISE INFO $keys;",
                "COPY t hadoopText INTO 'out';",
            )
            self.assertIn(f"[{key}]", done.stdout)
            self.assertEqual(len(self.contents("out/t")), 3)


class FormatsTest(S3Test):
    def test_each_adapter_writes_what_it_writes_to_a_disk_and_reads_it_back(self):
        self.write("people.csv", PEOPLE)
        self.write("point.geojson", POINT)
        for source, writer, reader in [
            (f"{CSV} FROM 'people.csv'", "hadoopText(@codec='ZST')", "textColumnar VALUE (a, b, c)"),
            (f"{CSV} FROM 'people.csv'", "columnarParquet", "parquetColumnar"),
            ("csv FROM 'people.csv'", "parquet", "parquet"),
            ("csv FROM 'people.csv'", "parquet(@codec='zstd')", "parquetStructured VALUE (id, name)"),
            ("csv FROM 'people.csv'", "csv(@codec='gzip')", "csv"),
            ("csv FROM 'people.csv'", "json", "json"),
            ("geojson FROM 'point.geojson'", "geojson", "geojson(@geometry='COLUMN')"),
            ("geojson FROM 'point.geojson'", "geoparquet", "geoparquet(@geometry='COLUMN')"),
        ]:
            with self.subTest(writer):
                out = hashlib.sha256(writer.encode()).hexdigest()[:8]
                self.run_script(
                    f"CREATE t {source} PARTITION 2;",
                    f"COPY t {writer} INTO '{out}';",
                    f"COPY t {writer} INTO '{self.root}/{out}';",
                    f"CREATE back {reader} FROM '{self.root}/{out}';",
                    "ANALYZE back;",
                    "COPY _metrics hadoopText VALUE (_total) INTO 'count';",
                )
                files = {f"{out}/t/{path.name}": path.read_bytes() for path in (self.folder / out / "t").iterdir()}
                self.assertEqual({key: self.bucket.get(key) for key in self.bucket.keys(out)}, files)
                self.assertEqual(self.contents("count/_metrics"), {"part-00000": "1\n" if "geo" in writer else "3\n"})

    def test_large_files_go_in_parts_and_come_in_few_requests(self):
        rows = 600_000
        query = f"SELECT id, md5(CAST(id AS STRING)) a, md5(CAST(-id AS STRING)) b FROM range({rows})"
        summary = "SELECT count(*), sum(id), sum(crc32(a)), sum(crc32(b)) FROM"
        wanted = self.rows(f"{summary} ({query})")
        for name in ["big.csv", "big.parquet", "big.json.zst"]:
            self.sql(f"COPY ({query}) TO '{self.root}/{name}'")
        size = int(self.bucket.header("big.csv", "Content-Length"))
        self.assertTrue(self.bucket.header("big.csv", "ETag").endswith(f'-{-(-size // (15 << 20))}"'))
        for name, most_requests in {"big.csv": 40, "big.parquet": 12, "big.json.zst": 8}.items():
            with self.subTest(name):
                proxy = self.proxy()
                self.assertEqual(self.rows(f"{summary} '{self.root}/{name}'", "--threads", "4"), wanted)
                self.assertLessEqual(len(proxy.reads()), most_requests)
                # Without a schema, all of JSON is read once more, to find its keys.
                passes = 2 if "json" in name else 1
                self.assertLess(proxy.sent_bytes, (passes + 0.1) * int(self.bucket.header(name, "Content-Length")))
        proxy = self.proxy()
        self.assertEqual(self.rows(f"SELECT sum(id) FROM '{self.root}/big.parquet' WHERE id < 10"), ["45"])
        self.assertLess(proxy.sent_bytes, 2 << 20)


class ReplacingTest(S3Test):
    def test_stale_parts_go_last_and_all_else_stays(self):
        others = {"notes": "n", "part-00000.parquet": "p", "inner/part-00001": "i"}
        self.put({f"out/t/{name}": text for name, text in (others | {"part-00000": "0", "part-00007": "7"}).items()})
        self.write("a", "new\n")
        proxy = self.proxy()
        self.run_script("CREATE t hadoopText FROM 'a';", f"COPY t hadoopText INTO '{self.root}/out';")
        self.assertEqual(self.bucket.contents("out/t/"), others | {"part-00000": "new\n"})
        requests = [request for request in proxy.requests if ".galley-claims" not in request.target]
        self.assertEqual(requests[-1][:2], ("DELETE", f"/{self.bucket.name}/out/t/part-00007"))

    def test_what_may_not_be_replaced(self):
        objects = {"out/t/part-00003.parquet": "old", "a.csv": "old", "b.csv/x": "old"}
        self.put(objects)
        self.write("people.csv", PEOPLE)
        script = [f"CREATE t {CSV} FROM 'people.csv';", f"COPY t columnarParquet INTO '{self.root}/out';"]
        self.assertIn("part-00003.parquet already exists", self.run_script(*script, status=1).stderr)
        for target, message in {
            f"'{self.root}/a.csv' (overwrite false)": "already exists",
            f"'{self.root}/a.csv/'": "a file has that name",
            f"'{self.root}/b.csv'": "a folder has that name",
        }.items():
            self.assertIn(message, self.sql(f"COPY (SELECT 1 a) TO {target}", status=1).stderr)
        self.assertEqual(self.bucket.contents(), objects)

    def test_a_data_set_outlives_the_objects_that_it_replaces(self):
        self.put({"out/t/part-00000": "a\n", "out/t/part-00001": "b\n"})
        self.write("z", "z\n")
        self.run_script(
            f"CREATE old hadoopText FROM 's3a://{self.bucket.name}/out/t';",
            "CREATE t hadoopText FROM 'z';",
            f"COPY t s3directText INTO '{self.direct}/out';",
            "COPY old hadoopText INTO 'seen';",
        )
        self.assertEqual(self.contents("seen"), {"old/part-00000": "a\nb\n"})
        self.put({"a.csv": "n\n1\n"})
        view = f"CREATE TEMPORARY VIEW t USING csv OPTIONS (path '{self.root}/a.csv');"
        copy = f"COPY (SELECT n + 1 n FROM t) TO '{self.root}/a.csv';"
        self.assertEqual(self.rows(f"{view} {copy} {copy} SELECT * FROM t"), ["3"])
        self.assertEqual(self.bucket.get("a.csv"), b"n\n3\n")

    def test_parts_that_do_not_fit_in_memory(self):
        lines = [f"{i:07}{'x' * 200}" for i in range(120_000)]
        self.write("a", "\n".join(lines))
        self.write_script("CREATE t hadoopText FROM 'a' PARTITION 70;", f"COPY t hadoopText INTO '{self.root}/out';")
        self.galley("run", "--memory-limit", "64M", "job.tdl")
        parts = self.bucket.contents("out/t/")
        self.assertEqual(len(parts), 70)
        self.assertTrue(sorted("".join(parts.values()).splitlines()) == lines)
