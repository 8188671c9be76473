"""What changes when a plan is cut into stages: sorts, chance, and the order of TDL's rows."""

import random

from command import CSV, CommandTest

WORKERS = ("--workers", "3")


class Stages(CommandTest):
    def setUp(self):
        super().setUp()
        chance = random.Random(1)
        keys = ["", "NaN", "-0.0", "0.0", *(str(n / 4) for n in range(-20, 20))]
        rows = (f"{n},{chance.choice(keys)},name{chance.randrange(40)}\n" for n in range(50_000))
        self.write("in.csv", "id,score,name\n" + "".join(rows))

    def sql(self, text, *flags):
        return self.galley("sql", "--format", "csv", "-c", text, *flags).stdout.splitlines()[1:]

    def parts(self, query, *flags):
        self.sql(f"COPY ({query}) TO 'out' (FORMAT json)", *flags)
        return [text for name, text in sorted(self.contents("out").items()) if name.startswith("part-")]

    def test_a_large_sort_is_shared_and_its_parts_follow_each_other(self):
        for order in ("name DESC, score", "score DESC NULLS FIRST", "array(name, string(id % 3))"):
            query = f"SELECT id + 1 AS next, score FROM 'in.csv' ORDER BY {order}"
            parts = self.parts(query, *WORKERS)
            self.assertTrue("".join(parts) == "".join(self.parts(query)), order)
            self.assertEqual(len(parts), 3)
            self.assertLess(max(part.count("\n") for part in parts), 25_000)
            self.assertTrue(self.sql(query, *WORKERS) == self.sql(query), order)

    def test_a_sort_of_no_rows_or_of_equal_ones(self):
        self.assertEqual(self.sql("SELECT id FROM 'in.csv' WHERE name || '' = 'x' ORDER BY score", *WORKERS), [])
        ids = self.sql("SELECT id FROM 'in.csv' ORDER BY substr(name, 1, 2)", *WORKERS)
        self.assertTrue(ids == [str(n) for n in range(50_000)])

    def test_no_two_tasks_draw_the_same_numbers(self):
        for rows in (
            "SELECT id FROM 'in.csv'",
            "SELECT id FROM 'in.csv' GROUP BY id",
            "SELECT rank() OVER (PARTITION BY name ORDER BY id) AS id FROM 'in.csv'",
            "SELECT max(score) FROM 'in.csv' WHERE id < 99 GROUP BY id UNION ALL SELECT 1 FROM 'in.csv' WHERE id > 98",
        ):
            query = f"SELECT count(DISTINCT u), count(DISTINCT r) FROM (SELECT *, uuid() u, rand() r FROM ({rows}))"
            self.assertEqual(self.sql(query, *WORKERS), ["50000,50000"], rows)

    def test_the_plans_of_earlier_statements_do_not_change_what_is_drawn(self):
        text = "SELECT count(DISTINCT name), avg(id) FROM 'in.csv'; SELECT rand() FROM range(3)"
        drawn = [self.sql(text, "--seed", "7", *flags)[-3:] for flags in ((), WORKERS, ("--optimizer", "off"))]
        self.assertEqual(drawn, [drawn[0]] * 3)
        self.assertEqual(len(set(drawn[0])), 3)

    def test_a_join_with_a_small_side_keeps_the_files_of_a_local_run(self):
        self.write("names.csv", "name,letter\n" + "".join(f"name{n},{chr(65 + n)}\n" for n in range(20)))
        self.write_script(
            f"CREATE t {CSV} FROM 'in.csv' PARTITION 5;",
            f"CREATE names {CSV} FROM 'names.csv';",
            "ALTER t KEY name;",
            "ALTER names KEY name;",
            "SELECT t.id AS id, names.letter AS letter, RANDOM 100 AS chance FROM JOIN t, names INTO u;",
            "COPY u hadoopText INTO 'out';",
        )
        outcomes = []
        for flags in ((), WORKERS):
            self.galley("run", "job.tdl", "--seed", "7", *flags)
            outcomes.append(self.contents("out"))
        self.assertTrue(outcomes[0] == outcomes[1])
        self.assertGreater(sum(text.count("\n") for text in outcomes[1].values()), 20_000)
