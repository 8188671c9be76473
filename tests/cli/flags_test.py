"""Flags, exit codes, and what goes to which stream."""

import base64

from command import CommandTest


class ExitCodeTest(CommandTest):
    def test_success_prints_only_what_the_script_raises(self):
        done = self.run_script("RAISE INFO 'news';", "RAISE WARN 'careful';")
        self.assertEqual((done.stdout, done.stderr), ("news\n", "careful\n"))

    def test_failure_keeps_what_ran_and_runs_no_more(self):
        done = self.run_script("RAISE INFO 1;", "CREATE t hadoopText() FROM 'absent';", "RAISE INFO 2;", status=1)
        self.assertEqual(done.stdout, "1\n")
        self.assertIn(f"cannot read {self.folder}/absent: No such file or directory", done.stderr)

    def test_syntax_error_runs_nothing(self):
        done = self.run_script("RAISE INFO 1;", "LET $a = (1;", status=2)
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, r"^job\.tdl:2:12: error: ")

    def test_raised_error(self):
        done = self.run_script("RAISE INFO 1;", "RAISE ERROR 'no rows today';", "RAISE INFO 2;", status=10)
        self.assertEqual(done.stdout, "1\n")
        self.assertEqual(done.stderr.splitlines()[0], "job.tdl:2:1: error: no rows today")


class UsageTest(CommandTest):
    def test_version(self):
        self.assertRegex(self.galley("--version").stdout, r"^galley \d+\.\d+\.\d+\n\Z")

    def test_help_outranks_other_flags(self):
        version = self.galley("--version").stdout.split()[1]
        done = self.galley("-s", "absent.tdl", "--nonsense", "--help")
        self.assertEqual(done.stdout.splitlines()[0], f"usage: galley (ver. {version})")
        self.assertIn("-s, --script", done.stdout)
        self.assertEqual(done.stderr, "")

    def test_no_script(self):
        self.assertIn("no script is given", self.galley("-l", status=1).stderr)

    def test_unknown_flag_runs_nothing(self):
        self.write_script("RAISE INFO 'ran';")
        done = self.galley("-s", "job.tdl", "--dry-run", status=1)
        self.assertEqual(done.stdout, "")
        self.assertEqual(done.stderr, "galley: error: unknown flag '--dry-run'\nhint: did you mean --dry?\n")

    def test_flag_without_its_value_prints_the_help(self):
        done = self.galley("-s", status=1)
        self.assertIn("-s needs a value", done.stderr)
        self.assertIn("usage: galley", done.stdout + done.stderr)

    def test_dry_run_checks_only_the_syntax(self):
        self.write_script("RAISE INFO 1;", "CREATE t unknown() FROM 'absent';", "COPY dual hadoopText() INTO 'out';")
        done = self.galley("-s", "job.tdl", "-d")
        self.assertEqual((done.stdout, done.stderr), ("", ""))
        self.assertEqual(list(self.contents(".")), ["job.tdl"])

    def test_dry_run_finds_a_syntax_error(self):
        self.write_script("LET $a = (1;")
        self.assertRegex(self.galley("-s", "job.tdl", "-d", status=2).stderr, r"^job\.tdl:1:12: error: ")


class ScriptFilesTest(CommandTest):
    def test_list_runs_from_left_to_right_and_a_glob_in_name_order(self):
        self.write("lib.tdl", "LET $who = 'lib'; -- no line break ends this")
        self.write("jobs/2.tdl", "\ufeffRAISE INFO 'second {$who}';")
        self.write("jobs/1.tdl", "RAISE INFO 'first {$who}';")
        self.assertEqual(self.galley("-s", "lib.tdl,jobs/*.tdl").stdout, "first lib\nsecond lib\n")

    def test_error_names_its_own_file_and_line(self):
        self.write("lib.tdl", "LET $a = 1;\nLET $b = 2;\n")
        self.write_script("RAISE ERROR 'here';")
        self.assertRegex(self.galley("-s", "lib.tdl,job.tdl", status=10).stderr, r"^job\.tdl:1:1: error: here\n")

    def test_missing_file_is_named(self):
        self.write_script("RAISE INFO 'ran';")
        done = self.galley("-s", "job.tdl,absent.tdl", status=1)
        self.assertEqual(done.stdout, "")
        self.assertIn("absent.tdl", done.stderr)

    def test_glob_without_matches_is_an_error(self):
        self.assertIn("no file matches 'lib*.tdl'", self.galley("-s", "lib*.tdl", status=1).stderr)

    def test_glob_without_matches_is_an_error_beside_other_files(self):
        self.write_script("RAISE INFO 'ran';")
        self.write("job.properties", "a=1\n")
        for flags in (["-s", "lib*.tdl,job.tdl"], ["-s", "job.tdl", "-v", "job.properties,lib*.properties"]):
            done = self.galley(*flags, status=1)
            self.assertEqual(done.stdout, "")
            self.assertIn("no file matches 'lib*", done.stderr)


class VariablesTest(CommandTest):
    def test_later_definitions_win(self):
        self.write("first.properties", "a=first\nb=first\nc=first\nd=first")
        self.write("second.properties", "\ufeffb=second\r\nc=second\r\nd=second")
        encoded = base64.b64encode(b"c=encoded\nd=encoded").decode().rstrip("=")
        self.write_script("RAISE INFO '{$a} {$b} {$c} {$d} {$e}';")
        flags = ["-D", "d=defined", "-V", encoded, "-v", "first.properties,second.properties", "-D", "e=x=y"]
        self.assertEqual(self.galley("-s", "job.tdl", *flags).stdout, "first second encoded defined x=y\n")

    def test_types_follow_from_the_text(self):
        self.write("job.properties", "none=[]\nnumbers=[1, 5000000000, null, 1.5]\nwords=['a', 'it''s']\nq=' x '\n")
        self.write_script("RAISE INFO '{$none} {$numbers} {$words} <{$q}>';")
        done = self.galley("-s", "job.tdl", "-v", "job.properties")
        self.assertEqual(done.stdout, "[] [1, 5000000000, null, 1.5] [a, it's] < x >\n")

    def test_working_directory_replaces_a_definition(self):
        self.write_script("RAISE INFO $CWD;")
        self.assertEqual(self.galley("-s", "job.tdl", "-D", "CWD=elsewhere").stdout, f"{self.folder}\n")

    def test_bad_escape_names_file_and_line(self):
        self.write("job.properties", "# paths\ndir=C:\\users\n")
        self.write_script("RAISE INFO 'ran';")
        done = self.galley("-s", "job.tdl", "-v", "job.properties", status=1)
        self.assertEqual(done.stdout, "")
        self.assertEqual(
            done.stderr.splitlines(),
            [
                "job.properties:2: error: expected four hex digits after \\u, found 'sers'",
                "hint: if the backslash is meant as it is, double it: \\\\u",
            ],
        )


class TraceTest(CommandTest):
    def test_trace_lists_statements_on_standard_error(self):
        done = self.run_script("OPTIONS @batch_verbose=TRUE;", "LET $a = 1;", "RAISE INFO $a;")
        self.assertEqual(done.stdout, "1\n")
        self.assertIn("job.tdl:2:1: LET $a", done.stderr)

    def test_trace_hides_passwords_and_keys(self):
        self.write("in.txt", "a\n")
        self.write_script(
            "OPTIONS @batch_verbose=TRUE;",
            "CREATE t hadoopText(@password='hush1', @secret_key=$secret) FROM 'in.txt';",
            "COPY t hadoopText(@access_key='hush3') INTO 'out';",
        )
        done = self.galley("-s", "job.tdl", "-D", "secret=hush2")
        self.assertIn("job.tdl:2:1: CREATE t hadoopText", done.stderr)
        self.assertIn("job.tdl:3:1: COPY t hadoopText", done.stderr)
        self.assertNotIn("hush", done.stdout + done.stderr)

    def test_error_hides_a_password_on_its_line(self):
        done = self.run_script("CREATE t hadoopText(@password='hush') FROM 'absent';", status=1)
        self.assertIn("CREATE t hadoopText(@password=", done.stderr)
        self.assertNotIn("hush", done.stderr)

    def test_masks_keep_the_width_and_reach_over_lines(self):
        done = self.run_script("CREATE t x(@secret_key =", "'é''s', @access_key='k', @user='me') oops", status=2)
        self.assertEqual(
            done.stderr.splitlines()[1:3],
            ["    2 | '****', @access_key='*', @user='me') oops", "      |                                      ^~~~"],
        )
