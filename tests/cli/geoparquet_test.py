"""GeoParquet, to and from GeoPandas and GDAL, and SQL's spatial tests on it."""

import csv
import io
import json
import os
import re
import subprocess
import textwrap
from pathlib import Path

from command import TIMEOUT, CommandTest

PRELUDE = """
import json, geopandas, numpy, pyarrow, pyarrow.parquet as pq, pyogrio, pyproj, shapely
def frame(texts, crs="EPSG:4326"):
    return geopandas.GeoDataFrame({"id": range(len(texts))}, geometry=shapely.from_wkt(texts), crs=crs)
def note(path): return json.loads(pq.read_metadata(path).metadata[b"geo"])
def rows(table): return [[int(i), None if g is None else g.wkt] for i, g in zip(table["id"], table.geometry)]
def give(value): print(json.dumps(value))
"""

FORMS = [
    "POINT (2.5 48)",
    "LINESTRING (0 0, 1 1.5)",
    "POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0), (1 1, 1 2, 2 2, 1 1))",
    "MULTIPOINT ((1 2), (3 4))",
    "MULTILINESTRING ((0 0, 1 1), (2 2, 3 -3))",
    "MULTIPOLYGON (((0 0, 1 0, 1 1, 0 0)), ((5 5, 6 5, 6 6, 5 5)))",
    "GEOMETRYCOLLECTION (POINT (1 2), LINESTRING (0 0, -7 1))",
    "POLYGON EMPTY",
    None,
]
FORM_ROWS = [[str(number), text or ""] for number, text in enumerate(FORMS)]


class GeoTest(CommandTest):
    def gis(self, code):
        """Runs code beside GeoPandas, and returns what it gives."""
        python = Path(os.environ["GALLEY_GIS_PYTHON"])
        done = subprocess.run(
            [python, "-c", PRELUDE + textwrap.dedent(code)],
            cwd=self.folder,
            env={**os.environ, "PROJ_DATA": str(python.parents[1] / "share/proj")},
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout or "null")

    def sql(self, text, *flags, status=0):
        return self.galley("sql", "-c", text, "--format", "csv", *flags, status=status)

    def rows(self, text, *flags):
        return list(csv.reader(io.StringIO(self.sql(text, *flags).stdout)))[1:]

    def lines(self, name):
        return sorted("".join(self.contents(name).values()).splitlines())


def view(path, adapter="geoparquet", more=""):
    return f"CREATE VIEW t USING {adapter} OPTIONS (path '{path}'{more});"


class ReadingTest(GeoTest):
    def test_every_form_from_geopandas_and_gdal(self):
        self.gis(f"""
            all = frame({FORMS})
            all.to_parquet("1.0.parquet", schema_version="1.0.0")
            all.to_parquet("boxes.parquet", write_covering_bbox=True)
            frame({FORMS}, None).to_parquet("unknown.parquet")
            pyogrio.write_dataframe(all, "gdal.parquet", promote_to_multi=False)
            pyogrio.write_dataframe(all, "native.parquet", promote_to_multi=False, USE_PARQUET_GEO_TYPES="ONLY")
            table = pq.read_table("1.0.parquet")
            swapped = pyarrow.array(shapely.to_wkb(all.geometry, byte_order=0))
            pq.write_table(table.set_column(1, "geometry", swapped), "big-endian.parquet")
        """)
        for name in ("1.0", "boxes", "unknown", "gdal", "native", "big-endian"):
            with self.subTest(name):
                self.assertEqual(self.rows(f"SELECT id, geometry FROM '{name}.parquet'"), FORM_ROWS)
                found = self.rows(view(f"{name}.parquet") + "SELECT * FROM t WHERE geometry = st_point(2.5, 48)")
                self.assertEqual([row[:2] for row in found], FORM_ROWS[:1])
        self.assertEqual(self.rows(view("boxes.parquet") + "SELECT * FROM t"), FORM_ROWS)

    def test_queries_on_the_bytes_and_the_boxes_work(self):
        wkb = self.gis("""
            frame(["POINT (1 2)"]).to_parquet("a.parquet", write_covering_bbox=True)
            pq.write_table(pq.read_table("a.parquet").replace_schema_metadata(), "plain.parquet")
            give(shapely.Point(1, 2).wkb_hex)
        """)
        query = f"""SELECT length(geometry), hex(geometry), hex(substr(geometry, 1L, 2)), hex(geometry || X'00'),
            md5(geometry), base64(geometry), hash(geometry), geometry = X'{wkb}', bbox.ymin FROM """
        self.assertEqual(self.rows(query + "'a.parquet'"), self.rows(query + "'plain.parquet'"))
        self.assertEqual(self.rows(f"SELECT id FROM 'a.parquet' WHERE geometry IN (X'{wkb}', X'00')"), [["0"]])
        self.assertEqual(self.rows("SELECT typeof(geometry), st_y(geometry) FROM '*.parquet'"), [["binary", "2.0"]] * 2)

    def test_what_is_no_plain_geometry_stays_as_stored_or_is_refused(self):
        self.gis("""
            frame(["POINT (255422 6250868)"], "EPSG:3857").to_parquet("mercator.parquet")
            frame(["POINT (255422 6250868)"], None).to_parquet("unknown.parquet")
            frame(["LINESTRING (0 0, 1 1)"]).to_parquet("line.parquet", geometry_encoding="geoarrow")
            frame(["POINT Z (1 2 3)"]).to_parquet("high.parquet")
            frame(["POINT (1 2)"]).to_parquet("point.parquet", geometry_encoding="geoarrow")
            table = pq.read_table("high.parquet")
            pq.write_table(table.replace_schema_metadata({"geo": "{"}), "damaged.parquet")
        """)
        refused = {"mercator": "EPSG:3857", "unknown": "CRS is unknown", "line": "'linestring'", "damaged": "damaged"}
        for name, cause in (refused | {"high": "heights", "point": "GeoArrow"}).items():
            with self.subTest(name):
                done = self.sql(f"SELECT typeof(geometry) = 'geometry' AS a FROM '{name}.parquet'")
                self.assertEqual(done.stdout, "a\nfalse\n")
                self.assertIn(cause, done.stderr)
                query = view(f"{name}.parquet") + "SELECT * FROM t"
                if name in refused:
                    self.assertIn(cause, self.sql(query, status=1).stderr)
                else:
                    self.assertEqual(self.rows(query), [["0", "POINT (1 2)"]])

    def test_heights_that_the_footer_does_not_declare_get_a_warning(self):
        self.gis("""
            def save(name, text, **how):
                geo = {"columns": {"geometry": {"encoding": "WKB", "geometry_types": []}}}
                wkb = shapely.to_wkb(shapely.set_srid(shapely.from_wkt(text), 4326), **how)
                table = pyarrow.table({"geometry": [wkb]})
                pq.write_table(table.replace_schema_metadata({"geo": json.dumps(geo)}), name + ".parquet")
            save("iso", "POINT Z (1 2 3)", flavor="iso"), save("big", "POINT Z (1 2 3)", byte_order=0)
            save("flat", "POINT (1 2)", byte_order=0, include_srid=True)
        """)
        for name in ("iso", "big", "flat"):
            for adapter in ("parquet", "geoparquet"):
                with self.subTest(name=name, adapter=adapter):
                    done = self.sql(f"SELECT * FROM {adapter}.`{name}.parquet`")
                    self.assertEqual(done.stdout, "geometry\nPOINT (1 2)\n")
                    self.assertEqual(done.stderr.count("heights and measures"), int(name != "flat"))

    def test_swapped_coordinates_get_a_warning(self):
        self.gis('frame(["POINT (35 139)"]).to_parquet("tokyo.geoparquet")')
        self.assertIn("latitudes beyond 90", self.sql("SELECT * FROM 'tokyo.geoparquet'").stderr)

    def test_bad_wkb_is_an_error_with_its_row(self):
        self.gis("""
            frame(["POINT (1 2)"] * 2).to_parquet("a.parquet")
            table = pq.read_table("a.parquet")
            bad = pyarrow.array([shapely.Point(1, 2).wkb, shapely.box(0, 0, 1, 1).wkb[:-1]])
            pq.write_table(table.set_column(1, "geometry", bad), "a.parquet")
        """)
        self.assertRegex(
            self.sql("SELECT * FROM 'a.parquet'", status=1).stderr, r"(?s)a\.parquet:2.*not WKB|not WKB.*a\.parquet:2"
        )

    def test_tdl_gets_geometries_from_geoparquet_and_columns_from_parquet(self):
        self.gis(f"""
            points = frame(["POINT (2.5 48)", "MULTIPOINT (1 2, 3 4)", None]).rename_geometry("place")
            points.to_parquet("points.parquet")
            frame({FORMS}).to_parquet("mixed.parquet")
        """)
        self.run_script(
            "CREATE p geoparquet() FROM 'points.parquet';",
            "CREATE c parquet() FROM 'points.parquet';",
            "CREATE m geoparquet() POLYGON (id) FROM 'mixed.parquet';",
            "CREATE a AS SELECT * FROM m;",
            "ALTER p TRANSFORM pointToColumnar() VALUE (id, _center_lat, _center_lon);",
            "COPY p, c, a hadoopText(@delimiter='|') INTO 'out';",
        )
        self.assertEqual(self.lines("out/p"), ["0|48.0|2.5", "1|2.0|1.0", "1|4.0|3.0"])
        self.assertEqual(self.lines("out/c"), ["0|POINT (2.5 48)", "1|MULTIPOINT ((1 2), (3 4))", "2|"])
        self.assertEqual([line[:9] for line in self.lines("out/a")], [f"{n}|POLYGON" for n in (2, 5, 5, 7)])
        self.assertIn("POLYGON", self.run_script("CREATE m geoparquet() FROM 'mixed.parquet';", status=1).stderr)


class WritingTest(GeoTest):
    def test_geopandas_and_gdal_read_every_form(self):
        values = ", ".join(f"({n}, {repr(text) if text else 'NULL'})" for n, text in enumerate(FORMS))
        self.sql(f"COPY (SELECT id, st_geomfromtext(g) AS geometry FROM VALUES {values} AS t(id, g)) TO 'a.parquet'")
        note, crs, *tables = self.gis("""
            give([note("a.parquet"), geopandas.read_parquet("a.parquet").crs.to_string(),
                  rows(geopandas.read_parquet("a.parquet")), rows(pyogrio.read_dataframe("a.parquet")),
                  rows(geopandas.read_parquet("a.parquet", bbox=(2, 40, 3, 50))),
                  rows(pyogrio.read_dataframe("a.parquet", bbox=(2, 40, 3, 50)))])
        """)
        every = [list(row) for row in enumerate(FORMS)]
        self.assertEqual(tables, [every, every, every[:1], every[:1]])
        self.assertEqual((note["version"], note["primary_column"], crs), ("1.1.0", "geometry", "OGC:CRS84"))
        self.assertEqual(note["columns"]["geometry"]["bbox"], [-7, -3, 6, 48])
        self.assertEqual(len(note["columns"]["geometry"]["geometry_types"]), 7)
        self.assertEqual(self.rows("SELECT * FROM 'a.parquet'"), FORM_ROWS)

    def test_points_keep_attributes_whose_names_are_taken_and_their_radius(self):
        self.write("in.csv", "48,2.5,30,g,b\n")
        start = [
            "CREATE p textColumnar(@delimiter=',') VALUE (lat, lon, r, geometry, bbox) FROM 'in.csv';",
            "ALTER p TRANSFORM columnarToPoint(@lat_column='lat', @lon_column='lon', @radius_column='r');",
        ]
        self.assertIn("have a radius", self.run_script(*start, "COPY p parquet() INTO 'out';").stderr)
        done = self.run_script(*start, "COPY p geoparquet() POINT (geometry, bbox, _radius) INTO 'out';")
        self.assertNotIn("radius", done.stderr)
        found = self.gis("""
            table = geopandas.read_parquet("out/p")
            give([table.geometry[0].wkt, table["geometry"][0], table["bbox"][0], table["_radius"][0]])
        """)
        self.assertEqual(found, ["POINT (2.5 48)", "g", "b", 30])

    def test_polygons_tracks_and_empty_data_sets_come_back_with_their_type(self):
        self.gis(f"frame({FORMS[2:5:2]}).to_parquet('a.parquet')")
        self.run_script(
            "CREATE p geoparquet() POLYGON (id) FROM 'a.parquet';",
            "CREATE t geoparquet() TRACK (id) FROM 'a.parquet';",
            "CREATE e geoparquet() POINT (id) FROM 'a.parquet';",
            "COPY p, t, e geoparquet() INTO 'out';",
            "CREATE back * geoparquet() FROM 'out';",
            "COPY back * geoparquet() INTO 'again';",
        )
        found = self.gis("give([rows(geopandas.read_parquet('again/back/' + name)) for name in 'pte'])")
        self.assertEqual(found, [[[0, FORMS[2]]], [[1, FORMS[4]]], []])

    def test_several_geometry_columns_and_row_groups(self):
        self.sql("""COPY (SELECT id, st_point(1, 2) AS other, st_point(id / 10000, 5) AS geometry FROM range(300000)
                    ORDER BY id DESC) TO 'a.parquet'""")
        note = self.gis("give(note('a.parquet'))")
        boxes = {name: column["bbox"] for name, column in note["columns"].items()}
        self.assertEqual(boxes, {"geometry": [0, 5, 29.9999, 5], "other": [1, 2, 1, 2]})
        self.assertEqual(note["primary_column"], "geometry")
        query = "SELECT id FROM 'a.parquet' WHERE st_dwithin(geometry, st_point(29, 5), 1)"
        self.assertEqual(self.rows(query), [["290000"]])
        self.assertRegex(self.sql("EXPLAIN ANALYZE " + query).stdout, r"[1-9] of \d row groups skipped")

    def test_wkt_in_csv_becomes_geoparquet(self):
        self.write("a.csv", '"id","g"\n"1","Point(1.50 2)"\n"2",""\n')
        self.sql(view("a.csv", "csv", ", schema 'id INT, g GEOMETRY'") + "COPY t TO 'a.parquet'")
        self.assertEqual(self.gis("give(rows(geopandas.read_parquet('a.parquet')))"), [[1, "POINT (1.5 2)"], [2, None]])

    def test_geoparquet_needs_a_geometry(self):
        done = self.sql("COPY (SELECT 1 AS a) TO 'a' (FORMAT geoparquet)", status=1)
        self.assertIn("needs Points", done.stderr)


WORLD = """
    random = numpy.random.default_rng(1)
    corners = [(x, y) for y in range(-90, 90, 30) for x in range(-180, 180, 30)]
    spots = numpy.concatenate([corner + random.random((50, 2)) * 30 for corner in corners])
    spots[::50] = corners
    points = geopandas.GeoDataFrame({"id": range(len(spots))}, geometry=shapely.points(spots), crs=4326)
    points.to_parquet("points.parquet", write_covering_bbox=True, row_group_size=50)
"""


class SkippingTest(GeoTest):
    def check(self, start, query, expected, groups=72):
        self.assertTrue(expected)
        for flags in ((), ("--optimizer", "off")):
            self.assertEqual([int(row[0]) for row in self.rows(start + query, *flags)], expected)
        report = re.search(
            rf"(\d+) of {groups} row groups skipped", self.sql(f"{start} EXPLAIN ANALYZE {query}").stdout
        )
        self.assertGreaterEqual(int(report[1]), groups // 2)

    def test_distances_at_the_poles_and_the_180th_meridian(self):
        circles = [(10, 45, 9e5), (179.9, 10, 9e5), (-180, -40, 8e5), (0, 90, 4e5), (77, -88, 6e5), (30, 30, 0)]
        found = self.gis(f"""{WORLD}
    def near(x, y, metres):
        distances = pyproj.Geod(ellps="WGS84").inv(*spots.T, *numpy.full(spots.shape, (x, y)).T)[2]
        return points.id[distances <= metres].tolist()
    give([near(*circle) for circle in {circles}])""")
        for (x, y, metres), ids in zip(circles, found, strict=True):
            for test in (
                f"st_dwithin(geometry, st_point({x}, {y}), {metres})",
                f"{metres} >= st_distance(st_point({x}, {y}), geometry)",
            ):
                with self.subTest(test):
                    self.check("", f"SELECT id FROM 'points.parquet' WHERE {test} ORDER BY id", ids)

    def test_rectangles(self):
        boxes = [(0, 30, 30, 50), (170, -20, -170, 20), (-100, 70, 100, 90), (10, 0, -20, 20)]
        found = self.gis(f"""{WORLD}
    pyogrio.write_dataframe(points, "gdal.parquet", ROW_GROUP_SIZE=50)
    pyogrio.write_dataframe(points, "native.parquet", ROW_GROUP_SIZE=50,
                            USE_PARQUET_GEO_TYPES="ONLY", WRITE_COVERING_BBOX="NO")
    x, y = spots.T
    def inside(west, south, east, north, before):
        along = before(west, x) & before(x, east) if west < east else before(west, x) | before(x, east)
        return points.id[along & before(south, y) & before(y, north)].tolist()
    give([[inside(*box, before) for before in (numpy.less_equal, numpy.less)] for box in {boxes}])""")
        for name in ("points", "gdal", "native"):
            for box, (touching, within) in zip(boxes, found, strict=True):
                with self.subTest(name, box=box):
                    option = view(f"{name}.parquet", "parquet", f", bbox '{str(box)[1:-1]}'")
                    self.check(option, "SELECT id FROM t ORDER BY id", touching)
                    test = f"st_contains(st_makeenvelope{box}, geometry)"
                    self.check("", f"SELECT id FROM '{name}.parquet' WHERE {test} ORDER BY id", within)

    def test_bbox_goes_by_the_geometry_and_not_by_its_box(self):
        ids = self.gis("""
            random = numpy.random.default_rng(2)
            rings = random.integers(-8, 9, (900, 3, 2))
            shapes = [*shapely.polygons(rings[:300]), *shapely.linestrings(rings[300:600]),
                      *shapely.multipoints(rings[600:])]
            shapes = [shape for shape in shapes if shape.is_valid]
            shapes += [shapely.box(-9, -9, 9, 9), shapely.box(-9, -9, 9, 9) - shapely.box(-5, -5, 5, 5)]
            all = frame([shape.wkt for shape in shapes])
            all.to_parquet("a.parquet")
            give(all.id[all.intersects(shapely.box(0, 1, 2, 2))].tolist())
        """)
        self.run_script(
            "CREATE t parquet(@bbox=[0, 1, 2, 2]) VALUE (id) FROM 'a.parquet';", "COPY t hadoopText() INTO 'out';"
        )
        self.assertEqual(sorted(map(int, self.lines("out/t"))), ids)
        self.assertIn("west, south", self.sql(view("a.parquet", more=", bbox '0,95,1,96'"), status=1).stderr)

    def test_whole_files_and_polygons_across_the_180th_meridian(self):
        self.gis("""
            frame(["POLYGON ((170 0, -170 0, -170 9, 170 9, 170 0))"]).to_parquet("a.parquet")
            frame([None, "POLYGON ((0 0, 9 0, 9 9, 0 0))"]).to_parquet("b.parquet")
        """)
        self.check("", "SELECT id FROM '*.parquet' WHERE st_contains(geometry, st_point(175, 5))", [0], groups=2)
        self.check(view("*.parquet", more=", bbox '-176,1,-175,2'"), "SELECT id FROM t", [0], groups=2)
        self.assertEqual(self.rows(view("*.parquet", more=", bbox '5,1,6,2'") + "SELECT id FROM t"), [["1"]])


class JoinTest(GeoTest):
    VIEWS = """CREATE VIEW a AS SELECT * FROM 'areas.parquet'; CREATE VIEW s AS SELECT * FROM 'shapes.parquet';
               CREATE VIEW p AS SELECT * FROM 'points.parquet'; CREATE VIEW q AS SELECT * FROM p WHERE id % 3 = 0;"""

    def test_joins_use_the_index_and_find_what_shapely_and_pyproj_find(self):
        contained, covered, near = self.gis("""
            random = numpy.random.default_rng(3)
            def corners(count, size):
                return random.integers(0, 20, (count, 1, 2)) + random.integers(0, size, (count, 3, 2))
            def save(name, shapes, **more):
                frame([shape.wkt for shape in shapes]).assign(**more).to_parquet(name + ".parquet")
            areas = [area for area in shapely.polygons(corners(150, 9)) if area.is_valid]
            shapes = [*shapely.polygons(corners(90, 3)), *shapely.linestrings(corners(90, 3)),
                      *shapely.multipoints(corners(90, 3)), *shapely.points(corners(90, 3)[:, 0])]
            shapes = [shape for shape in shapes if shape.is_valid]
            spots = random.integers(0, 50, (300, 2)) / 2
            save("areas", areas), save("shapes", shapes)
            save("points", shapely.points(spots), x=spots[:, 0], y=spots[:, 1])
            def pairs(these, those, test):
                return [[i, k] for i, a in enumerate(these) for k, b in enumerate(those) if test(a, b)]
            geod = pyproj.Geod(ellps="WGS84")
            give([pairs(areas, shapes, shapely.contains), pairs(areas, shapely.points(spots), shapely.contains),
                  [[i, k] for i, k in pairs(spots, spots, lambda a, b: geod.inv(*a, *b)[2] < 1e5) if k % 3 == 0]])
        """)
        for left, right, test, pairs in [
            ("a", "s", "st_contains(a.geometry, s.geometry)", contained),
            ("a", "p", "st_contains(a.geometry, st_point(p.x, p.y))", covered),
            ("p", "a", "st_contains(a.geometry, p.geometry)", sorted([k, i] for i, k in covered)),
            ("a", "s", "st_within(s.geometry, a.geometry) = TRUE", contained),
            ("p", "q", "st_dwithin(p.geometry, st_point(q.x, q.y), 100000)", near),
            ("p", "q", "st_distance(q.geometry, p.geometry) < 100000", near),
            ("p", "q", "st_distance(st_point(p.x, p.y), q.geometry) <= 100000 + q.id / 1e9", near),
        ]:
            every = [int(row[0]) for row in self.rows(f"{self.VIEWS} SELECT id FROM {left}")]
            matched = {i for i, _ in pairs}
            alone = [[i] for i in every if i not in matched]
            both = f"SELECT {left}.id, {right}.id FROM {left}"
            for query, expected in {
                f"{both} JOIN {right} ON {test}": pairs,
                f"{both}, {right} WHERE {test}": pairs,
                f"{both} LEFT JOIN {right} ON {test}": pairs + alone,
                f"SELECT id FROM {left} WHERE EXISTS (SELECT 1 FROM {right} WHERE {test})": [[i] for i in matched],
                f"SELECT id FROM {left} WHERE NOT EXISTS (SELECT 1 FROM {right} WHERE {test})": alone,
            }.items():
                with self.subTest(query):
                    for flags in ((), ("--optimizer", "off")):
                        found = [[int(cell) for cell in row if cell] for row in self.rows(self.VIEWS + query, *flags)]
                        self.assertEqual(sorted(found), sorted(expected))
                    self.assertIn("Spatial join", self.sql(f"{self.VIEWS} EXPLAIN {query}").stdout)
        measured = "SELECT p.id AS i, q.id AS k, st_distance(p.geometry, q.geometry) AS d FROM p, q"
        query = f"SELECT i, k, d FROM ({measured}) WHERE d BETWEEN 0 AND 100000"
        self.assertEqual(sorted([int(i), int(k)] for i, k, _ in self.rows(self.VIEWS + query)), near)
        self.assertIn("Spatial join", self.sql(f"{self.VIEWS} EXPLAIN {query}").stdout)
