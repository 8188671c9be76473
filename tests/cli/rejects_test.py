"""Bad records as data: the options rejects and max_rejects."""

import gzip
import json
import random
import re

from command import CommandTest

ORDERS = "id,price\n1,2.5\n2,12.5O\n3\n4,1\n"
TYPED = "@schema='id INT, price DOUBLE'"


def view(adapter, path, options):
    return f"CREATE TEMPORARY VIEW t USING {adapter} OPTIONS (path '{path}', {options})"


class RejectsTest(CommandTest):
    def sql(self, *statements, flags=(), status=0):
        return self.galley("sql", "--format", "jsonl", "-c", ";".join(statements), *flags, status=status)

    def values(self, *statements, flags=()):
        lines = self.sql(*statements, flags=flags).stdout.split("\n")[:-1]
        return [list(json.loads(line).values()) for line in lines]

    def sift(self, adapter, content, options="rejects 'bad'"):
        """The kept rows, and after them the line and the text of each reject."""
        self.write("a", content)
        return self.values(view(adapter, "a", options), "TABLE t", "SELECT line, raw FROM bad")

    def written(self, name):
        return [json.loads(line) for text in self.contents(f"out/{name}").values() for line in text.splitlines()]


class DataSetTest(RejectsTest):
    def test_rejects_have_file_line_raw_text_and_reason(self):
        self.write("a.csv", ORDERS)
        done = self.run_script(
            f"CREATE t csv({TYPED}, @rejects='bad') FROM 'a.csv';",
            "SELECT id FROM t INTO ids;",
            "COPY ids, bad json() INTO 'out';",
        )
        self.assertEqual(done.stderr, "2 of the 4 records of t are rejected, into bad\n")
        self.assertEqual(self.written("ids"), [{"id": 1}, {"id": 4}])
        file = str(self.folder / "a.csv")
        expected = [
            {
                "file": file,
                "line": 3,
                "raw": "2,12.5O",
                "reason": "'12.5O' does not fit the column price, which is DOUBLE",
            },
            {"file": file, "line": 4, "raw": "3", "reason": "expected 2 fields, found 1 in '3'"},
        ]
        self.assertEqual(self.written("bad"), expected)

    def test_limit_may_be_computed(self):
        self.write("a.csv", ORDERS)
        read = f"CREATE t csv({TYPED}, @rejects='bad', @max_rejects=$most / 2) FROM 'a.csv';"
        self.run_script("LET $most = 4;", read)
        self.assertIn("2 of the 4 records", self.run_script("LET $most = 2;", read, status=1).stderr)
        self.assertIn("is a count", self.run_script("LET $most = 5;", read, status=1).stderr)

    def test_raw_text_has_the_name_of_an_operator(self):
        self.write("a.csv", ORDERS)
        read = f"CREATE t csv({TYPED}, @rejects='bad') FROM 'a.csv' PARTITION 1;"
        self.assertIn("needs double quotes", self.run_script(read, "SELECT raw FROM bad INTO u;", status=1).stderr)
        self.run_script(read, 'SELECT "raw" FROM bad INTO u;', "COPY u json() INTO 'out';")
        self.assertEqual(self.written("u"), [{"raw": "2,12.5O"}, {"raw": "3"}])

    def test_report_counts_them(self):
        self.write("a.csv", ORDERS)
        self.sql(
            view("csv", "a.csv", "schema 'id INT', rejects 'bad'"), "TABLE t", flags=["--strict", "--report", "r.json"]
        )
        report = json.loads((self.folder / "r.json").read_text())
        self.assertEqual(report["rejects"], [{"path": "a.csv", "data_set": "bad", "read": 4, "kept": 3, "rejected": 1}])

    def test_good_input_has_an_empty_data_set_of_rejects(self):
        self.write("a.csv", "id\n1\n")
        done = self.run_script("CREATE t csv(@rejects='bad') FROM 'a.csv';", "COPY bad csv() INTO 'out';")
        self.assertEqual((done.stderr, self.contents("out/bad")), ("", {"part-00000.csv": "file,line,raw,reason\n"}))

    def test_adapters_of_data_cooker_reject_what_they_would_fail_on_or_cut(self):
        self.write("a.csv", b'a,b\n1,2\n3\n4,5,6\n7,\xff\n"8"x,9\n10,11,\n')
        self.run_script(
            "CREATE t textColumnar(@delimiter=',', @schema_from_file=TRUE, @rejects='bad') FROM 'a.csv';",
            "CREATE lines hadoopText(@rejects='no_text') FROM 'a.csv' PARTITION 2 BY SOURCE;",
            "COPY t, bad, no_text json() INTO 'out';",
            "COPY lines hadoopText() INTO 'out';",
        )
        self.assertEqual(self.written("t"), [{"a": "1", "b": "2"}, {"a": "10", "b": "11"}])
        self.assertEqual([row["line"] for row in self.written("bad")], [3, 4, 5, 6])
        [no_text] = self.written("no_text")
        self.assertEqual((no_text["line"], no_text["raw"]), (5, "7,\ufffd"))
        self.assertIn("@encoding", no_text["reason"])
        self.assertEqual("".join(self.contents("out/lines").values()).count("\n"), 6)

    def test_each_data_set_of_a_wildcard_has_its_own(self):
        self.write("in/x/a.csv", ORDERS)
        self.write("in/y/a.csv", "id,price\n5,5\n")
        self.run_script(f"CREATE t * csv({TYPED}, @rejects='bad') FROM 'in';", "COPY bad * json() INTO 'out';")
        self.assertEqual([len(self.written(f"bad/{name}")) for name in "xy"], [2, 0])

    def test_rejects_are_those_of_all_folders(self):
        for day in range(20):
            self.write(f"in/day={day}/a.csv", f"n;x\n{day};1,5\n" + ("bad\n" if day in (0, 7) else ""))
        for options in ["rejects 'bad'", "rejects 'bad', schema 'n INT, x DOUBLE'"]:
            rows = self.values(
                view("csv", "in", options),
                "SELECT n, x FROM t WHERE day = 7",
                "SELECT regexp_extract(file, 'day=[0-9]+', 0), line FROM bad",
            )
            self.assertEqual(rows, [[7, 1.5], ["day=0", 3], ["day=7", 3]])

    def test_rejects_outlive_the_files_that_a_copy_replaces(self):
        self.write("out/t/part-00000.csv", ORDERS)
        self.run_script(
            f"CREATE t csv({TYPED}, @rejects='bad') FROM 'out/t';",
            "COPY t csv() INTO 'out';",
            "COPY bad json() INTO 'out';",
        )
        self.assertEqual([row["raw"] for row in self.written("bad")], ["2,12.5O", "3"])

    def test_name_must_be_free(self):
        self.write("a.csv", ORDERS)
        self.assertIn(
            "already a data set t", self.run_script("CREATE t csv(@rejects='t') FROM 'a.csv';", status=1).stderr
        )
        self.assertIn("another name", self.sql(view("csv", "a.csv", "rejects 'T'"), status=1).stderr)
        taken = self.sql("CREATE TEMPORARY VIEW bad AS SELECT 1", view("csv", "a.csv", "rejects 'bad'"), status=1)
        self.assertIn("already a view bad", taken.stderr)


class LimitTest(RejectsTest):
    def job(self, options, status):
        self.write("a.csv", ORDERS)
        return self.run_script(
            f"CREATE t csv({TYPED}, {options}) FROM 'a.csv';",
            "CREATE first AS SELECT id FROM t LIMIT 1;",
            "COPY first json() INTO 'out';",
            status=status,
        ).stderr

    def test_too_many_fail_the_job_before_anything_is_written(self):
        for limit in ["0", "1", "'49.9%'"]:
            message = self.job(f"@rejects='bad', @max_rejects={limit}", 1)
            self.assertIn("a.csv:3: error: 2 of the 4 records of t are rejected, and max_rejects is", message)
            self.assertIn("'12.5O'", message)
            self.assertFalse((self.folder / "out").exists())
        for limit in ["2", "'50%'"]:
            self.job(f"@rejects='bad', @max_rejects={limit}", 0)
            self.assertEqual(self.written("first"), [{"id": 1}])
        self.assertIn("max_rejects is 0", self.sql(view("csv", "a.csv", "max_rejects 0"), status=1).stderr)

    def test_without_a_data_set_they_are_a_warning(self):
        self.assertRegex(self.job("@max_rejects=5", 0), "warning: .*a.csv:3: 2 of the 4 records .* left out")

    def test_limit_is_a_count_or_a_percentage(self):
        for limit in ["-1", "0.05", "'many'", "'101%'", "'%'"]:
            self.assertIn("a count, or a percentage", self.job(f"@max_rejects={limit}", 1))


class RecordsTest(RejectsTest):
    def test_bad_row_decides_nothing_about_the_file(self):
        self.assertEqual(self.sift("csv", "a;b\n1\n1;2;\n3;4;\n"), [[1, 2], [3, 4], [2, "1"]])
        self.assertEqual(self.sift("csv", 'a|b\n"x"y|2\n1|2\n'), [[1, 2], [2, '"x"y|2']])
        self.assertEqual(
            self.sift("csv", "junk\n1;2\n3;4\n", "rejects 'bad', header false"), [[1, 2], [3, 4], [1, "junk"]]
        )
        rows = self.sift(
            "csv", "x;d\nnone;\n1,5;13/02/2024\n;never\n2,5;01/02/2024\n", "rejects 'bad', schema 'x DOUBLE, d DATE'"
        )
        self.assertEqual(rows, [[1.5, "2024-02-13"], [2.5, "2024-02-01"], [2, "none;"], [4, ";never"]])

    def test_doubt_is_no_reject(self):
        self.write("a.csv", "d\n01/02/2024\n")
        self.assertRegex(self.sql(view("csv", "a.csv", "rejects 'bad'"), status=1).stderr, "(?s)a.csv:2: .*date_order")

    def test_rare_word_among_numbers_is_rejected_but_a_wider_number_is_not(self):
        rows = [f"{n},{'x' * 50}" for n in range(40_000)]
        rows[8998], rows[20_500] = "12.5O,y", "0.5,z"
        self.write("a.csv", "n,s\n" + "\n".join(rows))
        statements = [view("csv", "a.csv", "rejects 'bad'"), "SELECT count(*), min(n) FROM t WHERE n > 0"]
        self.assertEqual(self.values(*statements, "SELECT line, raw FROM bad"), [[39_998, 0.5], [9000, "12.5O,y"]])
        self.assertEqual(self.sift("csv", "n\n1\n1a\n"), [["1"], ["1a"]])
        self.assertEqual(self.sift("csv", "n\n1\n1a\n", "rejects 'bad', column_types 'n INT'"), [[1], [3, "1a"]])

    def test_any_line_of_json_may_be_bad(self):
        for bad in [
            '{"a": 1',
            '{"a": "x',
            "[1]",
            "[INFO] up",
            "7",
            '{"a": 1},',
            '{"a": 1, "a": 2}',
            '{"b": 1, "a": tru}',
        ]:
            with self.subTest(bad):
                content = f'{bad}\n{{"a": 2}}\n\n{bad}\n{{"a": 3}}\n{bad}'
                self.assertEqual(self.sift("json", content), [[2], [3], [1, bad], [4, bad], [6, bad]])

    def test_elements_of_a_json_array(self):
        content = b'[{"a": 1},\n null, {"a":\n"x"},\n {"a": "\xff"}, {"a": 01}, {"a": 5}]'
        rows = self.sift("json", content, "rejects 'bad', schema 'a INT'")
        self.assertEqual(rows, [[1], [5], [2, "null"], [2, '{"a":\n"x"}'], [4, '{"a": "\ufffd"}'], [4, '{"a": 01}']])
        self.write("a", '[{"a": 1}, {"a"')
        self.assertIn("before the object is closed", self.sql(view("json", "a", "rejects 'bad'"), status=1).stderr)

    def check_random_file(self, adapter, name, header, good, bad, seed):
        chance = random.Random(seed)
        line_end = chance.choice(["\n", "\r\n", "\r"])
        pieces, kept, rejects, line = [header + line_end], [], [], 2
        for n in range(30_000):
            is_bad = chance.random() < (0.5 if 20_000 < n < 20_500 else 0.005)
            record = chance.choice(bad if is_bad else good).replace("#", str(n)).replace("_", "x" * 80)
            rejects.append([line, record]) if is_bad else kept.append(n)
            pieces.append(record + line_end * chance.choice([1, 1, 1, 2]))
            line += len(re.findall("\r\n|\r|\n", pieces[-1]))
        content = "".join(pieces).encode()
        self.write(name, gzip.compress(content, 1) if name.endswith(".gz") else content)
        statements = [
            view(adapter, name, "schema 'n INT, x DOUBLE, s STRING', rejects 'bad'"),
            "SELECT count(*) FROM t",
            "SELECT sum(n) FROM t",
            "SELECT line, raw FROM bad",
        ]
        for flags in [[], ["--workers", "7"]]:
            rows = self.values(*statements, flags=flags)
            self.assertTrue(rows == [[len(kept)], [sum(kept)], *rejects], f"{name} {flags} with the seed {seed}")

    def test_every_record_is_kept_or_rejected_with_its_line(self):
        good = ["#,1.5,_", '#,,"_\n#,2,y\r\n"""', '#,2,5" pipe', '#,3,"_"']
        bad = ["#", "#,1,_,_", "#,x,_", '#,12.5O,"a\n_"', '#,1,"a"b', '"#\n",2']
        for seed, name in enumerate(["a.csv", "b.csv", "c.csv.gz"]):
            self.check_random_file("csv", name, "n,x,s", good, bad, seed)
        good = ['{"n": #, "x": 1.5, "s": "_"}', '{"s": ["_"], "n": #}']
        bad = ['{"n": #, "s": "_', '{"n": #, "x": "_"}', "_"]
        self.check_random_file("json", "a.jsonl", "", good, bad, 5)
