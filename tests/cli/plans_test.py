"""Plans over real files. tests/optimizer/ has those over imagined tables."""

import re

import duckdb
from command import CITIES, CSV, PEOPLE, CommandTest

AVERAGE = "SELECT name FROM 'staff.parquet' WHERE salary = (SELECT avg(salary) FROM 'staff.parquet')"
STEP = re.compile(r"^[ |]*((?:Exchange|Aggregate|Scan|Sort|Merge join|Hash join)(?:, \w+)?)", re.MULTILINE)


class PlansTest(CommandTest):
    def save(self, name, query):
        duckdb.sql(f"COPY ({query}) TO '{self.folder / name}' (ROW_GROUP_SIZE 2048)")

    def sql(self, text, *flags):
        return self.galley("sql", "-c", text, "--format", "csv", *flags).stdout

    def test_those_who_earn_the_average_on_a_cluster(self):
        for count in (5, 20_001):
            self.save("staff.parquet", f"SELECT 'e' || range AS name, 1000 + range AS salary FROM range({count})")
            plan = self.galley("explain", "-c", AVERAGE, "--workers", "4").stdout
            self.assertEqual(
                STEP.findall(plan),
                ["Exchange, gather", "Hash join, inner", "Scan", "Exchange, broadcast"]
                + ["Aggregate, final", "Exchange, gather", "Aggregate, partial", "Scan"],
            )
            self.assertIn("a filter of input 1", plan)
            self.assertEqual(self.sql(AVERAGE, "--workers", "4"), f"name\ne{count // 2}\n")

    def test_merge_join_of_files_that_are_declared_sorted(self):
        self.save("a.parquet", "SELECT range AS k, range % 7 AS v FROM range(9000)")
        self.save("b.parquet", "SELECT range * 3 AS k FROM range(5000)")
        query = "SELECT count(*) AS n, sum(v) AS total FROM a JOIN b ON a.k = b.k"
        for option, method in ((", sorted_by 'k'", "Merge"), ("", "Hash")):
            views = "".join(f"CREATE TEMP VIEW {t} USING parquet OPTIONS (path '{t}.parquet'{option});" for t in "ab")
            steps = STEP.findall(self.sql(f"{views} EXPLAIN {query}"))
            self.assertEqual(steps, ["Aggregate", f"{method} join, inner", "Scan", "Scan"])
            self.assertEqual(self.sql(views + query), f"n,total\n3000,{sum(k % 7 for k in range(0, 9000, 3))}\n")

    def test_analyze_shows_estimates_beside_what_happened(self):
        self.save("a.parquet", "SELECT range AS k FROM range(20480)")
        plan = self.sql("EXPLAIN ANALYZE SELECT k FROM 'a.parquet' WHERE k = 5000")
        self.assertRegex(plan, r"estimated rows 1, cost \d+\n +actual rows 1, time [\d.]+ ms")
        self.assertIn("9 of 10 row groups skipped", plan)

    def test_build_side_filters_the_scan_of_the_probe_side(self):
        self.save("a.parquet", "SELECT range AS k FROM range(20480)")
        self.save("b.parquet", "SELECT range * 2 AS k FROM range(10)")
        plan = self.sql("EXPLAIN ANALYZE SELECT count(*) FROM 'a.parquet' a JOIN 'b.parquet' b ON a.k = b.k")
        self.assertRegex(plan, r"a\.parquet.*\n.*\n.*actual rows 10, .*\n.*9 of 10 row groups skipped")

    def test_memo_shows_the_plans_that_lost(self):
        self.save("a.parquet", "SELECT range AS k FROM range(100)")
        memo = self.galley("explain", "-c", "SELECT k, count(*) FROM 'a.parquet' GROUP BY k", "--memo").stdout
        self.assertRegex(memo, r"won  Hash aggregate by k.*\n +lost Streaming aggregate by k")

    def test_join_of_a_script_is_planned_for_a_cluster(self):
        self.write("people.csv", PEOPLE + "4,Di,20\n" * 2000)
        self.write("cities.csv", CITIES)
        self.write_script(
            f"CREATE people {CSV} FROM 'people.csv'; ALTER people KEY id;",
            f"CREATE cities {CSV} FROM 'cities.csv'; ALTER cities KEY id;",
            "SELECT people.name AS name, cities.city AS city FROM JOIN people, cities INTO t;",
            "COPY t hadoopText() INTO 'out';",
        )
        plan = self.galley("explain", "job.tdl", "--workers", "4").stdout
        self.assertRegex(plan, r"(?s)Hash join.*people\.csv.*Exchange, broadcast.*cities\.csv")

    def test_false_order_is_found_even_under_a_limit(self):
        self.save("a.parquet", "SELECT CASE WHEN range = 90000 THEN -1 ELSE range END AS k FROM range(90001)")
        view = "CREATE TEMP VIEW a USING parquet OPTIONS (path 'a.parquet', sorted_by 'k');"
        done = self.galley("sql", "-c", f"{view} SELECT k FROM a ORDER BY k LIMIT 1", status=1)
        self.assertIn("a.parquet:90001", done.stderr)

    def test_functions_of_a_geometry_read_its_columns(self):
        self.write("places.csv", "name,lat,lon\nwell,1,2\n")
        self.write_script(
            "CREATE TRANSFORM cells() FROM Point INTO PlainText AS BEGIN FETCH INTO @k, @p;",
            "  IF $NOTFOUND THEN RETURN; END; YIELD $k, REC_H3(9) || POINT_LON($p); END;",
            f"CREATE t {CSV} FROM 'places.csv';",
            "ALTER t columnarToPoint(@lat_column=lat, @lon_column=lon, @radius_default=5);",
            "SELECT POINT_LAT(REC_OBJECT()) AS a, REC_H3(9) || POI_RADIUS(REC_OBJECT()) AS b FROM t INTO u;",
            "ALTER u polygonEyeView(@azimuth_prop=a);",
            "SELECT b, POLY_AREA(REC_OBJECT()) AS area FROM u INTO v;",
            "ALTER v spatialCentroid; ALTER v pointToColumnar; ALTER t cells();",
            "COPY t, v hadoopText() INTO 'out';",
        )
        plan = self.galley("explain", "job.tdl").stdout
        self.assertIn("POLY_AREA(", plan)
        self.assertNotRegex(plan, r"\b(Point|Polygon|Columnar)\(")
