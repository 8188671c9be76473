"""Rows that meet in one result draw different random numbers, whichever way they came."""

from command import CommandTest


class Chance(CommandTest):
    def assert_all_differ(self, rows, count):
        self.write("in.csv", "id\n" + "".join(f"{n}\n" for n in range(1, 1001)))
        query = f"WITH t AS (SELECT * FROM 'in.csv') SELECT count(*), count(DISTINCT u) FROM (SELECT uuid() u {rows})"
        for flags in ((), ("--spill", "always"), ("--workers", "3")):
            printed = self.galley("sql", "--format", "csv", "-c", query, *flags).stdout
            self.assertEqual(printed.splitlines()[1], f"{count},{count}", flags)

    def test_nested_unions(self):
        pair = "(SELECT id FROM (SELECT id FROM t UNION ALL SELECT -id FROM t) WHERE id != 0)"
        self.assert_all_differ(f"FROM ({pair} UNION ALL SELECT id FROM t)", 3000)
        self.assert_all_differ(f"FROM ({pair} UNION ALL {pair})", 4000)

    def test_unmatched_rows_of_two_joins(self):
        self.assert_all_differ("FROM t a FULL JOIN t b ON a.id = -b.id FULL JOIN t c ON a.id = -c.id", 3000)
