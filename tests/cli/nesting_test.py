"""Scripts that are deep or long in every way: within a limit they give their result, and past it they are refused."""

from collections.abc import Callable
from dataclasses import dataclass

from command import CommandTest, is_sanitized

NESTED = "nested more than 1000 levels"
OPERATIONS = "more than 2000 operations deep"
STEPS = "more than 4000 steps"
BLOCKS = "nest more than 200 deep"
TABLE = "CREATE VIEW t USING csv OPTIONS (path 't.csv');\n"
DATA_SET = "CREATE t textColumnar(@delimiter=',', @schema_from_file=TRUE) FROM 't.csv';\n"


@dataclass
class Shape:
    """`script` takes a size. At `within` it prints `result`, and at `past` it is refused, if it has a limit."""

    script: Callable[[int], str]
    within: int
    result: object
    refusal: str = ""
    past: int = 6000 if is_sanitized() else 50_000


def around(before, middle, after, whole="{}"):
    return lambda size: whole.format(before * size + middle + after * size)


def value(before, middle, after):
    return around(before, middle, after, "SELECT {} AS x FROM t")


def listed(item, between, whole="{}"):
    """In the item, {0} counts from 0 and {1} from 1."""
    return lambda size: whole.format(between.join(item.format(n, n + 1) for n in range(size)), size)


def chained(step, first="SELECT a FROM t", last="a"):
    """Common tables, each of which reads the one before."""
    return listed("c{1} AS (" + step + ")", ", ", f"WITH c0 AS ({first}), {{0}} SELECT {last} AS x FROM c{{1}}")


SQL = {
    "parentheses": Shape(value("(", "a", ")"), 990, 1, NESTED),
    "sum": Shape(value("", "a", " + a"), 990, 991, NESTED),
    "NOT": Shape(value("NOT ", "a = 1", ""), 990, "true", NESTED),
    "calls": Shape(value("abs(", "a", ")"), 990, 1, NESTED),
    "CASE in CASE": Shape(value("CASE WHEN a > 0 THEN ", "a", " END"), 990, 1, NESTED),
    "BETWEEN in BETWEEN": Shape(value("(", "a = 1", " BETWEEN a > 1 AND a > 0)"), 300, "true", NESTED),
    "nullif": Shape(value("nullif(", "a", ", 0)"), 300, 1, NESTED),
    "lambdas": Shape(value("transform(array(a), v -> ", "v", ")[0]"), 100, 1, NESTED),
    "arrays": Shape(around("array(", "a", ")", "SELECT size({}) AS x FROM t"), 990, 1, NESTED),
    "types": Shape(around("ARRAY<", "INT", ">", "SELECT CAST(NULL AS {}) IS NULL AS x"), 990, "true", NESTED),
    "scalar subqueries": Shape(value("(SELECT ", "1", ")"), 300, 1, NESTED),
    "subqueries in FROM": Shape(around("SELECT a + 1 AS a FROM (", "SELECT a FROM t", ")"), 300, 301, NESTED),
    "subqueries in IN": Shape(around("SELECT a FROM t WHERE a IN (", "SELECT 1", ")"), 100, 1, NESTED),
    "joins": Shape(listed("JOIN t t{1} ON t{1}.a = t{0}.a", " ", "SELECT t0.a FROM t t0 {}"), 100, 1, NESTED),
    "outer joins": Shape(listed("LEFT JOIN t t{1} ON t{1}.a = t0.a", " ", "SELECT t0.a FROM t t0 {}"), 100, 1, NESTED),
    "UNION and EXCEPT": Shape(around("", "SELECT a FROM t", " UNION SELECT 1 EXCEPT SELECT 2"), 200, 1, NESTED),
    "concatenation": Shape(listed("b", " || ", "SELECT length({}) AS x FROM t"), 1900, 1900, OPERATIONS),
    "WHEN": Shape(listed("WHEN a + 1900 = {1} THEN 0", " ", "SELECT CASE {} ELSE 1 END FROM t"), 1900, 1, OPERATIONS),
    "coalesce": Shape(listed("nullif(a, 1)", ", ", "SELECT coalesce({}, 2) FROM t"), 10_000, 2),
    "EXCEPT": Shape(around("", "SELECT a FROM t", " EXCEPT SELECT 2"), 500, 1, STEPS, 5000),
    "subqueries in a list": Shape(listed("(SELECT {1})", ", ", "SELECT greatest({})"), 300, 300, STEPS, 5000),
    "common tables": Shape(chained("SELECT a + 1 AS a FROM c{0}"), 1000, 1001, STEPS, 5000),
    "common tables that filter": Shape(chained("SELECT a FROM c{0} WHERE a <> -{0}"), 1000, 1, STEPS, 5000),
    "common tables that group": Shape(chained("SELECT max(a) AS a FROM c{0}"), 500, 1, STEPS, 5000),
    "common tables that double a value": Shape(chained("SELECT (a + a) DIV 2 AS a FROM c{0}"), 500, 1, STEPS, 5000),
    "common tables that double a plan": Shape(
        chained("SELECT a FROM c{0} UNION SELECT a FROM c{0}"), 100, 1, STEPS, 5000
    ),
    "common tables that double a type": Shape(
        chained("SELECT struct(a, a) AS a FROM c{0}", last="a IS NULL"), 10, "false", "more than 2000000 parts", 100
    ),
    "common tables that deepen a type": Shape(
        chained("SELECT array(array(a)) AS a FROM c{0}", last="size(a)"), 490, 1, "nested more than 1000 deep", 2000
    ),
    "aliases": Shape(listed("a{0} + 1 AS a{1}", ", ", "SELECT a{1} FROM (SELECT a AS a0, {0} FROM t)"), 2000, 2001),
    "views": Shape(
        listed("CREATE VIEW v{1} AS SELECT a FROM v{0};", "\n", "CREATE VIEW v0 AS TABLE t; {0} SELECT a FROM v{1}"),
        300,
        1,
        "nested more than 2000 deep",
        2500,
    ),
    "views that double": Shape(
        listed(
            "CREATE VIEW v{1} AS TABLE v{0} UNION ALL TABLE v{0};",
            "\n",
            "CREATE VIEW v0 AS SELECT 1; {0} SELECT count(*) FROM v{1}",
        ),
        8,
        256,
        "more than 100000 queries",
        100,
    ),
    "OR": Shape(listed("a = {0}", " OR ", "SELECT a FROM t WHERE {}"), 10_000, 1),
    "AND": Shape(listed("a <> -{0}", " AND ", "SELECT a FROM t WHERE {}"), 10_000, 1),
    "pairs": Shape(listed("(a = {0} AND b = 'x')", " OR ", "SELECT a FROM t WHERE {}"), 5_000, 1),
    "IN": Shape(listed("{0}", ", ", "SELECT a FROM t WHERE a IN ({})"), 50_000, 1),
    "IN of columns": Shape(listed("a + {0}", ", ", "SELECT a FROM t WHERE 7 IN ({})"), 3_000, 1),
    "VALUES": Shape(listed("({0})", ", ", "SELECT count(*) FROM VALUES {}"), 50_000, 50_000),
    "UNION ALL": Shape(listed("SELECT {0}", " UNION ALL ", "SELECT count(*) FROM ({})"), 5_000, 5_000),
    "UNION": Shape(listed("SELECT a + {0} FROM t", " UNION ", "SELECT count(*) FROM ({})"), 2_000, 2_000),
    "columns": Shape(listed("a + {0} AS a{1}", ", ", "SELECT a{1} FROM (SELECT {0} FROM t)"), 5_000, 5_000),
    "statements": Shape(listed("SELECT {1}", ";\n"), 3_000, 3_000),
    "regex": Shape(around("(", "x", ")", "SELECT b RLIKE '{}' FROM t"), 200, "true", "deeper than 200", 30_000),
    "classes of a regex": Shape(
        around("[", "x", "]", "SELECT b RLIKE '{}' FROM t"), 190, "true", "deeper than 200", 30_000
    ),
    "long regex": Shape(
        around("", "x", "|y", "SELECT b RLIKE '{}' FROM t"), 2000, "true", "longer than 65536 bytes", 50_000
    ),
    "LIKE": Shape(around("", "x", "%", "SELECT b LIKE '{}' FROM t"), 50_000, "true"),
    "date pattern": Shape(
        around("[", "yyyy", "]", "SELECT year(to_date('2024', '{}'))"), 4_990, 2024, "longer than 10000 bytes"
    ),
    "WKT": Shape(
        around("GEOMETRYCOLLECTION (", "POINT (1 2)", ")", "SELECT CAST('{}' AS GEOMETRY) IS NULL"),
        32,
        "false",
        "nests more than 32 deep",
    ),
    "WKB": Shape(
        around("010700000001000000", "010700000000000000", "", "SELECT st_geomfromwkb(X'{}') IS NULL"),
        32,
        "false",
        "nests more than 32 deep",
    ),
    "schema in a text": Shape(
        around("ARRAY<", "INT", ">", "SELECT size(from_json('[]', '{}'))"), 90, 0, "nests more than 100 deep"
    ),
}


def printed(before, middle, after):
    return around(before, middle, after, "LET $a = 1; RAISE INFO {};")


def selected(before, middle, after):
    return around(before, middle, after, "LET $x = SELECT {} FROM t; RAISE INFO $x;")


def steps(step):
    """Data sets, each of which is made of the one before."""
    return listed(step, "\n", "SELECT INT a AS a FROM t INTO t0; {0} LET $x = SELECT a FROM t{1}; RAISE INFO $x;")


def functions(body):
    """Each of which calls the one before."""
    whole = "CREATE FUNCTION f0(@v) AS RETURN $v; {0} LET $x = SELECT f{1}(INT a) FROM t; RAISE INFO $x;"
    return listed("CREATE FUNCTION f{1}(@v) AS " + body + ";", "\n", whole)


TDL = {
    "parentheses": Shape(printed("(", "$a", ")"), 200, 1, BLOCKS),
    "calls": Shape(selected("ABS(", "a", ")"), 200, "[1.0]", BLOCKS),
    "blocks": Shape(around("IF TRUE THEN ", "RAISE INFO 1;", " END;"), 200, 1, BLOCKS),
    "ELSE IF": Shape(around("IF FALSE THEN ELSE ", "RAISE INFO 1;", " END;"), 200, 1, BLOCKS),
    "sum": Shape(printed("", "$a", " + $a"), 1990, 1991, OPERATIONS),
    "sum of attributes": Shape(selected("", "a", " + a"), 1900, "[1901]", OPERATIONS),
    "NOT": Shape(selected("NOT ", "a > 0", ""), 1900, "[true]", OPERATIONS),
    "power": Shape(selected("", "a", " ^ a"), 900, "[1.0]", OPERATIONS),
    "OR": Shape(selected("a > 1 OR ", "a > 0", ""), 900, "[true]", OPERATIONS),
    "choices": Shape(selected("a > 1 ? 0 : ", "1", ""), 900, "[1]", OPERATIONS),
    "concatenation": Shape(
        around("b || ", "b", "", "LET $x = SELECT STR_LENGTH({}) FROM t; RAISE INFO $x;"), 900, "[901]", OPERATIONS
    ),
    "SELECT": Shape(steps("SELECT a + 1 AS a FROM t{0} INTO t{1};"), 1000, "[1001]", STEPS, 5000),
    "WHERE": Shape(steps("SELECT * FROM t{0} INTO t{1} WHERE a != -{0};"), 1000, "[1]", STEPS, 5000),
    "SELECT that doubles a value": Shape(
        steps("SELECT (a + a) / 2 AS a FROM t{0} INTO t{1};"), 500, "[1.0]", STEPS, 5000
    ),
    "UNION that doubles a plan": Shape(steps("SELECT * FROM UNION t{0}, t{0} INTO t{1} WHERE a = 0;"), 100, "[]"),
    "JOIN that doubles a plan": Shape(
        steps('SELECT * FROM t{0} INTO u{0}; SELECT "t{0}.a" AS a FROM JOIN t{0}, u{0} INTO t{1};'),
        100,
        "[1]",
        STEPS,
        5000,
    ),
    "UNION of many": Shape(
        listed("SELECT a FROM t INTO u{0};", "\n", "{} LET $x = SELECT a FROM UNION u *; RAISE INFO ARR_LENGTH($x);"),
        2000,
        2000,
    ),
    "functions": Shape(functions("RETURN f{0}($v) + 1"), 300, "[301]", OPERATIONS, 5000),
    "functions that double": Shape(functions("RETURN f{0}($v) + f{0}($v + 0)"), 8, "[256]", "written out", 100),
    "bodies that double": Shape(
        functions("BEGIN LET $w = f{0}($v); RETURN $w + f{0}($v); END"), 8, "[256]", "written out", 100
    ),
    "long body": Shape(
        listed("LET $v = $v + 1;", "\n", "CREATE FUNCTION f(@v) AS BEGIN {} RETURN $v; END; RAISE INFO f(0);"),
        20_000,
        20_000,
    ),
    "procedures": Shape(
        lambda size: (
            "CREATE PROCEDURE p(@n) AS BEGIN IF $n > 0 THEN CALL p(@n = $n - 1); ELSE RAISE INFO 'done'; END; END;"
            f"CALL p(@n = {size});"
        ),
        990,
        "done",
        "more than 1000 calls and loops",
    ),
    "procedures in blocks": Shape(
        lambda size: (
            "CREATE PROCEDURE p(@n) AS BEGIN "
            + around("IF $n > 0 THEN ", "CALL p(@n = $n - 1);", " END;")(190)
            + f"END; CALL p(@n = {size}); RAISE INFO 'done';"
        ),
        50,
        "done",
        "more than 10000 blocks",
    ),
    "arrays": Shape(
        listed("LET $a = ARR_MAKE($a, 1);", "\n", "LET $a = 1; {} RAISE INFO STR_LENGTH(STRING $a);"),
        990,
        4951,
        "nested more than 1000 deep",
        5000,
    ),
    "list": Shape(listed("{0}", ", ", "RAISE INFO ARR_LENGTH([{}]);"), 50_000, 50_000),
    "arguments": Shape(
        listed("a", ", ", "LET $x = SELECT ARR_LENGTH(ARR_MAKE({})) FROM t; RAISE INFO $x;"), 10_000, "[10000]"
    ),
    "braces": Shape(listed("{{$a}}", "", "LET $a = 1; RAISE INFO STR_LENGTH('{}');"), 20_000, 20_000),
    "statements": Shape(listed("LET $a = $a + 1;", "\n", "LET $a = 0; {} RAISE INFO $a;"), 20_000, 20_000),
}


class NestingTest(CommandTest):
    def run_shape(self, shape, size, language, status=0):
        self.write("t.csv", "a,b\n1,x\n")
        self.write("script", (TABLE if language == "sql" else DATA_SET) + shape.script(size))
        return self.galley(language, "script", *(["--format", "csv"] if language == "sql" else []), status=status)

    def check(self, shapes, language):
        for name, shape in shapes.items():
            # These are only long, and would take a sanitizer minutes.
            if is_sanitized() and shape.within >= 2000 and not shape.refusal:
                continue
            if name == "procedures in blocks" and is_sanitized("thread"):
                continue  # That sanitizer itself crashes at so many frames.
            with self.subTest(name):
                self.assertEqual(
                    self.run_shape(shape, shape.within, language).stdout.splitlines()[-1], str(shape.result)
                )
                if shape.refusal:
                    status = 2 if shape.refusal == NESTED else 1
                    self.assertIn(shape.refusal, self.run_shape(shape, shape.past, language, status).stderr)

    def test_sql(self):
        self.check(SQL, "sql")

    def test_tdl(self):
        self.check(TDL, "run")


class SizeTest(CommandTest):
    def test_scripts_and_variables_files_are_refused_before_they_are_read(self):
        self.write_script("RAISE INFO 1;")
        with (self.folder / "data.csv").open("wb") as sparse:
            sparse.truncate(1 << 36)
        for arguments in (["run", "data.csv"], ["sql", "data.csv"], ["run", "job.tdl", "-v", "data.csv"]):
            self.assertIn("data.csv is larger than 64 MiB", self.galley(*arguments, status=1).stderr)

    def test_an_endless_script_is_refused(self):
        self.assertIn("/dev/zero is larger than 64 MiB", self.galley("sql", "/dev/zero", status=1).stderr)

    def test_the_files_of_a_script_count_together(self):
        for name in "ab":
            self.write(f"{name}.sql", " " * (33 << 20))
        self.assertIn("with the files before it, b.sql is larger", self.galley("sql", "*.sql", status=1).stderr)

    def test_variables_have_no_other_limit(self):
        lines = [f"v{n}={n}" for n in range(50_000)] + ["list=[" + "1,\\\n" * 50_000 + "1]", "open=" + "[" * 50_000]
        self.write("vars", "\n".join(lines))
        self.write_script("RAISE INFO ARR_MAKE($v49999, ARR_LENGTH($list), STR_LENGTH($open));")
        self.assertEqual(self.galley("run", "job.tdl", "-v", "vars").stdout, "[49999, 50001, 50000]\n")
