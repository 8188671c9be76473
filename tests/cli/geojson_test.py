"""The adapter geojson. The expected results are model-derived, or come from GeoPandas and GDAL."""

import gzip
import json
import math
import os
import random
import subprocess
from decimal import Decimal

from command import TIMEOUT, CommandTest

SQUARE = [[0, 0], [4, 0], [4, 4], [0, 4], [0, 0]]
HOLE = [[1, 1], [1, 2], [2, 2], [1, 1]]
FAR = [[10, 10], [11, 10], [11, 11], [10, 10]]


def shape(kind, coordinates):
    return {"type": kind, "coordinates": coordinates}


def feature(geometry, **properties):
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def collection(*features, **members):
    return {"type": "FeatureCollection", **members, "features": list(features)}


def crs(name):
    return {"type": "name", "properties": {"name": name}}


WELL = feature(shape("Point", [2.35, 48.85, 35]), name="café ]}", depth=7)
FIELD = feature(shape("Polygon", [SQUARE, HOLE]), name="field", crop="rye")
PATH = feature(shape("LineString", [[0, 0], [1, 2]]), name="path")
NOWHERE = feature(None, name="nowhere")


class GeoJsonTest(CommandTest):
    def save(self, document, name="in.geojson", **style):
        self.write(name, json.dumps(document, ensure_ascii=False, **style))

    def sql(self, query, *flags, status=0):
        return self.galley("sql", "-c", query, "--format", "jsonl", *flags, status=status)

    def rows(self, query="SELECT * FROM 'in.geojson'", *flags):
        return [json.loads(line) for line in self.sql(query, *flags).stdout.splitlines()]

    def refusal(self, query="SELECT * FROM 'in.geojson'"):
        return self.sql(query, status=1).stderr

    def copy(self, clauses="()", *steps, status=0):
        return self.run_script(
            f"CREATE t geojson{clauses} FROM 'in.geojson';", *steps, "COPY t geojson() INTO 'out';", status=status
        )

    def written(self, name="out/t/part-00000.geojson"):
        document = json.loads((self.folder / name).read_text(), parse_constant=self.fail)
        self.assertEqual(document["type"], "FeatureCollection")
        return document["features"]


class ReadingTest(GeoJsonTest):
    def test_every_layout_gives_the_same_rows(self):
        whole = collection(WELL, FIELD, NOWHERE, name="features", crs=crs("urn:ogc:def:crs:OGC:1.3:CRS84"))
        lines = [json.dumps(each) for each in whole["features"]]
        layouts = {
            "one line": json.dumps(whole, separators=(",", ":")),
            "indented": "\ufeff" + json.dumps(whole, indent=2).replace("\n", "\r\n"),
            "sorted keys": json.dumps({**whole, "bbox": [0, 0, 4, 49], "z": {"features": []}}, sort_keys=True),
            "lines": "\n\n".join(lines),
            "separators": "".join(f"\x1e{json.dumps(each, indent=1)}\n" for each in whole["features"]),
            "collections": json.dumps(collection(WELL, FIELD)) + "\n" + lines[2],
        }
        expected = [
            feature(shape("Point", [2.35, 48.85]), name="café ]}", depth=7, crop=None),
            feature(FIELD["geometry"], name="field", depth=None, crop="rye"),
            feature(None, name="nowhere", depth=None, crop=None),
        ]
        for layout, text in layouts.items():
            with self.subTest(layout):
                self.write("in.geojson", text)
                self.sql("COPY (SELECT * FROM 'in.geojson') TO 'out.geojson'")
                self.assertEqual(self.written("out.geojson"), expected)

    def test_a_folder_of_compressed_and_plain_files(self):
        self.save(WELL, "in/a.geojson")
        self.save(collection(), "in/b.geojson")
        self.save(shape("Point", [1, 2]), "in/c.geojson")
        self.write("in/d.geojson.gz", gzip.compress(json.dumps(collection(PATH)).encode()))
        self.assertEqual(self.rows("SELECT name FROM 'in'"), [{"name": "café ]}"}, {"name": None}, {"name": "path"}])

    def test_the_id_the_geometry_and_properties_of_their_names_are_all_kept(self):
        self.save(collection({**feature(None, a=1), "id": "x"}))
        self.assertEqual(self.rows(), [{"id": "x", "a": 1, "geometry": None}])
        self.save(collection({**feature(None), "id": 5, "properties": {"id": "own", "geometry": "round"}}))
        self.assertEqual(self.rows(), [{"id_2": 5, "id": "own", "geometry_2": "round", "geometry": None}])

    def test_a_large_file_is_the_same_in_every_layout_and_keeps_every_digit(self):
        draw = random.Random(1)
        features = [
            feature(
                shape("MultiPoint", [[draw.uniform(-180, 180), round(draw.uniform(-90, 90), n % 15)]] * (1 + n % 3)),
                n=n,
            )
            for n in range(12_000)
        ]
        features[7000]["geometry"]["coordinates"] *= 20_000
        features[-1]["properties"]["late"] = "yes"
        expected = [{**each, "properties": {"late": None, **each["properties"]}} for each in features]
        for indent in (None, 1):
            with self.subTest(indent=indent):
                self.save({**collection(*features), "bbox": [0, 0, 1, 1]}, indent=indent)
                self.sql("COPY (SELECT * FROM 'in.geojson') TO 'out.geojson'", "--threads", "3")
                self.assertTrue(self.written("out.geojson") == expected)

    def test_a_coordinate_beside_the_middle_of_two_doubles_takes_the_nearer(self):
        draw = random.Random(2)
        doubles = [draw.uniform(0, 90) / 10 ** (n % 3) for n in range(3000)]
        texts = [f"{(Decimal(x) + Decimal(math.nextafter(x, 90))) / 2:.{14 + n % 7}f}" for n, x in enumerate(doubles)]
        positions = ",".join(f"[-{text},{text}]" for text in texts)
        self.write("in.geojson", f'{{"type":"MultiPoint","coordinates":[{positions}]}}')
        self.sql("COPY (SELECT * FROM 'in.geojson') TO 'out.geojson'")
        self.assertTrue(
            self.written("out.geojson")[0]["geometry"]["coordinates"] == [[-float(t), float(t)] for t in texts]
        )

    def test_another_crs_is_refused_wherever_it_stands(self):
        other = crs("urn:ogc:def:crs:EPSG::3857")
        for document in (
            collection(WELL, crs=other),
            {**collection(WELL), "crs": other},
            {**WELL, "crs": other},
            feature({**WELL["geometry"], "crs": other}),
        ):
            self.save(document)
            self.assertIn("EPSG::3857", self.refusal())

    def test_a_fault_is_told_with_its_line(self):
        for geometry, cause in [
            (shape("Point", [261600, 6250000]), "projected"),
            (shape("Point", [-33.9, 151.2]), "longitude first"),
            (shape("Point", ["1", 2]), "expected a coordinate"),
            (shape("Polygon", [SQUARE[:-1]]), "not closed"),
            (shape("Polygon", SQUARE), "expected a position"),
            (shape("Circle", [1, 2]), "'Circle'"),
        ]:
            with self.subTest(cause):
                self.write("in.geojson", f'{{"features":[\n{json.dumps(WELL)},\n{json.dumps(feature(geometry))}\n]}}')
                message = self.refusal()
                self.assertIn("in.geojson:3", message)
                self.assertIn(cause, message)

    def test_a_collection_that_is_cut_anywhere_is_refused(self):
        text = json.dumps({**collection(NOWHERE, NOWHERE), "name": "x"})
        for size in range(1, len(text)):
            if text[size - 1] in "{}[], ":
                with self.subTest(text[:size]):
                    self.write("in.geojson", text[:size])
                    self.assertIn("in.geojson:1", self.refusal())

    def test_deep_nesting_is_refused(self):
        self.write("in.geojson", '{"type":"GeometryCollection","geometries":[' * 100 + "]}" * 100)
        self.assertIn("more than 32 deep", self.refusal())


class DataSetsTest(GeoJsonTest):
    def test_the_type_follows_from_the_data_and_members_become_records(self):
        self.save(collection(feature(shape("MultiPolygon", [[SQUARE], [FAR]]), name="isles")))
        self.assertEqual(self.copy().stderr.count("warning"), 0)
        self.assertEqual(self.written(), [feature(shape("Polygon", [ring]), name="isles") for ring in (SQUARE, FAR)])

    def test_lines_are_the_segments_of_a_track(self):
        two = feature(shape("MultiLineString", [FAR, SQUARE]), name="two")
        self.save(collection(PATH, two))
        self.copy("()", "SELECT name, TRK_SEGMENTS(REC_OBJECT()) AS n FROM t INTO u;", "COPY u geojson() INTO 'out';")
        self.assertEqual(self.written(), [feature(shape("MultiLineString", [[[0, 0], [1, 2]]]), name="path"), two])
        self.assertEqual([each["properties"]["n"] for each in self.written("out/u/part-00000.geojson")], [1, 2])

    def test_a_mix_needs_a_choice_and_what_is_skipped_is_counted(self):
        both = {"type": "GeometryCollection", "geometries": [PATH["geometry"], shape("Polygon", [FAR])]}
        self.save(collection(WELL, FIELD, NOWHERE, feature(both, name="both")))
        self.assertIn("has points, polygons and lines", self.copy(status=1).stderr)
        warnings = self.copy("() POLYGON (name)").stderr
        self.assertIn("skipped 1 feature(s) whose geometry is null", warnings)
        self.assertIn("skipped 2 shape(s) that cannot be a Polygon", warnings)
        self.assertEqual(
            self.written(), [feature(FIELD["geometry"], name="field"), feature(shape("Polygon", [FAR]), name="both")]
        )
        self.copy("(@geometry='POINT') VALUE (depth)")
        self.assertEqual(self.written(), [feature(shape("Point", [2.35, 48.85]), depth=7)])
        self.assertNotIn("skipped", self.copy("(@geometry='COLUMN')").stderr)
        self.assertEqual([each["geometry"] for each in self.written()[1:]], [FIELD["geometry"], None, both])
        self.assertIn("but the list is for a Point", self.copy("(@geometry='TRACK') POINT (name)", status=1).stderr)

    def test_several_tasks_warn_once_of_what_they_skip_and_give_no_count(self):
        for name in "abc":
            self.save(collection(FIELD, NOWHERE), f"{name}.geojson")
        self.write_script("CREATE t geojson() FROM '*.geojson';", "COPY t geojson() INTO 'out';")
        warnings = self.galley("run", "job.tdl", "--workers", "3").stderr
        self.assertEqual(warnings.count("skipped"), 1)
        self.assertIn("skipped some feature(s) whose geometry is null", warnings)
        self.assertEqual(len(self.written()), 3)


class WritingTest(GeoJsonTest):
    def test_every_part_is_a_collection_even_if_it_is_empty(self):
        self.save(collection(FIELD))
        self.run_script("CREATE t geojson() FROM 'in.geojson' PARTITION 3;", "COPY t geojson() INTO 'out';")
        parts = [self.written(f"out/t/part-0000{part}.geojson") for part in range(3)]
        self.assertEqual(sorted(parts, key=len), [[], [], [FIELD]])

    def test_compressed_pieces_make_one_document(self):
        features = [feature(shape("Point", [n % 90, 1]), n=n) for n in range(9000)]
        self.save(collection(*features))
        self.sql("COPY (SELECT * FROM 'in.geojson') TO 'out.geojson.gz'")
        self.assertTrue(
            json.loads(gzip.decompress((self.folder / "out.geojson.gz").read_bytes())) == collection(*features)
        )

    def test_the_extension_geojsonl_gives_a_feature_on_each_line(self):
        self.save(collection(PATH, NOWHERE))
        self.sql("COPY (SELECT * FROM 'in.geojson') TO 'out.geojsonl'")
        lines = (self.folder / "out.geojsonl").read_text().splitlines()
        self.assertEqual([json.loads(line) for line in lines], [PATH, NOWHERE])

    def test_the_values_of_tdl_keep_their_types(self):
        properties = {"n": 1, "x": 2.5, "ok": True, "tags": [1, "a"], "more": {"k": None}, "words": '"\n'}
        self.save(feature(shape("Point", [1, 2]), **properties))
        self.run_script(
            "CREATE t hadoopText() FROM 'in.geojson';",
            "ALTER t geoJsonToPoint POINT (n, x, ok, tags, more, words, n);",
            "COPY t geojson() INTO 'out';",
        )
        self.assertEqual(self.written(), [feature(shape("Point", [1, 2]), **properties)])

    def test_geometries_take_the_form_of_the_standard(self):
        across = [[179, 0], [-179, 0], [-179, 1], [179, 0]]
        pairs = [
            (shape("Polygon", [SQUARE[::-1], HOLE[::-1]]), shape("Polygon", [SQUARE, HOLE])),
            (shape("Polygon", [across]), shape("Polygon", [across])),
            (shape("Polygon", [[]]), shape("Polygon", [])),
            (shape("MultiLineString", [[], [[1, 2]]]), shape("MultiLineString", [[[1, 2], [1, 2]]])),
        ]
        self.save(collection(*(feature(given) for given, _ in pairs)))
        self.sql("COPY (SELECT * FROM 'in.geojson') TO 'out.geojson'")
        self.assertEqual(self.written("out.geojson"), [feature(wanted) for _, wanted in pairs])

    def test_a_coordinate_that_is_no_degree_is_refused(self):
        for line in ("NaN,NaN", "1,Infinity", "91,0"):
            self.write("in.csv", f"1,2\n{line}\n")
            done = self.run_script(
                "CREATE t textColumnar(@delimiter=',') VALUE (lat, lon) FROM 'in.csv';",
                "ALTER t columnarToPoint(@lat_column=lat, @lon_column=lon);",
                "COPY t geojson() INTO 'out';",
                status=1,
            )
            self.assertIn("GeoJSON cannot hold the longitude", done.stderr)

    def test_a_result_without_a_geometry_is_refused(self):
        self.assertIn("no column is a GEOMETRY", self.refusal("COPY (SELECT 1 AS a) TO 'out.geojson'"))


class GisToolsTest(GeoJsonTest):
    def gis(self, program):
        done = subprocess.run(
            [os.environ["GALLEY_GIS_PYTHON"], "-c", program],
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_what_they_write_comes_back_to_them_unchanged(self):
        self.save(
            collection(WELL, FIELD, PATH, NOWHERE, feature(shape("MultiPolygon", [[SQUARE], [FAR]]), name="isles"))
        )
        self.gis("""
import geopandas
frame = geopandas.read_file("in.geojson")
frame.to_file("gdal.geojson")
frame.to_file("lines.geojsonl", driver="GeoJSONSeq", RS="YES")
open("pandas.geojson", "w").write(frame.to_json(indent=2, show_bbox=True))
""")
        for number, name in enumerate(["gdal.geojson", "lines.geojsonl", "pandas.geojson"]):
            self.sql(f"COPY (SELECT name, depth, crop, geometry FROM '{name}') TO 'out{number}.{name.split('.')[1]}'")
        self.sql("COPY (SELECT * FROM 'in.geojson' WHERE false) TO 'empty.geojson'")
        self.gis("""
import geopandas
from geopandas.testing import assert_geodataframe_equal
frame = geopandas.read_file("in.geojson")
frame = frame.set_geometry(frame.force_2d()).set_crs(4326, allow_override=True)
for name in ["out0.geojson", "out1.geojsonl", "out2.geojson"]:
    assert_geodataframe_equal(geopandas.read_file(name), frame, check_dtype=False, check_like=True)
assert len(geopandas.read_file("empty.geojson")) == 0
""")
