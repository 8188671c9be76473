"""Seeded rows with the values that push-down can trip over, and predicates on them that never fail."""

# Each column's type in Galley and in PostgreSQL, and its values in order.
COLUMNS = {
    "k": ("INT", "int", "-2000000000 -7 -1 0 1 2 3 10 11 100 101 86400 2000000000".split()),
    "b": ("BIGINT", "bigint", "-9007199254740993 -1 0 2 5 12 9007199254740992 9007199254740993".split()),
    "x": ("DOUBLE", "float8", "-Infinity -2.5 -0.0 0.0 0.1 1.0 2.5 3.0 1.0E300 Infinity NaN".split()),
    "f": ("FLOAT", "float4", "-1.5 -0.0 0.1 1.0 2.5 1.6777216E7 NaN".split()),
    "p": ("DECIMAL(8,2)", "numeric(8,2)", "-999999.99 -0.01 0.00 0.10 1.00 2.49 2.50 100.00".split()),
    "d": ("DATE", "date", "1969-12-31 2023-12-31 2024-01-01 2024-01-31 2024-02-29 2024-03-01 2025-01-01".split()),
    "ts": (
        "TIMESTAMP_NTZ",
        "timestamp",
        ["1969-12-31 23:59:59.5", "2024-01-01 00:00:00", "2024-01-30 23:00:00", "2024-01-31 01:00:00"]
        + ["2024-02-29 23:59:59.999999", "2024-03-01 00:00:00", "2024-03-01 12:00:00"],
    ),
    "s": (
        "STRING",
        "text",
        ["", " a", "10", "2", "A", "AB", "Ab", "B", "a", "a%", "a_b", "ab", "b", "É", "é", "п", "пр", "😀"],
    ),
    "ok": ("BOOLEAN", "boolean", ["false", "true"]),
}
NUMBERS = ["k", "b", "x", "f", "p"]


def row_groups(rng, count=24, size=8):
    """Lists of rows, each an id and texts. Within a list a column has few values, so that ranges can rule it out."""
    groups = []
    for group in range(count):
        choices = []
        for _, _, values in COLUMNS.values():
            start = rng.randrange(len(values))
            choices.append(rng.choices([values[start : start + 2], [values[start], None], [None]], [7, 4, 1])[0])
        groups.append([[str(group * size + row), *map(rng.choice, choices)] for row in range(size)])
    return groups


def values_list(rows, dialect):
    """`dialect` is 0 for Galley and 1 for PostgreSQL."""
    types = ["INT", *(column[dialect] for column in COLUMNS.values())]
    cell = lambda text, type: f"CAST({'NULL' if text is None else repr(text)} AS {type})"  # noqa: E731
    return ", ".join(f"({', '.join(map(cell, row, types))})" for row in rows)


class Predicates:
    """Most tests are of the `favoured` columns."""

    def __init__(self, rng, favoured):
        self.rng, self.pick, self.favoured = rng, rng.choice, favoured

    def predicate(self, depth, column=None):
        if not column or self.rng.random() < 0.4:
            column = self.pick(self.favoured if self.rng.random() < 0.8 else list(COLUMNS))
        if depth == 0:
            return self.test(column)
        a, b = self.predicate(self.rng.randrange(depth), column), self.predicate(depth - 1, column)
        return self.pick(["({0}) AND ({1})", "({0}) OR ({1})"] * 3 + self.CONNECTIVES).format(a, b)

    def text(self, column):
        return f"'{self.pick(COLUMNS[column][2])}'"


class SqlPredicates(Predicates):
    CONNECTIVES = ["NOT ({1})", "NOT (({0}) AND ({1}))", "({1}) IS NOT TRUE", "({1}) IS NULL"]
    OF_NUMBERS = ["floor({})", "-({} * 1D)", "{} / 4", "coalesce({}, 2)", "TRY_CAST({} AS INT)", "{} + 1.5", "sign({})"]
    OF_MOMENTS = ["CAST({} AS DATE)", "date_trunc('month', {})", "{} + INTERVAL 1 MONTH", "{} - INTERVAL 1 DAY"]

    def constant(self, column):
        if self.rng.random() < 0.05:
            return "NULL"
        if self.rng.random() < 0.4 and column not in ("s", "ok"):
            column = self.pick(NUMBERS if column in NUMBERS else ["d", "ts"])
        return f"CAST({self.text(column)} AS {COLUMNS[column][0]})"

    def test(self, column):
        special = {
            "s": [f"s LIKE {self.text('s')[:-1]}%'", f"s NOT LIKE {self.text('s')[:-1]}%'", "s LIKE 'a_%'"]
            + [f"startswith(s, {self.text('s')})", "s ILIKE 'a%'"],
            "d": ["year(d) = 2024", "year(d) <> 2024", "d + 1 > '2024-02-29'", "CAST(d AS STRING) LIKE '2024-0%'"],
            "ts": ["year(ts) < 2024", "unix_seconds(ts) < 0"],
            "ok": ["ok", "NOT ok"],
        }.get(column, [f"{column} < month(d)", f"{column} >= hour(ts)", f"{column} = k % 3"])
        if self.rng.random() < 0.25:
            return self.pick(special)
        value = column
        if column not in ("s", "ok") and self.rng.random() < 0.3:
            value = self.pick(self.OF_NUMBERS if column in NUMBERS else self.OF_MOMENTS).format(column)
        forms = [f"{{0}} {sign} {{1}}" for sign in ("<", "<=", ">", ">=", "=", "<>", "<=>")]
        forms += ["{1} > {0}", "{0} BETWEEN {1} AND {2}", "{0} IN ({1}, {2}, {3})", "{0} NOT IN ({1}, {2})"]
        return self.pick([*forms, "{0} IS NULL"]).format(value, *(self.constant(column) for _ in range(3)))


class TdlPredicates(Predicates):
    CONNECTIVES = ["NOT ({1})", "NOT (({0}) OR ({1}))", "({1}) : TRUE", "({1}) IS NULL", "({0}) XOR ({1})"]
    LITERALS = [
        "0",
        "1",
        "2",
        "2L",
        "5L",
        "-1",
        "100",
        "0.0",
        "-0.0",
        "0.1",
        "2.5",
        "9007199254740993L",
        "9007199254740992.0",
    ]

    def test(self, column):
        number = self.pick([*self.LITERALS, "'2'", "'2.5'", "'NaN'", "'5L'"])
        literals = f"[{', '.join(self.rng.sample([*self.LITERALS, 'NULL'], 4))}]"
        ordered = [f"{column} {sign} {number}" for sign in ("<", "<=", ">", ">=")] + [f"{number} < {column}"]
        ordered += [f"{column} {negation}BETWEEN 0 AND 2.5" for negation in ("", "NOT ")]
        equal = self.pick(["=", "=", "!=", "==", "<>"])
        if column in NUMBERS:
            forms = [*ordered, f"{column} {equal} {number}", f"{column} {equal} {number}", f"{column} IN {literals}"]
            forms += [f"{column} NOT IN {literals}", f"({column} : 2) > 1", f"FLOOR({column} : 0) = 2"]
        elif column == "ok":
            forms = ["ok", "NOT ok", f"ok {equal} TRUE", "ok IN [FALSE]"]
        else:
            text, prefix = (
                self.text(column),
                self.pick(["a", "A", "п"] if column == "s" else ["2024-0", "2024-03", "1"]),
            )
            forms = [f"{column} {equal} {text}"] * 3 + [self.pick(ordered), f"{column} {equal} 2"]
            forms += [f"{column} {negation}IN [{text}, {self.text(column)}, 2]" for negation in ("", "NOT ")]
            forms += [f"{column} LIKE '{prefix}{rest}'" for rest in (".*", "?b")] + [
                f"STR_STARTS({column}, '{prefix}')"
            ]
        return self.pick([*forms, f"{column} IS {self.pick(['', 'NOT '])}NULL"])
