"""galley test."""

import os
import shutil
from unittest import mock

from command import PROJECT, CommandTest

SCRIPT = """=== doubles
# a comment
--- script
CREATE t csv() FROM '{$CASE}/in.csv';
SELECT twice(a) AS a FROM t INTO u;
COPY u hadoopText() INTO $OUT;
RAISE INFO $greeting;
--- vars
greeting=hello
--- file in.csv
a
1
2
"""
RESULTS = "--- output u\n2\n4\n--- stdout\nhello\n"
FAILING = "=== fails\n--- script\nRAISE ERROR 'no ' || twice(1);\n"


class CasesTest(CommandTest):
    def run_cases(self, text, *flags, status=0):
        self.write("lib.tdl", "CREATE FUNCTION twice(@x) AS $x * 2;")
        self.write("tests/a.cases", text)
        return self.galley("test", "-s", "lib.tdl", *flags, status=status).stdout

    def test_passing_and_failing(self):
        self.assertEqual(self.run_cases(SCRIPT + RESULTS + FAILING + "--- error\nno 2\n"), "2 passed, 0 failed\n")
        for results, fault in {
            RESULTS.replace("4", "5"): "output u: expected '5', got '4'",
            RESULTS.replace("4\n", ""): "output u: expected no more, got '4'; 1 lines were expected, and there are 2",
            "--- output u\n4\n2\n": "stdout: expected no more, got 'hello'",
            "--- error\n": "an error was expected, but the script succeeded",
            "": "it expects nothing",
        }.items():
            self.assertIn(f"tests/a.cases:1: doubles: {fault}", self.run_cases(SCRIPT + results, status=1))
        self.assertIn("does not say 'yes'", self.run_cases(FAILING + "--- error\nyes\n", status=1))
        self.assertEqual(self.run_cases(SCRIPT + RESULTS + FAILING, "--only", "doub"), "1 passed, 0 failed\n")

    def test_a_slip_in_the_script_is_not_recorded(self):
        broken = SCRIPT.replace("twice(a)", "twice(a") + RESULTS
        self.assertIn("0 passed, 1 failed, 0 recorded", self.run_cases(broken, "--record", status=1))
        self.assertEqual((self.folder / "tests/a.cases").read_text(), broken)

    def test_relative_paths_stay_in_the_case(self):
        relative = SCRIPT.replace("{$CASE}/", "").replace("$OUT", "'out'")
        self.assertEqual(self.run_cases(relative + RESULTS), "1 passed, 0 failed\n")
        self.assertFalse((self.folder / "out").exists())

    def test_recording(self):
        start, between = "# mine\n" + SCRIPT, "\n# the next\n" + FAILING + "--- error\n"
        printed = self.run_cases(start + "--- stdout\nold\n" + between, "--record")
        self.assertIn("fails: recorded an error: script.tdl:1:1: error: no 2\n0 passed, 0 failed, 2 recorded", printed)
        self.assertEqual((self.folder / "tests/a.cases").read_text(), start + RESULTS + between + "no 2\n")
        self.assertEqual(self.galley("test", "-s", "lib.tdl").stdout, "2 passed, 0 failed\n")
        heading = "=== a\n--- script\nRAISE INFO '=== b';\n"
        self.assertIn("would be read as a heading", self.run_cases(heading, "--record", status=1))
        self.assertEqual((self.folder / "tests/a.cases").read_text(), heading)

    def test_a_file_from_windows(self):
        self.run_cases("\ufeff" + SCRIPT.replace("--- script", "--- Script ").replace("\n", "\r\n"), "--record")
        self.assertEqual(
            (self.folder / "tests/a.cases").read_bytes().decode(), (SCRIPT + RESULTS).replace("\n", "\r\n")
        )

    def test_bad_files(self):
        self.assertIn("outside the case's folder", self.run_cases(FAILING + "--- file ../x\n", status=1))
        for text, message in {
            "": "a.cases: error: it has no case",
            "\n=== a orderd": "a.cases:2: error: there is no flag",
        }.items():
            self.write("tests/a.cases", text)
            self.assertIn(message, self.galley("test", "tests", status=1).stderr)

    def test_it_passes_galleys_own_cases(self):
        shutil.copytree(PROJECT / "tests/cases", self.folder / "cases")
        (self.folder / "cases/data").symlink_to(PROJECT / "tests/data")
        # In memory, as each case syncs its outputs.
        self.enterContext(mock.patch.dict(os.environ, TMPDIR="/dev/shm"))
        self.assertRegex(self.galley("test", "cases").stdout, r"^\d{3,} passed, 0 failed\n$")
