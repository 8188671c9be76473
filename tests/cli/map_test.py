"""--map, and its page in a real browser."""

import csv
import io
import json
import unittest

from browser import CHROMIUM, HEIGHT, WIDTH, Browser
from command import CSV, CommandTest

CENTRE = (WIDTH // 2, HEIGHT // 2)
# A map shows all of its shapes in the middle four fifths.
WEST, EAST = (WIDTH // 10, HEIGHT // 2), (WIDTH * 9 // 10, HEIGHT // 2)
POINTS = (
    f"CREATE places {CSV} FROM 'places.csv';",
    "ALTER places columnarToPoint(@lat_column=lat, @lon_column=lon) POINT (name);",
)


class MapTest(CommandTest):
    def write_places(self, *rows):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([("name", "lat", "lon"), *rows])
        self.write("places.csv", text.getvalue())

    def draw(self, *statements, data_sets=("places",), status=0):
        self.write_script(*POINTS, *statements)
        flags = [word for name in data_sets for word in ("--map", f"{name}=maps/map.html")]
        return self.galley("run", "job.tdl", *flags, status=status)


class FlagTest(MapTest):
    def test_unknown_data_set(self):
        self.write_places(("a", 0, 0))
        self.assertIn("did you mean places?", self.draw(data_sets=["place"], status=1).stderr)

    def test_data_set_without_geometries(self):
        self.write_places(("a", 0, 0))
        self.assertIn("but places is Columnar", self.draw("ALTER places pointToColumnar;", status=1).stderr)

    def test_only_a_page_can_be_replaced(self):
        self.assertIn("a file of HTML", self.galley("run", "job.tdl", "--map", "places=places.csv", status=1).stderr)

    def test_failed_run_leaves_the_old_page(self):
        self.write_places(("a", "north", 0))
        self.write("maps/map.html", "old")
        self.assertIn("places.csv:2", self.draw(status=1).stderr)
        self.assertEqual(self.contents("maps"), {"map.html": "old"})


@unittest.skipUnless(CHROMIUM, "there is no chromium on PATH")
class PageTest(MapTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(Browser())

    def show(self, *statements, **options):
        self.draw(*statements, **options)
        self.browser.open(self.folder / "maps/map.html")
        self.browser.value("null")

    def tearDown(self):
        requests = [event["request"]["url"] for event in self.browser.seen("Network.requestWillBeSent")]
        self.assertEqual(requests, [(self.folder / "maps/map.html").as_uri()])
        errors = [event for event in self.browser.seen("Log.entryAdded") if event["entry"]["level"] == "error"]
        self.assertEqual(errors + self.browser.seen("Runtime.exceptionThrown"), [])

    def text(self, selector):
        return self.browser.value(f"[...document.querySelectorAll('{selector}')].map(each => each.textContent)")

    def values_at(self, place):
        self.browser.click(place)
        return self.text("#details td")

    def is_painted(self, place):
        """Whether the place has a layer's colour, and not the grey of the grid."""
        pixel = f"document.querySelector('canvas').getContext('2d').getImageData({place[0]}, {place[1]}, 1, 1).data"
        red, _, blue, _ = self.browser.value(f"[...{pixel}]")
        return abs(red - blue) > 50

    def test_click_pan_and_zoom(self):
        self.write_places(("west", 10, 20), ("middle", 10, 21), ("east", 10, 22))
        self.show()
        self.assertEqual(self.text("#legend small"), ["3 records"])
        self.assertTrue(self.is_painted(WEST))
        self.assertEqual([self.values_at(place) for place in (WEST, EAST, (300, 300))], [["west"], ["east"], []])

        self.browser.drag(CENTRE, (CENTRE[0] + 50, CENTRE[1] - 100))
        self.assertFalse(self.is_painted(WEST))
        self.assertEqual(self.values_at((WEST[0] + 50, WEST[1] - 100)), ["west"])

        self.browser.value("document.getElementById('fit').click()")
        self.browser.mouse("mouseWheel", WEST, deltaX=0, deltaY=-200)
        self.assertEqual([self.values_at(place) for place in (WEST, EAST)], [["west"], ["middle"]])

    def test_text_stays_text(self):
        name = "</script><img src=x onerror=\"document.title='run'\"><!--<script>&amp;\\ \u2028 LAYERS é"
        self.write_places((name, 1, 2))
        self.show('SELECT name AS "<b>name" FROM places INTO "<i>places";', data_sets=["<i>places"])
        self.assertEqual(self.values_at(CENTRE), [name])
        self.assertEqual(self.text("#details th, #details h2, title"), ["<i>places", "<i>places", "<b>name"])
        self.assertEqual(self.text("img, i, #details b"), [])

    def test_layers_holes_and_hiding(self):
        outline, hole = ([[-r, -r], [r, -r], [r, r], [-r, r], [-r, -r]] for r in (4, 1))
        geometry = {"type": "Polygon", "coordinates": [outline, hole]}
        self.write("area.json", json.dumps({"type": "Feature", "geometry": geometry, "properties": {"area": None}}))
        self.write_places(("well", 0, 0))
        self.show(
            "CREATE areas hadoopText() FROM 'area.json';",
            "ALTER areas geoJsonToPolygon;",
            data_sets=["areas", "places"],
        )
        in_hole, in_area = (CENTRE[0] + 40, CENTRE[1]), (CENTRE[0] + 200, CENTRE[1])
        self.assertEqual([self.values_at(place) for place in (CENTRE, in_hole, in_area)], [["well"], [], ["NULL"]])
        self.browser.value("document.querySelector('#legend input').click()")
        self.assertEqual(self.values_at(in_area), [])

    def test_track_across_the_antimeridian(self):
        self.write_places(("ferry", -17, 179), ("ferry", -17, -179))
        self.show(
            f"CREATE trips {CSV} FROM 'places.csv';",
            "ALTER trips columnarToTrack(@userid_column=name, @lat_column=lat, @lon_column=lon, @ts_column=lat);",
            data_sets=["trips", "places"],
        )
        self.assertEqual(self.values_at(CENTRE), ["ferry"])
        self.assertRegex(self.text("#place")[0], r"latitude -17\.0+, longitude -?180\.0+")

    def test_geometries_from_sql(self):
        self.write_places(("well", 3, 4))
        self.show("CREATE found AS SELECT upper(name) AS name, geometry FROM places;", data_sets=["found"])
        self.assertEqual(self.values_at(CENTRE), ["WELL"])

    def test_large_data_set_is_sampled(self):
        self.write_places(*((i, i % 80, i % 170) for i in range(10_001)))
        self.show()
        self.assertEqual(self.text("#legend small"), ["a sample of 10,000 records"])

    def test_empty_data_set_and_one_without_a_place(self):
        self.write_places(("lost", "NaN", 0))
        self.show("SELECT * FROM places INTO none WHERE FALSE;", data_sets=["none", "places"])
        self.assertEqual(self.text("#legend small"), ["0 records", "1 record"])
