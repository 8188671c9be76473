"""What `galley explain` shows of the optimizer's work."""

import re

from command import CITIES, CSV, PEOPLE, CommandTest

JOINED = (
    "ALTER people KEY id; ALTER cities KEY id;",
    "SELECT people.age AS age, cities.city AS city FROM JOIN people, cities INTO joined;",
)


class ExplainTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("people.csv", PEOPLE)
        self.write("cities.csv", CITIES)

    def plan(self, *statements, flags=()):
        """The lines of the plan that writes t, without indentation and the numbers that keep names apart."""
        self.write_script(
            f"CREATE people {CSV} FROM 'people.csv';",
            f"CREATE cities {CSV} FROM 'cities.csv';",
            *statements,
            "COPY t hadoopText() INTO 'out';",
        )
        text = self.galley("explain", "job.tdl", *flags).stdout
        return [re.sub(r"#\d+", "", line).strip(" |") for line in text.splitlines() if line]

    def assert_steps(self, plan, *beginnings):
        """Compares the steps that are not projections, from the output down."""
        steps = [line for line in plan if line.startswith(("Filter", "Hash", "Scan", "Union", "Unpack"))]
        self.assertEqual(len(steps), len(beginnings), steps)
        self.assertEqual([step[: len(start)] for step, start in zip(steps, beginnings, strict=True)], list(beginnings))

    def test_columns_have_types(self):
        plan = self.plan("SELECT name, LONG id AS number, age > 40 AS senior FROM people INTO t;")
        self.assertIn("-> name String, number Long, senior Boolean?, partition Integer", plan)

    def test_unused_columns_are_not_read(self):
        query = "SELECT name FROM people INTO t;"
        self.assertEqual(self.plan(query)[-1], "-> name String, partition Integer")
        self.assertIn("age String", self.plan(query, flags=["--optimizer", "off"])[-1])

    def test_key_is_computed_only_if_it_is_used(self):
        self.assertNotIn("record_hash", "\n".join(self.plan("SELECT name FROM people INTO t;")))
        plan = self.plan("SELECT REC_KEY() AS k FROM people INTO t;")
        self.assertIn("k = record_hash(HASHCODE(id), HASHCODE(name), HASHCODE(age))", plan)

    def test_constant_is_folded(self):
        self.assertIn("seconds = 86400", self.plan("SELECT 24 * 60 * 60 AS seconds FROM people INTO t;"))

    def test_subexpression_is_shared(self):
        plan = self.plan("SELECT STR_UPPER(name) || '!' AS a, STR_UPPER(name) || '?' AS b FROM people INTO t;")
        self.assertEqual(
            [line for line in plan if " = " in line],
            ["shared = STR_UPPER(name)", "a = shared || '!'", "b = shared || '?'"],
        )

    def test_filter_is_pushed_through_a_join(self):
        self.assert_steps(
            self.plan(*JOINED, "SELECT * FROM joined INTO t WHERE city = 'Oslo';"),
            "Hash join",
            "Scan textColumnar people.csv",
            "Filter city == 'Oslo'",
            "Scan textColumnar cities.csv",
        )

    def test_filter_is_pushed_through_a_union(self):
        self.write("guests.csv", PEOPLE)
        plan = self.plan(
            f"CREATE guests {CSV} FROM 'guests.csv';",
            "SELECT * FROM UNION people, guests INTO everyone;",
            "SELECT * FROM everyone INTO t WHERE name = 'Ann';",
        )
        self.assert_steps(
            plan,
            "Union",
            "Filter name == 'Ann'",
            "Scan textColumnar people.csv",
            "Filter name == 'Ann'",
            "Scan textColumnar guests.csv",
        )

    def test_filter_that_may_fail_stays_above_its_guard(self):
        plan = self.plan(
            "SELECT * FROM people INTO known WHERE age <> 'old';",
            "SELECT name FROM known INTO t WHERE (LONG age) > 40;",
        )
        self.assert_steps(plan, "Filter LONG(", "Filter NOT(age == 'old')", "Scan")
        self.galley("run", "job.tdl")
        self.assertEqual(self.contents("out"), {"t/part-00000": "Cy\n"})

    def test_filter_that_may_fail_stays_above_a_join(self):
        self.write("cities.csv", "id,city\n1,Rome\n3,Oslo\n")
        plan = self.plan(*JOINED, "SELECT * FROM joined INTO t WHERE (LONG age) > 40;")
        self.assert_steps(plan, "Filter LONG(", "Hash join", "Scan", "Scan")
        self.galley("run", "job.tdl")
        self.assertEqual(self.contents("out"), {"t/part-00000": "50\tOslo\n"})

    def test_only_the_json_paths_in_use_are_unpacked(self):
        self.write("events.json", '{"user": {"id": 1}, "tags": ["a"], "note": "x"}\n')
        plan = self.plan(
            "CREATE events hadoopText() FROM 'events.json';",
            "ALTER events jsonToStructured();",
            "ALTER events structuredToColumnar(@column_a='user.id', @column_b='tags[0]', @column_c='note')",
            "    VALUE (a, b, c);",
            "SELECT a, b FROM events INTO t;",
        )
        self.assertIn("Unpack json of _value: user.id, tags[0]", plan)

    def test_nothing_is_written(self):
        self.write("out/t/part-00000", "old\n")
        plan = self.plan("COPY people columnarParquet() INTO 'fresh';", "SELECT * FROM people INTO t;")
        self.assertEqual(
            [line for line in plan if line.startswith("COPY")],
            [
                "COPY people columnarParquet INTO fresh, in 1 partition(s)",
                "COPY t hadoopText INTO out, in 1 partition(s)",
            ],
        )
        self.assertEqual(set(self.contents(".")), {"job.tdl", "people.csv", "cities.csv", "out/t/part-00000"})
        self.assertEqual(self.contents("out"), {"t/part-00000": "old\n"})
