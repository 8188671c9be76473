"""The form of errors in scripts and in data."""

import bz2
import gzip
import lzma

from command import CITIES, CSV, PEOPLE, CommandTest

READ_PEOPLE = f"CREATE people {CSV} FROM 'people.csv';"
CONVERT_AGE = "SELECT INT age AS years FROM people INTO t;"
WRITE = "COPY t hadoopText() INTO 'out';"


class ScriptErrorTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("people.csv", PEOPLE)

    def report(self, statement, status=1):
        return self.run_script(READ_PEOPLE, statement, status=status).stderr.splitlines()

    def test_misspelt_keyword(self):
        self.assertEqual(
            self.report("SELCT * FROM people INTO t;", status=2),
            [
                "job.tdl:2:9: error: expected ';', found FROM",
                "    2 | SELCT * FROM people INTO t;",
                "      |         ^~~~",
                "hint: SELCT is not a keyword; did you mean SELECT?",
            ],
        )

    def test_misspelt_function(self):
        self.assertEqual(
            self.report("SELECT STR_LOWR(name) AS n FROM people INTO t;"),
            [
                "job.tdl:2:8: error: there is no function STR_LOWR",
                "    2 | SELECT STR_LOWR(name) AS n FROM people INTO t;",
                "      |        ^~~~~~~~~~~~~~",
                "hint: did you mean STR_LOWER?",
            ],
        )

    def test_columns_count_characters(self):
        self.assertEqual(
            self.report("SELECT 'é' AS e FROM peple INTO t;"),
            [
                "job.tdl:2:22: error: there is no data set peple",
                "    2 | SELECT 'é' AS e FROM peple INTO t;",
                "      |                      ^~~~~",
                "hint: did you mean people?",
            ],
        )

    def test_misspelt_adapter(self):
        report = self.report("COPY people hadopText() INTO 'out';")
        self.assertEqual(report[0], "job.tdl:2:13: error: there is no output adapter hadopText")
        self.assertEqual(report[-1], "hint: did you mean hadoopText?")

    def test_misspelt_parameter_is_a_warning(self):
        self.assertEqual(
            self.report("COPY people hadoopText(@delimeter=';') INTO 'out';", status=0),
            [
                "warning: job.tdl:2:25: hadoopText has no parameter @delimeter, so it is ignored; "
                "did you mean delimiter?"
            ],
        )


class DataErrorTest(CommandTest):
    def report(self, *statements):
        """Also checks that the failure leaves the earlier output. Paths are given from the test's folder."""
        self.write("out/t/part-00000", "old\n")
        done = self.run_script(*statements, WRITE, status=1)
        self.assertEqual(self.contents("out"), {"t/part-00000": "old\n"})
        return done.stderr.replace(f"{self.folder}/", "").splitlines()

    def test_value_in_text(self):
        self.write("people.csv", PEOPLE)
        self.assertEqual(
            self.report(READ_PEOPLE, CONVERT_AGE),
            [
                "people.csv:3: error: 'old' is not a number",
                "job.tdl:2:8: while running this",
                "    2 | SELECT INT age AS years FROM people INTO t;",
                "      |        ^~~",
            ],
        )

    def test_lines_are_physical(self):
        self.write("people.csv", 'id,name,age\r\n1,"Ann\r\nLee",30\r\n\r\n2,Bob,old\r\n')
        self.assertEqual(self.report(READ_PEOPLE, CONVERT_AGE)[0], "people.csv:5: error: 'old' is not a number")

    def test_value_deep_in_a_file_that_is_read_in_ranges(self):
        self.write("people.csv", "30\n" * 50_000 + "old\n" + "30\n" * 10)
        report = self.report("CREATE people textColumnar() VALUE (age) FROM 'people.csv' PARTITION 4;", CONVERT_AGE)
        self.assertEqual(report[0], "people.csv:50001: error: 'old' is not a number")

    def test_value_in_gzip(self):
        self.write("people.csv.gz", gzip.compress(PEOPLE.encode()))
        report = self.report(f"CREATE people {CSV} FROM 'people.csv.gz';", CONVERT_AGE)
        self.assertEqual(report[0], "people.csv.gz:3: error: 'old' is not a number")

    def test_value_in_parquet_is_found_by_its_row(self):
        self.write("people.csv", PEOPLE)
        self.run_script(READ_PEOPLE, "COPY people columnarParquet() INTO 'in';")
        report = self.report("CREATE people parquetColumnar() FROM 'in';", CONVERT_AGE)
        self.assertEqual(report[0], "in/people/part-00000.parquet:2: error: 'old' is not a number")

    def test_value_after_a_join_names_both_lines(self):
        self.write("people.csv", PEOPLE)
        self.write("cities.csv", CITIES)
        report = self.report(
            READ_PEOPLE,
            f"CREATE cities {CSV} FROM 'cities.csv';",
            "ALTER people KEY id; ALTER cities KEY id;",
            "SELECT INT people.age AS years FROM JOIN people, cities INTO t;",
        )
        self.assertEqual(report[0], "people.csv:3: joined with cities.csv:4: error: 'old' is not a number")

    def test_value_in_json(self):
        self.write("people.json", '{"age": 30}\n{"age": "old"}\n')
        report = self.report(
            "CREATE people hadoopText() FROM 'people.json';",
            "ALTER people jsonToStructured();",
            CONVERT_AGE,
            "ALTER t structuredToJson();",
        )
        self.assertEqual(report[0], "people.json:2: error: 'old' is not a number")

    def test_malformed_json(self):
        self.write("t.json", '{"a":1}\n{"a":,}\n')
        report = self.report(
            "CREATE t hadoopText() FROM 't.json';", "ALTER t jsonToStructured();", "ALTER t structuredToJson();"
        )
        self.assertEqual(
            report[0], """t.json:2: error: '{"a":,}' is not valid JSON: expected a value at character 6, found ','"""
        )

    def test_short_row(self):
        self.write("t.csv", "a,b\n1,2\n3\n")
        report = self.report(f"CREATE t {CSV} FROM 't.csv';")
        self.assertEqual(report[0], "t.csv:3: error: expected 2 fields, found 1 in '3'")

    def test_other_delimiter_is_suggested(self):
        self.write("t.csv", "a;b\n1;2\n")
        report = self.report(f"CREATE t {CSV} VALUE (a, b) FROM 't.csv';")
        self.assertEqual(report[0], "t.csv:1: error: there is no column 'a' in the header 'a;b'")
        self.assertIn("hint: the line holds ';'; if that separates the fields, set @delimiter=';'", report)

    def test_truncated_gzip(self):
        self.write("t.gz", gzip.compress(PEOPLE.encode())[:-4])
        report = self.report("CREATE t hadoopText() FROM 't.gz';")
        self.assertIn("cannot read t.gz: it is truncated", report[0])

    def test_binary_data_without_its_suffix_is_named(self):
        self.write("people.csv", PEOPLE)
        self.run_script(READ_PEOPLE, "COPY people columnarParquet() INTO 'a';")
        self.run_script(READ_PEOPLE, "COPY people hadoopText(@codec='ZST') INTO 'b';")
        for name, content, hint in (
            ("gzip", gzip.compress(PEOPLE.encode()), ".gz"),
            ("bzip2", bz2.compress(PEOPLE.encode()), ".bz2"),
            ("xz", lzma.compress(PEOPLE.encode()), "decompress the file first"),
            ("zstd", (self.folder / "b/people/part-00000.zst").read_bytes(), ".zst"),
            ("Parquet", (self.folder / "a/people/part-00000.parquet").read_bytes(), "parquetColumnar"),
        ):
            self.write("t.dat", content)
            for adapter in ("hadoopText()", CSV):
                report = self.report(f"CREATE t {adapter} FROM 't.dat';")
                self.assertEqual(report[0], f"t.dat:1: error: the file holds {name} data, not text")
                self.assertIn(hint, report[-1])


class InputFilesTest(CommandTest):
    def copy(self, source):
        """The text that is written, and the warnings."""
        done = self.run_script(f"CREATE t {source};", WRITE, "COPY t hadoopText() INTO 'again';")
        return self.contents("out")["t/part-00000"], done.stderr.replace(f"{self.folder}/", "").splitlines()

    def test_text_may_begin_like_binary_data(self):
        for text in ("BZh\n", "BZh9,x\n", "PAR1,PAR2\n"):
            self.write("t.txt", text)
            self.assertEqual(self.copy("hadoopText() FROM 't.txt'"), (text, []))

    def test_lost_header_columns_bring_one_warning_for_each_file(self):
        self.write("d/1.csv", "a,a,\n1,2,3\n")
        self.write("d/2.csv", "a,,\n4,5,6\n")
        text, warnings = self.copy(f"{CSV} FROM 'd'")
        self.assertEqual(text, "2\t2\t3\n4\t4\t6\n")
        self.assertEqual(
            sorted(warning.partition(";")[0] for warning in warnings),
            [
                "warning: d/1.csv:1: the header has more than one column 'a'",
                "warning: d/2.csv:1: the header has more than one column without a name",
            ],
        )
        self.assertEqual(self.copy(f"{CSV} VALUE (a) FROM 'd'"), ("2\n4\n", []))

    def test_one_column_without_a_name_is_kept(self):
        self.write("t.csv", ",a\n1,2\n")
        self.assertEqual(self.copy(f"{CSV} FROM 't.csv'"), ("1\t2\n", []))

    def test_checksum_files_are_read_only_by_name(self):
        self.write("d/w", "data\n")
        self.write("d/w.crc", "sum\n")
        for path, text in (("d", "data\n"), ("d/*", "data\n"), ("d/w*", "data\n"), ("d/w.crc", "sum\n")):
            self.assertEqual(self.copy(f"hadoopText() FROM '{path}'"), (text, []))


class PlaceErrorTest(CommandTest):
    def test_swapped_coordinates_name_their_line(self):
        self.write("t.csv", "lat,lon\n10.5,20.5\n35.6,139.7\n")
        for query in (
            "SELECT st_point(lat, lon) FROM 't.csv'",
            "SELECT h3_cell(lat, lon, 9) FROM 't.csv'",
            "SELECT 1 FROM 't.csv' a, 't.csv' b WHERE st_dwithin(st_point(a.lat, a.lon), st_point(b.lon, b.lat), 1)",
        ):
            report = self.galley("sql", "-c", query, status=1).stderr
            self.assertIn("t.csv:3: error: there is no position at longitude 35.6, latitude 139.7", report)
