"""The file of --report."""

import json

from command import CSV, PEOPLE, CommandTest

READ = f"CREATE t {CSV} FROM 'people.csv';"
SELECT = "SELECT name FROM t INTO u WHERE age > 40;"


class ReportTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("people.csv", PEOPLE)

    def report(self, *arguments, status=0):
        self.stderr = self.galley(*arguments, "--report", "reports/run.json", status=status).stderr
        files = self.contents("reports")
        self.assertEqual(list(files), ["run.json"])
        report = json.loads(files["run.json"].replace(f"{self.folder}/", ""))
        self.assertEqual(report["exit_code"], status)
        return report

    def test_it_does_not_replace_the_script_its_variables_or_an_input(self):
        self.write_script(READ)
        self.write("job.properties", "a=1\n")
        self.write("people.json", '{"outcome": "hired"}\n')
        self.write("history.json", 2 * (json.dumps(self.report("run", "job.tdl")) + "\n"))
        before = self.contents(".")
        for path in ("./job.tdl", "job.properties", "people.csv", "people.json", "history.json"):
            done = self.galley("run", "job.tdl", "-v", "job.properties", "--report", path, status=1)
            self.assertIn(f"the report {path}: it would replace a file that is no report", done.stderr)
        self.assertEqual(self.contents("."), before)

    def test_it_replaces_an_empty_file_and_a_report_that_was_reformatted(self):
        self.write_script(READ)
        self.write("reports/run.json", "")
        older = self.report("run", "job.tdl") | {"outcome": "old"}
        self.write("reports/run.json", json.dumps(older, sort_keys=True))
        self.assertEqual(self.report("run", "job.tdl")["outcome"], "success")

    def test_success(self):
        self.write_script(READ, SELECT, "COPY t, u hadoopText() INTO 'out';")
        for flags in ([], ["--workers", "3"]):
            report = self.report("run", "job.tdl", *flags)
            time = report.pop("time")
            self.assertRegex(time["start"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")
            self.assertGreater(min(time["seconds"], time["cpu_seconds"]), 0)
            self.assertGreater(report.pop("peak_memory_bytes"), 1 << 20)
            warning = "job.tdl:2:33: 1 value of age is not a number, so it is NULL here: 'old' at people.csv:3"
            self.assertEqual(
                report,
                {
                    "outcome": "success",
                    "exit_code": 0,
                    "error": None,
                    "inputs": [{"adapter": "textColumnar", "path": "people.csv", "rows": 3}],
                    "outputs": [
                        {"adapter": "hadoopText", "path": "out/t", "data_set": "t", "rows": 3},
                        {"adapter": "hadoopText", "path": "out/u", "data_set": "u", "rows": 1},
                    ],
                    "rows": {"read": 3, "rejected": 0, "written": 4, "printed": 0},
                    "rejects": [],
                    "warnings": [warning],
                },
            )

    def test_rows_of_many_splits_count_once_however_often_they_are_read(self):
        self.write("n.csv", "n\n" + "".join(f"{n}\n" for n in range(200_000)))
        script = "SELECT count(*) FROM 'n.csv' a JOIN 'n.csv' b USING (n); COPY (SELECT * FROM 'n.csv') TO 'n.parquet'"
        for flags in ([], ["--workers", "3"]):
            report = self.report("sql", "-c", script, *flags)
            self.assertEqual(report["rows"], {"read": 200_000, "rejected": 0, "written": 200_000, "printed": 1})
            self.assertEqual(
                report["outputs"], [{"adapter": "parquet", "path": "n.parquet", "data_set": None, "rows": 200_000}]
            )

    def test_failure_lists_only_what_was_committed(self):
        self.write_script(READ, "COPY t hadoopText() INTO 'out';", SELECT, "COPY u hadoopText() INTO 'out';")
        report = self.report("run", "job.tdl", "--strict", status=1)
        self.assertEqual(report["outcome"], "failure")
        self.assertEqual([output["path"] for output in report["outputs"]], ["out/t"])
        self.assertEqual(len(report["warnings"]), 1)
        self.assertTrue(self.stderr.endswith(report["error"] + "\n"))

    def test_every_kind_of_failure(self):
        for script, flags, status, cause in (
            ("SELECT;", [], 2, "error"),
            ("RAISE ERROR 'a \"b\" é';", [], 10, 'a "b" é'),
            ("CREATE t csv() FROM 'missing.csv';", [], 1, "missing.csv"),
            ("", ["--plugin", "missing.so"], 1, "missing.so"),
        ):
            self.write_script(script)
            report = self.report("run", "job.tdl", *flags, status=status)
            self.assertEqual(report["outcome"], "failure")
            self.assertIn(cause, report["error"])

    def test_no_secret(self):
        self.write("password=hunter2", PEOPLE)
        self.write_script(
            f"CREATE t {CSV} FROM 'password=hunter2';",
            SELECT,
            "COPY u hadoopText() INTO 'out/pwd=hunter2';",
            "RAISE ERROR 'secret_key=hunter2';",
        )
        report = self.report("run", "job.tdl", status=10)
        self.assertTrue(all(report[part] for part in ("inputs", "outputs", "warnings", "error")))
        self.assertNotIn("hunter2", json.dumps(report))

    def test_a_path_that_cannot_be_written_fails_before_any_work(self):
        self.write_script(READ, "COPY t hadoopText() INTO 'out';")
        for path in ("people.csv/run.json", ".", "folder/"):
            self.assertIn("cannot write the report", self.galley("run", "job.tdl", "--report", path, status=1).stderr)
            self.assertFalse((self.folder / "out").exists())
