"""The adapters csv and json, in SQL and in TDL."""

import gzip
import json
import re

from command import CommandTest

CLEAN = "id,name,price,day,ok\n1,Ann,1234.5,2024-12-31,true\n2,Bob,-0.25,2024-01-02,false\n"
ROWS = [
    {"id": 1, "name": "Ann", "price": 1234.5, "day": "2024-12-31", "ok": True},
    {"id": 2, "name": "Bob", "price": -0.25, "day": "2024-01-02", "ok": False},
]

# More than is sampled whole, and a row that lies between the sampled places.
MANY = 60_000
UNSAMPLED = 30_500
PADDING = "x" * 100

EVERY_TYPE = {
    "b": ("BOOLEAN", "true"),
    "t": ("TINYINT", "-128"),
    "i": ("BIGINT", "-9223372036854775808"),
    "f": ("FLOAT", "0.1"),
    "x": ("DOUBLE", "0.30000000000000004D"),
    "n": ("DOUBLE", "'-Infinity'"),
    "d": ("DECIMAL(38,10)", "'1234567890123456789012345678.0123456789'"),
    "s": ("STRING", "' a,\"b\"\\r\\n\\\\ '"),
    "e": ("STRING", "''"),
    "w": ("STRING", "'NULL'"),
    "y": ("BINARY", "X'00FF2C'"),
    "day": ("DATE", "'0001-01-01'"),
    "ts": ("TIMESTAMP", "'9999-12-31 23:59:59.999999'"),
    "span": ("INTERVAL DAY TO SECOND", "INTERVAL '1 02:03:04.5' DAY TO SECOND"),
    "a": ("ARRAY<STRUCT<p: DECIMAL(3,2), q: STRING>>", "array(named_struct('p', 1.50, 'q', 'a,\"'), NULL)"),
    "m": ("MAP<INT, DATE>", "map(1, DATE '2024-05-01')"),
}


class FlatFilesTest(CommandTest):
    adapter = None

    def sql(self, *statements, status=0):
        return self.galley("sql", "-c", ";".join(statements), "--format", "jsonl", status=status)

    def query(self, content, options="", query="SELECT * FROM t", status=0):
        if content is not None:
            self.write("in/a", content)
        view = f"CREATE TEMPORARY VIEW t USING {self.adapter} OPTIONS (path 'in'{options and ', '}{options})"
        return self.sql(view, query, status=status)

    def rows(self, *arguments, warning=None, **keywords):
        done = self.query(*arguments, **keywords)
        if warning:
            self.assertIn(warning, done.stderr)
        else:
            self.assertEqual(done.stderr, "")
        return [json.loads(line) for line in done.stdout.splitlines()]

    def values(self, *arguments, **keywords):
        return [list(row.values()) for row in self.rows(*arguments, **keywords)]

    def types(self, content, options=""):
        return [row[1].upper().replace(": ", ":") for row in self.values(content, options, "DESCRIBE t")]

    def assert_fails(self, content, options, *parts, query="SELECT * FROM t"):
        message = self.query(content, options, query, status=1).stderr
        for part in parts:
            self.assertIn(part, message)

    def assert_every_type_reads_back(self):
        full = ", ".join(f"CAST({value} AS {sql}) AS {name}" for name, (sql, value) in EVERY_TYPE.items())
        query = f"SELECT {full} UNION ALL SELECT false{', NULL' * (len(EVERY_TYPE) - 1)}"
        schema = ", ".join(f"{name} {sql}" for name, (sql, _) in EVERY_TYPE.items())
        self.sql(f"COPY ({query}) TO 'in' (format '{self.adapter}', compression 'zstd')")
        self.assertEqual(list(self.contents("in")), [f"part-00000.{self.adapter}.zst"])
        self.assertEqual(self.query(None, f"schema '{schema}'").stdout, self.sql(query).stdout)


class CsvTest(FlatFilesTest):
    adapter = "csv"

    def test_files_as_people_save_them_give_the_same_rows(self):
        semicolons = CLEAN.replace(",", ";")
        forms = {
            "clean": CLEAN,
            "semicolons": semicolons,
            "tabs": CLEAN.replace(",", "\t"),
            "bars": CLEAN.replace(",", "|"),
            "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
            "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
            "CR": CLEAN.replace("\n", "\r"),
            "no last line end": CLEAN[:-1],
            "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n"),
            "blanks": CLEAN.replace(",", " , "),
            "quotes": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
            "blanks around quotes": re.sub(r"[^,\n]+", r' "\g<0>" ', CLEAN),
            "trailing delimiters": CLEAN.replace("\n", ",\n"),
            "capitals": CLEAN.replace("true", "TRUE").replace("false", "False"),
            "decimal commas": semicolons.replace("1234.5", "1.234,5").replace("0.25", "0,25"),
            "no-break spaces around names": CLEAN.replace("name", "\u00a0name\u00a0 "),
            "short months": CLEAN.replace("2024-12-31", '"Dec. 31, 2024"').replace("2024-01-02", "2 Jan. 2024"),
            "long minus": CLEAN.replace("-0.25", "\u22120.25"),
            "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
            "day first": re.sub(r"(\d{4})-(..)-(..)", r"\3.\2.\1", CLEAN),
            "month first": re.sub(r"(\d{4})-(..)-(..)", r"\2/\3/\1", CLEAN),
            "month names": CLEAN.replace("2024-12-31", '"Dec 31, 2024"').replace("2024-01-02", "2 January 2024"),
        }
        for name, content in forms.items():
            with self.subTest(name):
                self.assertEqual(self.rows(content), ROWS)

    def test_title_is_passed_over_with_a_warning(self):
        titles = ["Sales\n\n", "Sales\n", "Sales,,,,\n,,,,\n", "Sales, May\nBy:,Ann\n\n", "Sales, May, 2024\n"]
        for title in [*titles, "Who,,What,,\n", ",Sales,,,\n", "Made:,2024-01-01,,,\n"]:
            with self.subTest(title):
                self.assertEqual(self.rows(title + CLEAN, warning=f"a:{title.count(chr(10)) + 1}: this is taken"), ROWS)
        self.assertEqual(self.rows('"\n1,2\n' + CLEAN, "skip_lines '2'"), ROWS)

    def test_title_above_texts_or_years_or_no_rows(self):
        for title in ["Staff\n", "Staff,\n"]:
            self.assertEqual(self.rows(f"{title}a,b\nx,y\n", warning="as a title"), [{"a": "x", "b": "y"}])
        self.assertEqual(
            self.rows("Sales\n\nk,2023,2024\nN,1,2\n", warning="title"), [{"k": "N", "2023": 1, "2024": 2}]
        )
        self.assertEqual(self.rows("Sales\n\na,b\n", query="SELECT a, b FROM t", warning="title"), [])
        self.assert_fails("name\nSmith, John\nDoe, Jane\n", "", "a:2:", "skip_lines")

    def test_backslash_is_an_escape_only_if_nothing_else_fits(self):
        content = 'a;b\n"say \\"hi\\"";"C:\\\\"\n'
        self.assertEqual(self.values(content), [['say "hi"', "C:\\"]])
        self.assertIn("escape '\\'", self.query(None, query="EXPLAIN TABLE t").stdout)
        self.assert_fails(None, "escape '\"'", "a:2:", "after a closing quote")

    def test_unnamed_index_is_no_title(self):
        self.assertEqual(self.rows(",a\nx,y\nz,1\n"), [{"_c0": "x", "a": "y"}, {"_c0": "z", "a": "1"}])

    def test_row_of_totals_is_data_with_a_warning(self):
        rows = self.values("k,n\na,1\nb,2\nTotal,3\n", warning="a:4: this looks like a row of totals")
        self.assertEqual(rows, [["a", 1], ["b", 2], ["Total", 3]])

    def test_tdl_finds_a_bare_name_in_any_letter_case(self):
        self.write("a.csv", "ID,Name\n1,Ann\n2,Bob\n")
        done = self.run_script(
            "CREATE a csv() FROM 'a.csv';", "SELECT id, name FROM a INTO b WHERE Id > 1;", "COPY b json() INTO 'out';"
        )
        self.assertEqual((done.stderr, self.contents("out/b")), ("", {"part-00000.json": '{"id":2,"name":"Bob"}\n'}))

    def test_doubt_names_the_option_that_settles_it(self):
        self.assert_fails("a;b,c\n1;2,3\n", "", "a:1:", "',' or by ';'", "option delimiter")
        self.assert_fails("tags\na|b\nc|d\n", "", "a:2:", "skip_lines")
        self.assertEqual(self.values(None, "skip_lines '0'"), [["a|b"], ["c|d"]])
        self.assert_fails("d\n01/02/2024\n", "", "a:2:", "'01/02/2024' in the column d", "date_order")
        self.assertEqual(self.values(None, "date_order 'MDY'"), [["2024-01-02"]])
        self.assertEqual(self.values("a;n\nx;1,234\n", warning="decimal_mark"), [["x", "1,234"]])
        self.assertEqual(self.values(None, "decimal_mark ','"), [["x", 1.234]])
        self.assertEqual(self.values(None, "decimal_mark '.'"), [["x", 1234]])
        self.assertEqual(self.values("n\n1\nn/a\n3\n", warning="a:3: the column n"), [["1"], ["n/a"], ["3"]])
        self.assertEqual(self.values(None, "nullValue 'n/a'"), [[1], [None], [3]])
        self.assertEqual(self.values("1,x\n2,y\n", warning="option header"), [[2, "y"]])

    def test_file_with_semicolons_does_not_settle_the_decimal_mark_of_one_with_commas(self):
        def read(semicolons, commas, options="", status=0):
            self.write("in/1.csv", f"k;n\nx;{semicolons}\n")
            self.write("in/2.csv", f"k,n\ny,{commas}\n")
            view = f"CREATE TEMPORARY VIEW t USING csv OPTIONS (path 'in'{options})"
            done = self.sql(view, "SELECT n FROM t", status=status)
            return [json.loads(line)["n"] for line in done.stdout.splitlines()], "decimal_mark" in done.stderr

        self.assertEqual(read("2,5", "1.234"), (["2,5", "1.234"], True))
        self.assertEqual(read("1,234", "2.5"), (["1,234", "2.5"], True))
        self.assertEqual(read("2,5", "1.234", ", schema 'n DOUBLE'", status=1), ([], True))
        self.assertEqual(read("2,5", "1.234", ", decimal_mark ','"), ([2.5, 1234], False))
        self.assertEqual(read("2,5\nx;1.234", "7"), ([2.5, 1234, 7], False))
        self.assertEqual(read("2.5", "1.234"), ([2.5, 1.234], False))

    def test_files_with_other_delimiters_do_not_settle_the_decimal_mark_either(self):
        for first, second in [("k;n\nx;1,5\n", "k\tn\ny\t1.234\n"), ("k|n\nx|1.5\n", "k;n\ny;1,234\n")]:
            self.write("in/b", second)
            self.assertEqual([n for _, n in self.values(first, warning="decimal_mark")], [first[6:-1], second[6:-1]])

    def test_points_between_semicolons_that_may_all_be_thousands_bring_a_warning(self):
        content, warning = "k;n\nx;12\ny;2.500\n", "a:3: '2.500' in the column n is read as a fraction"
        for options in ["", "column_types 'n DOUBLE'"]:
            self.assertEqual(self.values(content, options, warning=warning), [["x", 12], ["y", 2.5]])
        self.assertEqual(self.values(None, "decimal_mark ','"), [["x", 12], ["y", 2500]])
        self.assertEqual(self.values(None, "decimal_mark '.'"), [["x", 12], ["y", 2.5]])
        self.assertEqual(self.values("m;n\n0.25;2.500\n"), [[0.25, 2.5]])
        self.assertEqual(self.values("m\tn\nx\t2.500\n"), [["x", 2.5]])

    def test_dates_of_another_spelling_or_kind_of_file_do_not_settle_the_order(self):
        self.assertEqual(self.values("d\n31.12.2024\n02/02/2024\n"), [["2024-12-31"], ["2024-02-02"]])
        self.assert_fails("d\n31.12.2024\n01/02/2024\n", "", "a:3:", "date_order")
        self.write("in/b", "k,d\ny,01/02/2024\n")
        self.assert_fails("k;d\nx;31/12/2024\n", "", "b:2:", "date_order")
        self.assertEqual(self.values("k,d\nx,31/12/2024\n"), [["x", "2024-12-31"], ["y", "2024-02-01"]])

    def test_codes_that_look_like_exponents_stay_text(self):
        content = "a,b,c,d\n12E3,1E3,12E+3,12E3\n4506,2,2,0.5\n"
        self.assertEqual(self.values(content), [["12E3", 1000, 12000, 12000], ["4506", 2, 2, 0.5]])

    def test_header_that_is_mostly_empty_brings_a_warning(self):
        content = "Sales,,\nMade:,2024-01-01,\nname,city,role\nAnn,Rome,cook\n"
        self.assertEqual(len(self.values(content, warning="a:1: this is taken as the header, though most")), 3)
        self.assertEqual(len(self.values(None, "skip_lines 0")), 3)
        self.assertEqual(self.rows(None, "skip_lines 2"), [{"name": "Ann", "city": "Rome", "role": "cook"}])

    def test_one_decimal_comma_between_commas_does_not_make_thousands_of_fractions(self):
        slip = 'k,n\nx,1.234\ny,"2,05"\n'
        self.assertEqual(self.values(slip, warning="decimal_mark"), [["x", "1.234"], ["y", "2,05"]])
        options = "column_types 'n DOUBLE', max_rejects 1"
        self.assertEqual(self.values(None, options, warning="'2,05' does not fit"), [["x", 1.234]])
        self.assertEqual(self.values('k,n\nx,1.234\ny,"1.002,05"\n'), [["x", 1234], ["y", 1002.05]])

    def test_decimal_comma_in_one_column_bears_on_the_others(self):
        content = "a;b;c\n1,5;1,234;1.000\n"
        self.assertEqual(self.values(content, warning="the column c"), [[1.5, 1.234, "1.000"]])
        self.assertEqual(self.values(content, "schema 'a DOUBLE, c INT'"), [[1.5, 1000]])

    def test_thousands_are_read_where_they_leave_no_doubt(self):
        for values, expected in {
            ("1,234,567", "12,345"): [1234567, 12345],
            ("1.234.567", "12.345"): [1234567, 12345],
            ("1 234", "12"): [1234, 12],
            ("1'234", "1\u00a0000"): [1234, 1000],
            ("1\u2019234.5", "7"): [1234.5, 7],
            ("1.234,5", "1,2"): [1234.5, 1.2],
            ("1,05", "1,2"): [1.05, 1.2],
        }.items():
            with self.subTest(values):
                self.assertEqual([row[0] for row in self.values('n,k\n"{}",1\n"{}",2\n'.format(*values))], expected)
        for value in ["1,2", "555 123 456", "10.128.100.101"]:
            with self.subTest(value):
                self.assertEqual(self.values(f'n,k\n"{value}",1\n', warning="decimal_mark"), [[value, 1]])

    def test_row_of_empty_fields_is_skipped_unless_a_job_wrote_it(self):
        self.assertEqual(self.values("a,b\n,\n1,2\n , \n", warning="a:2: 2 rows, first this one, have only"), [[1, 2]])
        self.assertEqual(self.values(None, "skip_empty_rows false"), [[None, None], [1, 2], [None, None]])
        self.assertEqual(self.values(None, "skip_empty_rows true"), [[1, 2]])
        (self.folder / "in/a").rename(self.folder / "in/part-00000.csv")
        self.assertEqual(self.values(None, warning="read as NULLs"), [[None, None], [1, 2], [None, None]])

    def test_trailing_delimiters_can_be_allowed_or_made_a_column(self):
        self.assert_fails("a,b\n1,2\n3,4,,\n", "", "a:3:", "trailing_delimiters")
        self.assertEqual(self.values(None, "trailing_delimiters true"), [[1, 2], [3, 4]])
        self.assertEqual(self.rows("a,\n1,\n", "trailing_delimiters false"), [{"a": 1, "_c1": None}])

    def test_explain_shows_each_decision_as_the_option_that_overrides_it(self):
        content = "sep=;\nSales\n\nzip;price;day;\n007;1,5;13/02/2024;\n008;2;01/02/2024;\n"
        plan = self.query(content, query="EXPLAIN TABLE t").stdout
        shape = (
            "delimiter ';', header true, skip_lines 3, trailing_delimiters true, skip_empty_rows true, encoding 'UTF-8'"
        )
        types = "sample 'spread', column_types '`zip` STRING, `price` DOUBLE, `day` DATE'"
        for line in [shape, types, "column price: decimal_mark ','", "column day: date_order 'DMY'"]:
            self.assertIn(f" {line}\n", plan)
        self.assertEqual(self.values(None, f"{shape}, {types}"), [["007", 1.5, "2024-02-13"], ["008", 2, "2024-02-01"]])
        self.assertEqual(self.values(None, f"{shape}, column_types 'ZIP INT'")[0], [7, 1.5, "2024-02-13"])
        self.assert_fails(None, "column_types 'prize INT'", "did you mean price?")
        self.write("in/b", "zip\tday\n")
        self.write_script("CREATE t csv() FROM 'in';", "COPY t json() INTO 'out';")
        self.assertIn("in/b: delimiter '\\t', header true, skip_lines 0", self.galley("explain", "job.tdl").stdout)

    def test_formulas_can_be_kept_from_a_spreadsheet(self):
        texts = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "\uff1d1", "-5", "+1.234,5", "a=b", "a;=1"]
        self.write("in.json", json.dumps([{"=s": text, "n": -1.5} for text in texts]))
        self.sql("COPY (SELECT * FROM 'in.json') TO 'out/a.csv' (escape_formulas true)")
        fields = [f'"\'{text}"' for text in texts[:8]] + ["-5", '"+1.234,5"', "a=b", '"a;=1"']
        self.assertEqual(self.contents("out")["a.csv"], '"\'=s",n\n' + "".join(f"{field},-1.5\n" for field in fields))
        self.sql("COPY (SELECT '=1+1' AS `=s`) TO 'out/a.csv'")
        self.assertEqual(self.contents("out")["a.csv"], "=s\n=1+1\n")

    def test_types_lose_nothing(self):
        columns = [
            ("1", "-9223372036854775808", "BIGINT"),
            ("1", "007", "STRING"),
            ("1", "+4930123456", "STRING"),
            ("1", "9223372036854775808", "STRING"),
            ("1", "0.30000000000000004", "DOUBLE"),
            ("1e3", "NaN", "DOUBLE"),
            ("1.5", "9007199254740993", "DECIMAL(38,1)"),
            ("1.5", "0.12345678901234567890", "DECIMAL(38,20)"),
            ("1", "1e999", "STRING"),
            ("1", "1d", "STRING"),
            ("y", "n", "STRING"),
            ("2024-05-01", "2024-05-01T10:00:00+02:00", "TIMESTAMP"),
            ("2024-05-01", "2024-05-01 junk", "STRING"),
            ("2024-05-01", "2024-02-30", "STRING"),
            ("2024-05-01", "2024-05-01 10:00:00.1234567", "STRING"),
            ("", "", "STRING"),
        ]
        first, second, expected = zip(*columns, strict=True)
        content = "\n".join(",".join(row) for row in ([f"c{n}" for n in range(len(first))], first, second))
        self.assertEqual(self.types(content), list(expected))
        self.assertEqual(set(self.types(content, "inferSchema 'false'")), {"STRING"})

    def test_quotes(self):
        content = 'a,"b ""x"""\n"1\n2",C:\\\n5" pipe,"D:\\"\n"",\n'
        self.assertEqual(
            self.rows(content),
            [{"a": "1\n2", 'b "x"': "C:\\"}, {"a": '5" pipe', 'b "x"': "D:\\"}, {"a": "", 'b "x"': None}],
        )
        self.assertEqual(self.values('a,b\n"x\\",y","\\\\"\n', "escape '\\\\'"), [['x",y', "\\"]])
        self.assertEqual(self.values('a::b\n~x::y~::"\n', "quote '~', sep '::'"), [["x::y", '"']])
        self.assertEqual(self.values('a,b\n"x,y"\n', "quote ''"), [['"x', 'y"']])
        self.assertEqual(
            self.values('a,b\n x ,"NA"\n,NA\ny,z\n', "trim false, null_value 'NA'")[:2], [[" x ", "NA"], [None, None]]
        )
        self.assert_fails('a,b\n1,2\n3,"4\n', "", "a:3:", "never closed")
        self.assert_fails('a,b\n1,"x"y\n', "", "a:2:", "option escape")

    def test_line_breaks_in_quotes_hold_across_splits(self):
        content = "n,s\n" + "".join(f'{n},"x\n{n},y\n7,z"\n' for n in range(2 * MANY))
        query = "SELECT count(*), sum(n) FROM t WHERE s = concat('x\\n', n, ',y\\n7,z')"
        self.assertEqual(self.values(content, query=query), [[2 * MANY, sum(range(2 * MANY))]])

    def test_names_are_made_distinct(self):
        self.assertEqual(list(self.rows("a,A,,a_2,\n1,2,3,4,5\n")[0]), ["a", "A_2_", "_c2", "a_2", "_c4"])
        self.assertEqual(self.rows("1,x\n", "header 'false'"), [{"_c0": 1, "_c1": "x"}])

    def test_schema_goes_by_name_or_without_a_header_by_place(self):
        self.assertEqual(self.rows(CLEAN, "schema 'OK STRING, Id INT'")[0], {"OK": "true", "Id": 1})
        self.assertEqual(self.rows("007|x|\n", "header false, schema 'n INT, s STRING'"), [{"n": 7, "s": "x"}])
        self.assert_fails(CLEAN, "schema 'nmae STRING'", "a:1:", "no column 'nmae'", "did you mean name?")
        self.assertEqual(self.rows("", "schema 'n INT'"), [])
        self.assert_fails("", "", "it is empty")

    def test_declared_type_neither_rounds_nor_cuts(self):
        misfits = [
            ("INT", "1.5"),
            ("INT", "2147483648"),
            ("TINYINT", "128"),
            ("DECIMAL(4,2)", "1.234"),
            ("DECIMAL(4,2)", "100"),
            ("DOUBLE", "12.5O"),
            ("FLOAT", "1e39"),
            ("DATE", "2024-05-01 10:00:00"),
            ("DATE", "2024"),
            ("TIMESTAMP", "2024-05-01 10:00:00.0000001"),
            ("TIMESTAMP_NTZ", "2024-05-01 10:00:00+02:00"),
            ("BOOLEAN", "maybe"),
            ("BINARY", "a b"),
        ]
        for sql, value in misfits:
            with self.subTest(sql=sql, value=value):
                self.assert_fails(
                    f"k,v\n1,\n2,{value}\n", f"schema 'v {sql}'", "a:3:", f"'{value}'", "column v", "schema"
                )
        self.assertEqual(self.values("i,d\n12.0,1.500\n", "schema 'i INT, d DECIMAL(2,1)'"), [[12, 1.5]])

    def test_value_outside_the_sample_that_does_not_fit_is_an_error(self):
        for usual, odd in [("1", "1.5"), ("1", "007"), ("1", "12E3"), ("1.5", "0.12345678901234567891"), ("true", "y")]:
            with self.subTest(odd):
                content = "v,s\n" + "".join(f"{odd if n == UNSAMPLED else usual},{PADDING}\n" for n in range(MANY))
                self.assert_fails(
                    content, "", f"a:{UNSAMPLED + 2}:", f"'{odd}'", "column v", "schema", query="SELECT max(v) FROM t"
                )
        self.assertEqual(self.values(None, query="SELECT count(s) FROM t"), [[MANY]])
        self.assertEqual(self.types(None, "sample 'all'"), ["STRING", "STRING"])

    def test_wrong_width_is_an_error_even_if_no_field_is_read(self):
        for row, found in [("1", 1), ("1,2,3", 3), ("1,2,", 3)]:
            for lines in (1, MANY):
                with self.subTest(row=row, lines=lines):
                    content = "a,b\n" + f"1,{PADDING}\n" * lines + f"{row}\n1,2\n"
                    message = f"a:{lines + 2}: error: expected 2 fields, found {found}"
                    self.assert_fails(content, "", message, query="SELECT count(*) FROM t")

    def test_columns_of_several_files_match_by_name(self):
        self.write("in/b.gz", gzip.compress(b"S;N;z\ny;2.5;true\n"))
        self.assertEqual(self.values("n,s\n1,x\n", warning="has no column 'z'"), [[1, "x", None], [2.5, "y", True]])

    def test_encoding_is_never_guessed(self):
        self.assert_fails("a,b\n1,é\n".encode("latin-1"), "", "a:2:", "encoding")
        self.assertEqual(self.values(None, "encoding 'latin1'"), [[1, "é"]])
        for encoding in ["UTF-16", "UTF-16LE", "UTF-16BE"]:
            self.assert_fails("a,b\n1,é\n".encode(encoding), "rejects 'bad'", "a:1:", f"@encoding='{encoding}'")
            self.assertEqual(self.values(None, f"encoding '{encoding}'"), [[1, "é"]])

    def test_declared_order_is_checked(self):
        self.assertEqual(self.values("n\n2\n1\n", "sorted_by 'n DESC'"), [[2], [1]])
        self.assert_fails(None, "sorted_by 'n'", "a:3:", query="SELECT * FROM t ORDER BY n")

    def test_estimates_come_from_the_sample(self):
        self.write("in/a", "id,kind,s\n" + "".join(f"{n},{n % 10},{PADDING}\n" for n in range(MANY)))
        for condition, expected in [("true", MANY), ("id = 77", 1), ("kind = 3", MANY / 10)]:
            plan = self.query(None, query=f"EXPLAIN SELECT * FROM t WHERE {condition}").stdout
            estimate = float(re.search(r"rows[= ]([\d,.e+]+)", plan)[1].replace(",", ""))
            self.assertAlmostEqual(estimate / expected, 1, delta=0.1, msg=plan)

    def test_bad_options_are_refused(self):
        for options, message in {
            "delimiter ''": "delimiter cannot be",
            "delimiter ';', sep ','": "two names of one option",
            "quote 'ab'": "one visible ASCII character",
            "skip_lines 'x'": "number of lines",
            "schema 'INT'": "names no columns",
            "mode 'PERMISSIVE'": "FAILFAST",
        }.items():
            with self.subTest(options):
                self.assert_fails(CLEAN, options, message)

    def test_every_type_reads_back(self):
        self.assert_every_type_reads_back()

    def test_written_form(self):
        query = "SELECT NULL AS n, '' AS e, 'NA' AS `a;b`, ' x' AS p, 1.50 AS d"
        self.sql(
            f"COPY ({query}) TO 'out/a.csv'",
            f"COPY ({query}) TO 'out/b.csv' (header false, sep '.', null_value 'NA')",
            f"COPY ({query} WHERE false) TO 'out/c.tsv'",
        )
        expected = {
            "a.csv": 'n,e,"a;b",p,d\n,"",NA," x",1.50\n',
            "b.csv": 'NA.""."NA"." x"."1.50"\n',
            "c.tsv": 'n\te\t"a;b"\tp\td\n',
        }
        self.assertEqual(self.contents("out"), expected)
        self.assertIn("not valid UTF-8", self.sql("COPY (SELECT string(X'FF')) TO 'x.csv'", status=1).stderr)

    def test_one_column_reads_back(self):
        self.sql("COPY (VALUES ('a;b'), (NULL), (''), ('c;d'), (NULL)) TO 'in/a.csv'")
        self.assertEqual(self.values(None, "skip_empty_rows false"), [["a;b"], [None], [""], ["c;d"], [None]])

    def test_tdl_picks_by_name_or_names_by_place(self):
        self.write("a.csv", CLEAN)
        self.write("b.csv", "1,x,2.5\n")
        self.run_script(
            "CREATE a csv() VALUE (DAY, id) FROM 'a.csv' PARTITION 3;",
            "CREATE b csv(@header=FALSE) VALUE (n, _, x) FROM 'b.csv';",
            "COPY a csv(@delimiter=';') INTO 'out';",
            "COPY b json() INTO 'out';",
        )
        parts = [text.splitlines() for text in self.contents("out/a").values()]
        self.assertEqual([lines[0] for lines in parts], ["DAY;id"] * 3)
        self.assertEqual(sorted(line for lines in parts for line in lines[1:]), ["2024-01-02;2", "2024-12-31;1"])
        self.assertEqual(self.contents("out/b"), {"part-00000.json": '{"n":1,"x":2.5}\n'})

    def test_a_row_of_blanks_is_empty_whether_or_not_a_quote_is_near(self):
        for last in ("y", '"y"'):
            content = f"a,b\n1,x\n \t, \n ,z\n2,{last}\n"
            self.assertEqual(self.values(content, "skip_empty_rows true"), [[1, "x"], [None, "z"], [2, "y"]])


class JsonTest(FlatFilesTest):
    adapter = "json"

    def test_lines_and_arrays_give_the_same_rows(self):
        lines = "".join(json.dumps(row) + "\n" for row in ROWS)
        forms = {
            "lines": lines,
            "byte order mark, CRLF and blank lines": "\ufeff\n" + lines.replace("\n", "\r\n \r\n"),
            "array": json.dumps(ROWS),
            "indented array": json.dumps(ROWS, indent=2) + "\n",
            "indented objects": "".join(json.dumps(row, indent=2) for row in ROWS),
            "other order and case": json.dumps([ROWS[0], {k.upper(): v for k, v in reversed(ROWS[1].items())}]),
        }
        for name, content in forms.items():
            with self.subTest(name):
                self.assertEqual(self.rows(content), ROWS)
        self.assertEqual(self.rows(" [ ] ", "schema 'n INT'"), [])

    def test_large_array_holds_across_splits(self):
        records = [{"n": n, "a": [{"n": -1}], "s": '},\n{"'} for n in range(MANY)]
        for indent in (None, 0, 2):
            with self.subTest(indent):
                totals = self.values(json.dumps(records, indent=indent), query="SELECT count(*), sum(n) FROM t")
                self.assertEqual(totals, [[MANY, sum(range(MANY))]])

    def test_types(self):
        content = (
            '{"s": "12", "x": 1, "big": 12345678901234567890, "mixed": 1, "p": {"a": [1]}, "none": null}\n'
            '{"s": "\\ud83d\\ude00\\n", "x": "NaN", "mixed": {"k": [1.50]}, "p": {"b": "2024-05-01"}, "X": true}\n'
        )
        types = ["STRING", "DOUBLE", "DECIMAL(38,0)", "STRING", "STRUCT<A:ARRAY<BIGINT>, B:DATE>", "STRING", "BOOLEAN"]
        self.assertEqual(self.types(content), types)
        expected = [
            ["12", 1, 12345678901234567890, "1", {"a": [1], "b": None}, None, None],
            ["😀\n", "NaN", None, '{"k": [1.50]}', {"a": None, "b": "2024-05-01"}, None, True],
        ]
        self.assertEqual(self.values(content), expected)

    def test_schema_picks_fields_and_neither_rounds_nor_cuts(self):
        self.assertEqual(
            self.values('{"a": "7", "b": 1, "p": {"x": 1, "y": 2}}', "schema 'A INT, p STRUCT<y INT>'"), [[7, {"y": 2}]]
        )
        self.assertEqual(self.values('{"name": 1}', "schema 'nmae INT'", warning="did you mean name?"), [[None]])
        for sql, value in [
            ("INT", "1.5"),
            ("INT", '""'),
            ("ARRAY<DECIMAL(2,1)>", "[1.25]"),
            ("ARRAY<INT>", "1"),
            ("DATE", "{}"),
        ]:
            with self.subTest(sql=sql, value=value):
                self.assert_fails(f'{{}}\n\n{{"v": {value}}}\n', f"schema 'v {sql}'", "a:3:", "column v", "schema")

    def test_what_a_spread_sample_lacks_is_an_error(self):
        usual = f'{{"n": 1, "p": {{"x": 1}}, "s": "{PADDING}"}}\n'
        cases = [
            ('{"n": 1.5}', "max(n)", "'1.5'"),
            ('{"p": {"y": 1}}', "max(p)", "'y' of p"),
            ('{"new": 1}', "count(*)", "'new'"),
        ]
        for odd, selected, message in cases:
            with self.subTest(odd):
                content = usual * UNSAMPLED + odd + "\n" + usual * (MANY - UNSAMPLED)
                self.assert_fails(
                    content,
                    "sample 'spread'",
                    f"a:{UNSAMPLED + 1}:",
                    message,
                    "schema",
                    query=f"SELECT {selected} FROM t",
                )
        self.assertEqual(self.values(None, "", "SELECT count(new) FROM t"), [[1]])

    def test_layout_is_shown_and_can_be_given(self):
        content = '{"a": 1}\n{\n"a": 2}\n'
        self.assert_fails(content, "", "a:2:")
        self.assertEqual(self.values(None, "layout 'objects'"), [[1], [2]])
        self.assert_fails(None, "layout 'array'", "a:1:", "layout")
        self.assertIn(" layout 'array', encoding 'UTF-8'\n", self.query('[{"a": 1}]', query="EXPLAIN TABLE t").stdout)

    def test_bad_json_is_an_error_with_its_line(self):
        cases = {
            '{"a": 1}\n{"a": tru}\n': "expected a value",
            '{"a": 1}\n{"a": 01}\n': "expected ',' or '}'",
            '{"a": 1}\n{"a": 1} x\n': "expected nothing more",
            '{"a": 1}\n{"a": "\\ud800"}\n': "surrogate",
            '{"a": 1}\n{"a": 1, "a": 2}\n': "the key 'a' twice",
            '{"a": 1}\n[1]\n': "expected a JSON object",
            '{"a": 1}\n{"a": ' + "[" * 5000 + "\n": "nested more than",
            '[{"a": 1},\n{"a": 2}': "before the array is closed",
            '[{"a": 1},\n{"a": ': "before the object is closed",
            '[{"a": 1}\n{"a": 2}]': "expected ',' or ']'",
            '[{"a": 1}]\n[]': "more after the array",
        }
        for content, message in cases.items():
            with self.subTest(message):
                self.assert_fails(content, "", "a:2:", message, query="SELECT count(*) FROM t")

    def test_every_type_reads_back(self):
        self.assert_every_type_reads_back()

    def test_written_form(self):
        self.sql("COPY (SELECT 1.50 AS d, double('NaN') AS x, NULL AS n, X'FF' AS `\"`) TO 'out/a.jsonl'")
        self.assertEqual(self.contents("out"), {"a.jsonl": '{"d":1.50,"x":"NaN","n":null,"\\"":"/w=="}\n'})
