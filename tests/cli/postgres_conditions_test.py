"""What is sent to PostgreSQL means there what it means in Galley, whatever the collation and the encoding."""

import random
from collections import Counter

from postgres_support import Logs, PostgresTest, quoted

TEXTS = ["", "a", "A", "ab", "aB", "Ab", "b", "B", "a b", "a ", "_", "é", "ÿ", "Š", "z", "10", "9", "it's", "a\\"]
TEXT_BOUNDS = [*map(quoted, TEXTS), "'😀'", "concat('a', char(0))", "CAST(X'61FF' AS STRING)"]
UUIDS = [f"{digit * 8}-0000-0000-0000-000000000000" for digit in "09af"]
FLOATS = ["0.1", "-0", "0", "1", "NaN", "Infinity", "-Infinity", "16777216"]
FLOAT_BOUNDS = [
    "0.1D",
    "float(0.1)",
    "0",
    "16777217",
    *(f"double('{word}')" for word in ("NaN", "inf", "-inf", "-0.0")),
]

# For each column: its type, its values, and what to compare it with.
COLUMNS = {
    "small": ("smallint", ["-32768", "0", "1", "32767"], ["0", "1", "-32768", "40000", "0.5", "-9223372036854775808"]),
    "single": ("real", FLOATS, FLOAT_BOUNDS),
    "wide": ("float8", FLOATS, FLOAT_BOUNDS),
    "price": ("numeric(6,2)", ["0", "1.25", "-1.26", "9999.99"], ["1.25", "1.255", "-1", "100000", "1.25D"]),
    "free": ("numeric", ["0", "1.250", "1e-18"], ["1.25", "0", "2"]),
    "word": ("text", TEXTS, TEXT_BOUNDS),
    "plain": ('varchar(9) COLLATE "C"', TEXTS, TEXT_BOUNDS),
    "caseless": ("text COLLATE caseless", TEXTS, TEXT_BOUNDS),
    "padded": ("char(4)", TEXTS, TEXT_BOUNDS),
    "folded": ("citext", TEXTS, TEXT_BOUNDS),
    "label": ("label", ["z", "a", "B"], TEXT_BOUNDS),
    "code": ("uuid", UUIDS, [*map(repr, UUIDS), repr(UUIDS[2].upper()), "'9'", "'x'"]),
    "bytes": ("bytea", ["", "\\x00", "\\x7f", "\\xff00"], ["X''", "X'00'", "X'80'", "X'FF00'"]),
    "flag": ("boolean", ["t", "f"], ["true", "false"]),
    "day": (
        "date",
        ["2024-02-29", "0001-01-01 BC", "4714-11-24 BC"],
        [f"DATE '{day}'" for day in ("2024-02-29", "0000-01-01", "-5000-01-01", "5880000-01-01")],
    ),
    "moment": (
        "timestamptz",
        ["2024-02-29 23:00:00.000001-02", "1969-12-31 23:59:59.5+00"],
        ["DATE '2024-03-01'", *(f"TIMESTAMP '{at}'" for at in ("2024-03-01 01:00:00.000001", "-9000-01-01 00:00"))],
    ),
}


def condition(chance, depth=2):
    if depth and chance.random() < 0.4:
        return f"({condition(chance, depth - 1)} {chance.choice(['AND', 'OR'])} {condition(chance, depth - 1)})"
    name = chance.choice(list(COLUMNS))
    a, b = (chance.choice(COLUMNS[name][2]) for _ in range(2))
    forms = [f"{name} {sign} {a}" for sign in ("<", "<=", "=", "<>", ">", ">=")]
    forms += [f"{name} BETWEEN {a} AND {b}", f"{name} IN ({a}, {b})", f"({name} IS NULL OR {name} < {a})"]
    if COLUMNS[name][2] is TEXT_BOUNDS:
        forms += [f"{name} LIKE '{chance.choice(['a', 'A', 'é', 'ÿ', 'a '])}%'"] * 2
    return chance.choice(["", "", "NOT "]) + chance.choice(forms)


class ConditionsTest(PostgresTest):
    def check(self, encoding, seed):
        chance, database = random.Random(seed), self.table
        self.server.sql(f"CREATE DATABASE {database} TEMPLATE template0 ENCODING '{encoding}'")
        rows = ", ".join(
            f"({row}, {', '.join(chance.choice(['NULL', *(f'$${v}$$' for v in own[1])]) for own in COLUMNS.values())})"
            for row in range(120)
        )
        self.server.sql(
            f"""SET client_encoding = 'UTF8'; CREATE EXTENSION citext; CREATE TYPE label AS ENUM ('z', 'a', 'B');
            CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
            CREATE TABLE {self.table} (id int, {", ".join(f"{name} {own[0]}" for name, own in COLUMNS.items())});
            INSERT INTO {self.table} VALUES {rows}; {"".join(f"CREATE INDEX ON {self.table} ({c});" for c in COLUMNS)}
            ALTER DATABASE {database} SET DateStyle = 'German'; ALTER DATABASE {database} SET TimeZone = 'Asia/Tokyo';
            ALTER DATABASE {database} SET standard_conforming_strings = off""",
            database,
        )
        view = self.view(on=[self.server.url(database)])
        local = "CREATE TEMPORARY VIEW t USING parquet OPTIONS (path 'all.parquet')"
        self.run_sql(view, "COPY t TO 'all.parquet'")

        filters = [condition(chance) for _ in range(100)]
        queries = [f"SELECT {number} AS n, id FROM t WHERE {test}" for number, test in enumerate(filters)]
        logs = Logs(self.server)
        pushed = Counter(self.rows(view, *queries))
        self.assertGreater(sum(" WHERE " in query for query in logs.queries()[0]), 50)
        expected = Counter(self.rows(local, *queries, flags=("--push-down", "off")))
        self.assertEqual({filters[number] for number, _ in (pushed - expected) + (expected - pushed)}, set())
        self.assertEqual(
            Counter(self.rows(view, *queries[:10], flags=("--push-down", "off"))),
            Counter(self.rows(view, *queries[:10])),
        )

        # The two zeros are equal, so either may stand for both.
        shown = {name: f"{name} + 0" if own[1] is FLOATS else name for name, own in COLUMNS.items()}
        totals = [f"SELECT {shown[name]} AS v, count(*) FROM t GROUP BY {name} ORDER BY {name}" for name in COLUMNS]
        totals += [f"SELECT {shown[name]} AS v FROM t ORDER BY {name}" for name in COLUMNS]
        totals.append(
            f"SELECT flag, {', '.join(f'min({name}), max({name})' for name in COLUMNS)} FROM t GROUP BY 1 ORDER BY 1"
        )
        self.assertEqual(self.rows(view, *totals), self.rows(local, *totals))

    def test_in_utf8(self):
        self.check("UTF8", 1)

    def test_in_an_encoding_whose_bytes_have_another_order(self):
        self.check("WIN1252", 2)

    def test_a_huge_set_is_sent_coarsely_and_checked_here(self):
        self.server.sql(f"CREATE TABLE {self.table} AS SELECT generate_series(0, 9999) k")
        logs = Logs(self.server)
        ranges = " OR ".join(f"k BETWEEN {10 * i} AND {10 * i + 2}" for i in range(150))
        self.assertEqual(self.rows(self.view(), f"SELECT count(*) FROM t WHERE {ranges}"), [(450,)])
        self.assertIn('"k" <= 1492', logs.queries()[0][0])
        self.assertLess(len(logs.queries()[0][0]), 1000)
