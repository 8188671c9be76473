"""Makes random queries that mean the same in Galley and in DuckDB, and never fail."""

import random

TABLES = ["t0", "t1", "t2", "t3"]
COLUMNS = {"id": "int", "a": "int", "b": "int", "m": "decimal", "f": "double", "s": "text"}
TEXTS = ["'x'", "'y'", "'xy'", "'tea'", "'é'"]
COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">=", "IS NOT DISTINCT FROM"]


def table_rows(rng, count):
    """In order of a, with NULL first."""

    def value(choices):
        return "NULL" if rng.random() < 0.2 else rng.choice(choices)

    keys = sorted((value(range(6)) for _ in range(count)), key=lambda key: -1 if key == "NULL" else key)
    return [
        f"({id}, {key}::INT, {value(range(-2, 9))}::BIGINT, {value([0, 1, 2.5, -0.75, 4])}::DECIMAL(6,2),"
        f" {value([0, 1, 0.5, -2.25, 3])}::DOUBLE, {value(TEXTS)}::TEXT)"
        for id, key in enumerate(keys)
    ]


class Queries:
    """A scope is a list of (name, type)."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.names = 0

    def chance(self, share):
        return self.rng.random() < share

    def pick(self, *choices):
        return self.rng.choice(choices)

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def constant(self, kind):
        if kind == "text":
            return self.pick("'x'", "'y'", "'tea'")
        return {"int": "{}", "decimal": "{}.50", "double": "CAST({} AS DOUBLE)"}[kind].format(self.rng.randrange(5))

    def column(self, scope, kind):
        names = [name for name, other in scope if other == kind]
        return self.rng.choice(names) if names else self.constant(kind)

    def kind(self):
        return self.pick("int", "int", "int", "int", "decimal", "double", "text")

    def value(self, scope, kind, depth=0):
        column = self.column(scope, kind)
        roll = self.rng.random()
        if roll < 0.65:
            return column
        if roll < 0.72:
            return f"coalesce({column}, {self.constant(kind)})"
        if roll < 0.79:
            return f"CASE WHEN {self.test(scope)} THEN {column} ELSE {self.column(scope, kind)} END"
        if roll < 0.88 and depth > 0:
            return self.scalar_subquery(scope, kind, depth)
        if kind == "text":
            return f"({column} || 'y')"
        if kind == "int" and roll > 0.97:
            return f"CASE WHEN {column} <> 0 THEN 7 % {column} END"
        return f"({column} {self.pick('+', '-')} {self.pick(self.constant(kind), self.column(scope, kind))})"

    def test(self, scope, depth=0):
        kind = self.kind()
        column = self.column(scope, kind)
        roll = self.rng.random()
        if roll < 0.3 and depth > 0:
            return self.subquery_test(scope, depth)
        if roll < 0.4:
            return f"{column} IS {self.pick('', 'NOT ')}NULL"
        if roll < 0.48:
            members = [self.constant(kind), self.constant(kind), *["NULL"] * self.chance(0.15)]
            return f"{column} {self.pick('', 'NOT ')}IN ({', '.join(members)})"
        if roll < 0.62:
            both = f"({self.test(scope, depth)} {self.pick('OR', 'OR', 'AND')} {self.test(scope)})"
            return f"(NOT {both})" if self.chance(0.2) else both
        other = self.constant(kind) if self.chance(0.5) else self.value(scope, kind, depth)
        return f"({column} {self.pick(*COMPARISONS)} {other})"

    def link(self, first, second):
        kind = self.pick("int", self.kind())
        sign = "=" if self.chance(0.75) else self.pick(*COMPARISONS)
        left = self.column(first, kind) if self.chance(0.8) else self.value(first, kind)
        return f"({left} {sign} {self.column(second, kind)})"

    def correlated_body(self, outer, depth):
        """FROM and WHERE of a subquery, and its own scope."""
        source, scope = self.source(depth - 1, outer if self.chance(0.15) else [])
        tests = [self.link(scope, outer) for _ in range(self.pick(0, 1, 1, 1, 2))]
        tests += [self.test(scope + outer * self.chance(0.3), depth - 1)] * self.chance(0.5)
        return f"FROM {source} WHERE {' AND '.join(tests) or 'TRUE'}", scope

    def scalar_subquery(self, outer, kind, depth):
        body, scope = self.correlated_body(outer, depth)
        if self.chance(0.2):
            value = self.value(scope + outer * self.chance(0.3), kind)
            return f"(SELECT {value} AS v {body} ORDER BY v DESC NULLS LAST LIMIT 1)"
        having = f" HAVING count(*) > {self.rng.randrange(3)}" * self.chance(0.15)
        return f"(SELECT {self.aggregate(scope, kind)} {body}{having})"

    def subquery_test(self, outer, depth):
        body, scope = self.correlated_body(outer, depth)
        kind = self.kind()
        value = self.value(scope, kind)
        if self.chance(0.15) and any(other == "int" for _, other in scope):
            value, body = self.aggregate(scope, kind), f"{body} GROUP BY {self.column(scope, 'int')}"
        negation = self.pick("", "NOT ")
        if self.chance(0.5):
            return f"({negation}EXISTS (SELECT {value} {body}))"
        return f"({self.column(outer, kind)} {negation}IN (SELECT {value} {body}))"

    def aggregate(self, scope, kind, plain=False):
        functions = {"int": ["count", "count", "sum"], "text": []}.get(kind, ["sum"])
        function = self.pick("min", "max", *functions)
        if function == "count" and self.chance(0.4):
            return "count(*)"
        distinct = "DISTINCT " * (not plain and self.chance(0.2))
        only = f" FILTER (WHERE {self.test(scope)})" * (not plain and self.chance(0.15))
        return f"{function}({distinct}{self.value(scope, kind)}){only}"

    def window(self, scope, kind):
        partition = f"PARTITION BY {self.column(scope, self.kind())} " * self.chance(0.7)
        order = f"ORDER BY {self.column(scope, 'int')} {self.pick('ASC NULLS FIRST', 'DESC NULLS LAST')}"
        if kind == "int" and self.chance(0.4):
            return f"{self.pick('rank', 'dense_rank')}() OVER ({partition}{order})"
        frame = self.pick("", order, f"{order} RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING")
        return f"{self.aggregate(scope, kind, plain=True)} OVER ({partition}{frame})"

    def relation(self, depth, outer):
        alias = self.name("r")
        if depth <= 0 or self.chance(0.65):
            return f"{self.pick(*TABLES)} {alias}", [(f"{alias}.{name}", kind) for name, kind in COLUMNS.items()]
        kinds = ["int", self.kind(), self.kind()]
        return f"({self.query(kinds, depth - 1, outer)}) {alias}", [(f"{alias}.c{i}", k) for i, k in enumerate(kinds)]

    def source(self, depth, outer):
        text, scope = self.relation(depth, outer)
        for _ in range(self.pick(0, 0, 1, 1, 2, 3) if depth > 0 else self.pick(0, 0, 0, 1)):
            kinds = ["INNER"] * 5 + ["LEFT", "LEFT", "SEMI", "ANTI", "LATERAL"] + ["RIGHT", "FULL"] * (not outer)
            kind = self.pick(*kinds)
            other, added = self.relation(depth, scope if kind == "LATERAL" else [])
            tests = [self.link(scope, added)] + [self.test(scope + added)] * self.chance(0.3)
            if kind == "LATERAL":
                kind, other = "INNER", "LATERAL " * other.startswith("(") + other
            text += f" {kind} JOIN {other} ON {' AND '.join(tests)}"
            scope = scope + added * (kind not in ("SEMI", "ANTI"))
        return text, scope

    def select(self, kinds, depth, outer):
        source, scope = self.source(depth, [])
        tests = [self.test(scope, depth) for _ in range(self.pick(0, 0, 1, 1, 2))]
        tests += [self.link(scope, outer)] if outer else []
        tail = ""
        if self.chance(0.35):
            keys = self.rng.sample(scope, self.pick(0, 1, 1, 2))
            items = [self.column(keys, k) if self.chance(0.3) else self.aggregate(scope, k) for k in kinds[:-1]]
            items.append(self.aggregate(scope, kinds[-1]))
            names = ", ".join(name for name, _ in keys)
            if keys:
                # Spark has no row for the empty set when there is no input. ROLLUP and CUBE hold that set.
                tail = " GROUP BY " + self.pick(names, names, names, f"GROUPING SETS (({names}), ({keys[0][0]}))")
            tail += f" HAVING {self.aggregate(scope, 'int')} > 1" * self.chance(0.25)
        else:
            items = [self.window(scope, k) if self.chance(0.08) else self.value(scope, k, depth) for k in kinds]
        listed = ", ".join(f"{item} AS c{place}" for place, item in enumerate(items))
        where = " WHERE " + " AND ".join(tests) if tests else ""
        return f"SELECT {'DISTINCT ' * self.chance(0.15)}{listed} FROM {source}{where}{tail}"

    def query(self, kinds, depth, outer):
        text = self.select(kinds, depth, outer)
        if self.chance(0.15):
            operation = self.pick("UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT", "EXCEPT ALL")
            text = f"({text}) {operation} ({self.select(kinds, depth - 1, outer)})"
        if self.chance(0.2):
            ways = ["ASC NULLS FIRST", "DESC NULLS LAST", "ASC NULLS LAST"]
            text += " ORDER BY " + ", ".join(f"c{place} {self.pick(*ways)}" for place in range(len(kinds)))
            text += self.pick("", " LIMIT 3", " LIMIT 5 OFFSET 2")
        return text

    def any_query(self):
        return self.query([self.kind() for _ in range(self.pick(1, 2, 3))], self.pick(1, 2, 2), [])
