import json
import os
import sqlite3
from contextlib import closing
from unittest import mock

import servers
from command import CSV, PEOPLE, CommandTest

AWKWARD = ["", 'it\'s "so"; \\ ? $1 --', "Žluťoučký 東京 😀", "x" * 255 + "😀é" * 40_000, "a\r\nb"]


def quoted(text):
    """As a string of TDL."""
    return "'" + text.replace("'", "''").replace("{", "\\{").replace("}", "\\}") + "'"


class Jdbc(CommandTest):
    """A subclass has `url`, and `sql` to reach the same database."""

    def adapter(self, more=""):
        return f"jdbcColumnar(@url={quoted(self.url)}{more})"

    def records(self, query, clauses="", columns=""):
        """The records of each partition. Their JSON shows their types."""
        self.run_script(
            f"CREATE t {self.adapter(', @declared_types=TRUE')} {columns} FROM {quoted(query)} {clauses};",
            "COPY t json() INTO 'out';",
        )
        parts = (part.splitlines() for _, part in sorted(self.contents("out").items()))
        return [[json.loads(line) for line in part] for part in parts]

    def read_error(self, query, columns=""):
        create = f"CREATE t {self.adapter()} {columns} FROM {quoted(query)};"
        return self.run_script(create, "COPY t hadoopText() INTO 'out';", status=1).stderr

    def copy_people(self, table, status=0):
        self.write("people.csv", PEOPLE)
        copy = f"COPY p {self.adapter()} VALUE (id, name) INTO {quoted(table)};"
        return self.run_script(f"CREATE p {CSV} FROM 'people.csv';", copy, status=status).stderr

    def fill_numbers(self, count):
        self.sql(
            "CREATE TABLE n (k INT); INSERT INTO n WITH RECURSIVE r(k) AS "
            f"(SELECT 0 UNION ALL SELECT k + 1 FROM r WHERE k + 1 < {count}) SELECT k FROM r;"
        )


class EveryDatabase:
    def test_round_trip(self):
        columns = "(k INT, big BIGINT, x DOUBLE PRECISION, yes BOOLEAN, s TEXT)"
        self.sql(f"CREATE TABLE a {columns}; CREATE TABLE b {columns};")
        rows = [
            {"k": k, "big": -(2**63) + k, "x": k / 3 + 1e7, "yes": k % 2 == 0, "s": s} for k, s in enumerate(AWKWARD)
        ]
        rows.insert(2, dict.fromkeys(rows[0]) | {"k": 2**31 - 1})
        self.write("rows.json", "".join(json.dumps(row) + "\n" for row in rows))
        self.run_script(
            "CREATE r json(@schema='k INT, big BIGINT, x DOUBLE, yes BOOLEAN, s STRING') FROM 'rows.json';",
            f"COPY r {self.adapter(', @batch_size=4')} INTO 'a';",
            f"CREATE a {self.adapter()} FROM 'SELECT * FROM a';",
            f"COPY a {self.adapter()} INTO 'b';",
        )
        self.assertEqual(self.sql("SELECT length(s) FROM b WHERE k < 9 ORDER BY k"), [str(len(s)) for s in AWKWARD])
        (found,) = self.records("SELECT * FROM b")
        self.assertEqual(json.dumps(found, sort_keys=True), json.dumps(rows, sort_keys=True))

    def test_partitions_bind_their_numbers(self):
        self.fill_numbers(6)
        query = """SELECT k AS "k?", '?''?' AS s /* ? */ FROM n -- ?\n WHERE k BETWEEN ? AND ? ORDER BY k DESC"""
        parts = self.records(query, "PARTITION 3")
        self.assertEqual([[row["k?"] for row in part] for part in parts], [[0], [1], [3, 2]])
        self.assertEqual(parts[0][0]["s"], "?'?")
        self.assertEqual(len(self.records("SELECT k FROM n WHERE 1 = ? + ?", "PARTITION 3")[0]), 0)

    def test_query_without_placeholders_is_dealt(self):
        self.fill_numbers(5000)
        parts = self.records("SELECT k FROM n;", "PARTITION 3")
        self.assertTrue(all(len(part) > 1000 for part in parts))
        self.assertEqual(sorted(row["k"] for part in parts for row in part), list(range(5000)))

    def test_columns_go_by_label(self):
        self.fill_numbers(1)
        query = "SELECT 'x' AS a, k, 'y' AS b FROM n WHERE 1 = ? + ?"
        self.assertEqual(self.records(query, columns="VALUE (B, a)"), [[{"B": "y", "a": "x"}]])
        self.assertEqual(self.records("SELECT k, k FROM n"), [[{"k": 0, "k_2": 0}]])
        self.assertIn("no column 'c', only a, k, b", self.read_error(query, "VALUE (c)"))

    def test_bigint_is_a_long(self):
        self.sql("CREATE TABLE a (i INT, l BIGINT); INSERT INTO a VALUES (-1, -1);")
        self.run_script(
            f"CREATE a {self.adapter()} FROM 'SELECT * FROM a';",
            "SELECT HASHCODE i AS i, HASHCODE l AS l FROM a INTO b;",
            "COPY b hadoopText() INTO 'out';",
        )
        self.assertEqual(self.contents("out"), {"b/part-00000": "-1\t0\n"})

    def test_faulty_queries(self):
        self.fill_numbers(1)
        self.assertRegex(self.read_error("SELECT * FROM absent"), r"^job\.tdl:1:1: error: .*absent")
        self.assertIn("two ? or none, but has 1", self.read_error("SELECT k FROM n WHERE k = ?"))
        self.assertIn("no query that gives rows", self.read_error("DELETE FROM n"))
        self.assertEqual(self.sql("SELECT count(*) FROM n"), ["1"])

    def test_failed_copy_leaves_no_rows(self):
        self.fill_numbers(3000)
        self.sql("CREATE TABLE u (k INT, CONSTRAINT small CHECK (k < 2999));")
        error = self.run_script(
            f"CREATE a {self.adapter()} FROM 'SELECT k FROM n WHERE k < 100' PARTITION 2;",
            f"CREATE b {self.adapter()} FROM 'SELECT k FROM n' PARTITION 3;",
            f"COPY a, b {self.adapter(', @batch_size=70')} INTO 'u';",
            status=1,
        ).stderr
        self.assertRegex(error, r"^job\.tdl:3:1: error: .*small")
        self.assertEqual(self.sql("SELECT count(*) FROM u"), ["0"])

    def test_copy_into_the_table_that_is_read(self):
        self.fill_numbers(3000)
        self.run_script(
            f"CREATE a {self.adapter()} FROM 'SELECT k FROM n WHERE k % 4 BETWEEN ? AND ?' PARTITION 3;",
            f"CREATE b {self.adapter()} FROM 'SELECT k FROM n';",
            f"COPY a, b {self.adapter()} INTO 'n';",
        )
        self.assertEqual(self.sql("SELECT count(*), sum(k) FROM n"), [f"9000|{3 * sum(range(3000))}"])

    def test_names_of_tables(self):
        self.sql('CREATE TABLE plain (name TEXT, id INT, rest TEXT); CREATE TABLE "A ""b"".č?" (id INT, name TEXT);')
        self.copy_people(f' {self.schema} . PLAIN ( ID, "name" ) ')
        self.copy_people('"A ""b"".č?"')
        for name in ["plain; DROP TABLE plain", "plain VALUES (1) --", "plain (id", '"plain', "", "plain AS p"]:
            self.assertIn("is not the name of a table", self.copy_people(name, status=1))
        self.assertIn("lists 1 column(s), but the rows have 2", self.copy_people("plain (id)", status=1))
        self.assertEqual(self.sql("SELECT name, id FROM plain ORDER BY id"), ["Ann|1", "Bob|2", "Cy|3"])
        self.assertEqual(self.sql('SELECT sum(id) FROM "A ""b"".č?"'), ["6"])

    def test_table_must_exist_even_for_no_rows(self):
        self.write("none.csv", "a\n")
        done = self.run_script(f"CREATE e {CSV} FROM 'none.csv';", f"COPY e {self.adapter()} INTO 'absent';", status=1)
        self.assertRegex(done.stderr.splitlines()[0], "absent")

    def test_from_sql(self):
        self.fill_numbers(12)
        self.sql("CREATE TABLE top (k INT);")
        view = f"CREATE TEMPORARY VIEW v USING jdbcColumnar OPTIONS (url '{self.url}', path 'SELECT k FROM n');"
        copy = f"COPY (SELECT max(k) FROM v) TO 'top' (FORMAT jdbcColumnar, url '{self.url}');"
        done = self.galley("sql", "--format", "csv", "-c", f"{view} {copy} SELECT sum(k) AS s FROM v")
        self.assertEqual(done.stdout.split(), ["s", "66"])
        self.assertEqual(self.sql("SELECT k FROM top"), ["11"])


class SqliteTest(Jdbc, EveryDatabase):
    url = "jdbc:sqlite:a.db"
    schema = "main"

    def setUp(self):
        super().setUp()
        self.database = self.enterContext(closing(sqlite3.connect(self.folder / "a.db", isolation_level=None)))

    def sql(self, statements):
        run = self.database.execute if statements.startswith("SELECT") else self.database.executescript
        return ["|".join(map(str, row)) for row in run(statements)]

    def test_values_keep_their_own_types(self):
        self.sql("CREATE TABLE a (v INTEGER); CREATE TABLE b (v);")
        self.sql("INSERT INTO a VALUES (1), (5000000000), (1.5), ('x'), (NULL), (x'00ff'), ('a' || char(0) || 'b');")
        values = [1, 5000000000, 1.5, "x", None, "\\x00ff", "a\0b"]
        self.run_script(f"CREATE a {self.adapter()} FROM 'SELECT v FROM a';", f"COPY a {self.adapter()} INTO 'b';")
        self.assertEqual([v for (v,) in self.database.execute("SELECT v FROM b")], values)
        view = f"CREATE TEMPORARY VIEW v USING jdbcColumnar OPTIONS (url '{self.url}', path 'SELECT v FROM a');"
        error = self.galley("sql", "-c", f"{view} SELECT sum(v) FROM v", status=1).stderr
        self.assertIn("the column v is declared as INTEGER, but holds 1.5", error)

    def test_fields_of_csv_are_strings(self):
        self.sql("CREATE TABLE p (id, name);")
        self.copy_people("[p]")
        self.assertEqual(self.sql("SELECT DISTINCT typeof(id) FROM p"), ["text"])

    def test_keys_are_the_hashes_of_the_records(self):
        for keying in ["HASHCODE", "SOURCE"]:
            done = self.run_script(
                f"CREATE t {self.adapter()} FROM 'SELECT 3 AS a' BY {keying};",
                "LET $keys = SELECT REC_KEY() FROM t;",
                "RAISE INFO $keys;",
            )
            self.assertEqual(done.stdout, f"[{ord('a') ^ 3}]\n")

    def test_copy_larger_than_the_cache_into_the_file_that_is_read(self):
        self.fill_numbers(40_000)
        self.sql("CREATE TABLE wide (k, s);")
        query = "SELECT k, hex(zeroblob(200)) AS s FROM n WHERE k % 8 BETWEEN ? AND ?"
        self.run_script(
            f"CREATE a {self.adapter()} FROM '{query}' PARTITION 7;", f"COPY a {self.adapter()} INTO 'wide';"
        )
        self.assertEqual(self.sql("SELECT count(DISTINCT k), sum(length(s)) FROM wide"), ["40000|16000000"])

    def test_missing_file_is_not_created(self):
        for self.url in ["jdbc:sqlite:absent.db", "jdbc:sqlite:file:absent.db?cache=private"]:
            self.assertRegex(self.read_error("SELECT 1"), r"cannot open jdbc:sqlite:.*absent\.db: No such file")
            self.assertIn("absent.db", self.copy_people("p", status=1))
        self.assertFalse((self.folder / "absent.db").exists())

    def test_lock_of_another_is_an_error(self):
        self.sql("CREATE TABLE p (id, name); BEGIN IMMEDIATE;")
        self.url += "?busy_timeout=30&journal_mode=WAL"
        error = self.copy_people("p", status=1)
        self.assertIn("jdbc:sqlite:a.db: database is locked", error)
        self.assertIn("the parameter journal_mode of the URL is ignored", error)

    def test_errors_name_the_row(self):
        self.assertRegex(self.read_error("SELECT CAST(x'ff' AS TEXT) AS s"), r"^jdbc:sqlite:a\.db, row 1: .*UTF-8")
        self.assertIn("more than one statement", self.read_error("SELECT 1; SELECT 2"))

    def test_database_without_a_driver(self):
        self.url = "jdbc:mysql://127.0.0.1/d?password=hush"
        error = self.read_error("SELECT 1")
        self.assertRegex(error, r"(?s)no driver for jdbc:mysql:.*jdbc:odbc:")
        self.assertNotIn("hush", error)


class OnPostgres(EveryDatabase):
    schema = "public"

    def setUp(self):
        super().setUp()
        self.use(servers.postgres())
        self.server.sql(f"DROP DATABASE IF EXISTS jdbc WITH (FORCE); CREATE DATABASE jdbc; {self.FAR_ZONE}")

    FAR_ZONE = "ALTER DATABASE jdbc SET TimeZone = 'Asia/Tokyo'; ALTER DATABASE jdbc SET DateStyle = German;"

    def use(self, server, password=servers.Postgres.PASSWORD):
        self.server = server
        self.url = self.address() + self.login(server.USER, password)

    def sql(self, statements):
        return self.server.sql(statements, "jdbc")

    def test_texts_of_other_types(self):
        values = {
            "numeric(9,2)": ("12.5", "12.50"),
            "date": ("2024-02-29", "2024-02-29"),
            "timestamp": ("2024-02-29 12:34:50", "2024-02-29 12:34:50.0"),
            "timestamptz": ("2024-02-29 12:34:56.120+02", "2024-02-29 10:34:56.12"),
            "time": ("12:34:56", "12:34:56"),
            "real": ("1.1", 1.1),
            "smallint": ("-7", -7),
            "bytea": ("\\x00ff", "\\x00ff"),
            "jsonb": ('{"a":1}', '{"a": 1}'),
            "int[]": ("{1,2}", "{1,2}"),
        }
        items = ", ".join(f"'{text}'::{kind} AS c{i}" for i, (kind, (text, _)) in enumerate(values.items()))
        self.sql(f"CREATE TABLE a AS SELECT {items}; CREATE TABLE b (LIKE a);")
        wanted = {f"c{i}": value for i, (_, value) in enumerate(values.values())}
        self.assertEqual(self.records("SELECT * FROM a"), [[wanted]])
        self.run_script(f"CREATE a {self.adapter()} FROM 'SELECT * FROM a';", f"COPY a {self.adapter()} INTO 'b';")
        self.assertEqual(self.sql("SELECT count(*) FROM (TABLE a INTERSECT TABLE b) same"), ["1"])

    def test_nul_is_not_cut_off(self):
        self.sql("CREATE TABLE a (s TEXT);")
        self.write("nul.csv", "s\na\0b\n")
        done = self.run_script(f"CREATE n {CSV} FROM 'nul.csv';", f"COPY n {self.adapter()} INTO 'a';", status=1)
        self.assertIn("NUL", done.stderr)

    def test_login_by_parameters(self):
        self.sql("DROP ROLE IF EXISTS odd; CREATE ROLE odd LOGIN PASSWORD 'a;b} c+%41&@/ž';")
        self.url = self.address()
        login = ", @driver='any.Class', @user='odd', @password='a;b\\} c+%41&@/ž'"
        create = f"CREATE t {self.adapter(login)} FROM 'SELECT current_user::text';"
        self.run_script(create, "COPY t hadoopText() INTO 'out';")
        self.assertEqual(self.contents("out"), {"t/part-00000": "odd\n"})

    def test_passwords_are_not_shown(self):
        self.fill_numbers(1)
        self.write_script(f"CREATE t {self.adapter()} FROM 'SELECT k FROM n';", f"COPY t {self.adapter()} INTO 'n';")
        plan = self.galley("explain", "job.tdl").stdout
        self.assertIn(str(self.server.port), plan)
        self.assertNotIn(self.server.PASSWORD, plan + self.read_error("SELECT nothing"))
        self.use(self.server, "hush-wrong")
        error = self.read_error("SELECT 1")
        self.assertIn("authentication failed", error)
        self.assertNotIn("hush", error)

    def test_session_that_dies_is_named(self):
        self.fill_numbers(5000)
        die = "pg_terminate_backend(pg_backend_pid())"
        error = self.read_error(f"SELECT k, CASE WHEN k = 4000 THEN {die} END FROM n")
        self.assertIn(str(self.server.port), error.splitlines()[0])
        self.assertFalse((self.folder / "out/t").exists())
        self.sql(f"CREATE TABLE u (k INT CHECK (CASE WHEN k = 4000 THEN {die} END));")
        create = f"CREATE a {self.adapter()} FROM 'SELECT k FROM n';"
        error = self.run_script(create, f"COPY a {self.adapter()} INTO 'u';", status=1).stderr
        self.assertIn(str(self.server.port), error.splitlines()[0])
        self.assertEqual(self.sql("SELECT count(*) FROM u"), ["0"])

    def test_deferred_constraint_fails_the_copy(self):
        self.sql("CREATE TABLE p (id INT UNIQUE INITIALLY DEFERRED, name TEXT); INSERT INTO p VALUES (3, 'x');")
        self.assertIn("duplicate key", self.copy_people("p", status=1))
        self.assertEqual(self.sql("SELECT count(*) FROM p"), ["1"])


class PostgresTest(OnPostgres, Jdbc):
    def address(self):
        return f"jdbc:postgresql://127.0.0.1:{self.server.port}/jdbc"

    def login(self, user, password):
        return f"?user={user}&password={password}"

    def test_question_marks_that_are_no_placeholders(self):
        query = (
            r"SELECT E'\'?' AS a, $$?$$ AS b, $x$ $$ ? $x$ AS c, '\' AS d$e$, /* /* ? */ ? */ "
            """'{"k":1}'::jsonb ?? 'k' AS f, ?+? AS g"""
        )
        wanted = {"a": "'?", "b": "?", "c": " $$ ? ", "d$e$": "\\", "f": True, "g": 1}
        self.assertEqual(self.records(query), [[wanted]])

    def test_parameters_of_the_url(self):
        self.sql('CREATE SCHEMA "My s"; CREATE TABLE "My s".p (id INT, name TEXT);')
        self.url += "&currentSchema=%22My+s%22&ApplicationName=a%26b&ssl=false"
        self.assertEqual(self.copy_people("p"), "")
        query = "SELECT count(*) AS n, current_setting('application_name') AS a FROM p"
        self.assertEqual(self.records(query), [[{"n": 3, "a": "a&b"}]])
        url = self.url
        for parameter, message in [
            ("ssl=true", "SSL"),
            ("sslmode=require", "SSL"),
            ("stringtype=varchar", "is of type integer"),
            ("readOnly=true", "read-only"),
        ]:
            self.url = f"{url}&{parameter}"
            self.assertIn(message, self.copy_people("p", status=1))

    def test_batch_beyond_the_protocol_is_cut(self):
        self.fill_numbers(70_000)
        create = f"CREATE a {self.adapter()} FROM 'SELECT k FROM n';"
        self.run_script(create, f"COPY a {self.adapter(', @batch_size=1000000')} INTO 'n';")
        self.assertEqual(self.sql("SELECT count(*) FROM n"), ["140000"])


class OdbcTest(OnPostgres, Jdbc):
    def address(self):
        return f"jdbc:odbc:Driver={servers.ODBC_DRIVER};Server=127.0.0.1;Port={self.server.port};Database=jdbc"

    def login(self, user, password):
        return f";UID={user};PWD={password}"

    def test_data_source_by_name(self):
        settings = self.address().removeprefix("jdbc:odbc:").replace("Server=", "Servername=").replace(";", "\n")
        self.write("odbc.ini", f"[store]\n{settings}\n")
        self.enterContext(mock.patch.dict(os.environ, ODBCINI=str(self.folder / "odbc.ini")))
        self.url = "jdbc:odbc:store" + self.login(self.server.USER, self.server.PASSWORD)
        self.assertEqual(self.records("SELECT 1 AS a"), [[{"a": 1}]])
        self.url = "jdbc:odbc:absent"
        self.assertIn("jdbc:odbc:DSN=absent: ", self.read_error("SELECT 1"))


class NarrowOdbcTest(OdbcTest):
    """The same driver without the wide calls."""

    def address(self):
        return super().address().replace("psqlodbcw", "psqlodbca")
