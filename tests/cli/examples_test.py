"""The examples work as their comments say."""

import csv
import json
import math
import re
from collections import defaultdict
from datetime import UTC, datetime
from itertools import pairwise

from command import PROJECT, CommandTest


def read_example_data(name):
    with open(PROJECT / "examples/data" / name, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def expected_visits(worst_accuracy):
    """Device, city, latitude and longitude, worked out without the program."""
    cities = {row["device"]: row["city"] for row in read_example_data("devices.csv")}
    signals = set()
    for row in read_example_data("signals.csv"):
        try:
            ts, lat, lon, accuracy = (float(row[name]) for name in ("ts", "lat", "lon", "accuracy"))
        except ValueError:
            continue
        if ts > 0 and abs(lat) <= 90 and abs(lon) <= 180 and accuracy <= worst_accuracy:
            signals.add((row["device"].lower(), row["ts"], row["lat"], row["lon"]))
    return [[device, cities[device], lat, lon] for device, _, lat, lon in signals if device in cities]


def times_by_device():
    times = defaultdict(list)
    for row in read_example_data("signals.csv"):
        times[row["device"].lower()].append(int(row["ts"]))
    return times


def great_circle(a, b):
    """The metres between two places, by the haversine formula."""
    lat1, lon1, lat2, lon2 = map(math.radians, (*a, *b))
    haversine = math.sin((lat2 - lat1) / 2) ** 2 + math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
    return 2 * 6_371_000 * math.asin(math.sqrt(haversine))


class IngestTest(CommandTest):
    def ingest(self, *flags):
        """What the example prints, and the rows of its Parquet file."""
        done = self.galley("run", "examples/ingest.tdl", "-D", f"out={self.folder}/out", *flags, cwd=PROJECT)
        self.assertEqual(done.stderr, "")
        self.assertEqual(list(self.contents("out")), ["visits/part-00000.zst.parquet"])
        self.run_script(
            "CREATE t parquetColumnar() VALUE (device, city, lat, lon, local_time, cell) FROM 'out/visits';",
            "COPY t hadoopText() INTO 'text';",
        )
        return done.stdout, [line.split("\t") for line in self.contents("text")["t/part-00000"].splitlines()]

    def test_visits(self):
        printed, rows = self.ingest()
        self.assertCountEqual([row[:4] for row in rows], expected_visits(100))
        self.assertEqual(
            printed.splitlines(),
            ["Read 120 signals, and kept 96 in 46 H3 cells.", f"Wrote them as Parquet to {self.folder}/out/visits"],
        )
        self.assertEqual(len({row[5] for row in rows}), 46)
        # These are 89 minutes apart, and Berlin's clocks went forward between them.
        times = {row[2]: row[4] for row in rows}
        self.assertEqual((times["52.51931"], times["52.51673"]), ("2024-03-31 01:21", "2024-03-31 03:50"))

    def test_second_run_with_a_stricter_accuracy_replaces_the_first(self):
        self.ingest()
        _, rows = self.ingest("-D", "worst_accuracy=20")
        self.assertCountEqual([row[:4] for row in rows], expected_visits(20))


class TransformExampleTest(CommandTest):
    def results(self, name, *flags):
        """Runs an example in each tier, and gives the lines that it printed and the rows that it wrote."""
        for tier in ("off", "always"):
            out = f"out={self.folder}/{tier}"
            done = self.galley("run", f"examples/{name}.tdl", "--jit", tier, "-D", out, *flags, cwd=PROJECT)
            self.assertEqual(done.stderr, "")
            yield done.stdout.splitlines(), list(csv.reader("".join(self.contents(tier).values()).splitlines()))

    def test_mapper(self):
        offices = {"Strand": (51.508, -0.128), "Mitte": (52.52, 13.405), "Upper Hill": (-1.295, 36.82)}
        for radius, flags in ((500, ()), (250, ("-D", "radius=250"))):
            expected = [
                (row["device"], row["ts"], office, metres)
                for row in read_example_data("signals.csv")
                if row["lat"] and abs(float(row["lat"])) <= 90
                for office, place in offices.items()
                if (metres := great_circle((float(row["lat"]), float(row["lon"])), place)) <= radius
            ]
            self.assertTrue(expected)
            for _, rows in self.results("mapper", *flags):
                self.assertEqual([tuple(row[:3]) for row in rows], [row[:3] for row in expected])
                for row, (*_, metres) in zip(rows, expected, strict=True):
                    # Half a metre for rounding, and a little for the example's flat earth.
                    self.assertAlmostEqual(int(row[3]), metres, delta=0.52)

    def test_reducer(self):
        expected = [[device, str(len(ts)), str(min(ts)), str(max(ts))] for device, ts in times_by_device().items()]
        for _, rows in self.results("reducer"):
            self.assertCountEqual(rows, expected)

    def test_generator(self):
        for device, day, flags in (
            ("f2a74d", "2024-03-31", ()),
            ("52e6b4", "2024-03-31", ("-D", "device=52e6b4")),
            ("52e6b4", "2024-04-01", ("-D", "device=52e6b4", "-D", "day=2024-04-01")),
        ):
            heard = {f"{datetime.fromtimestamp(ts, UTC):%Y-%m-%d %H}" for ts in times_by_device()[device]}
            silent = {f"{day} {hour:02}" for hour in range(24)} - heard
            for printed, _ in self.results("generator", *flags):
                self.assertCountEqual(printed, [f"{device} was silent in the hour from {h}:00 UTC" for h in silent])

    def test_each_excerpt_in_the_manual_is_from_the_example_linked_before_it(self):
        manual = (PROJECT / "docs/transforms.md").read_text(encoding="utf-8")
        excerpts = list(re.finditer(r"^```(sql|plan)\n(.*?)^```$", manual, re.MULTILINE | re.DOTALL))
        self.assertTrue(excerpts)
        for excerpt in excerpts:
            example = re.findall(r"\(\.\./(examples/\w+\.tdl)\)", manual[: excerpt.start()])[-1]
            if excerpt[1] == "sql":
                self.assertIn(excerpt[2], (PROJECT / example).read_text(encoding="utf-8"))
            else:
                self.assertIn(excerpt[2], self.galley("explain", example, cwd=PROJECT).stdout)


def is_inside(place, rings):
    """By counting the edges that a ray to the east crosses."""
    x, y = place
    edges = [edge for ring in rings for edge in pairwise(ring)]
    return sum((ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay) for (ax, ay), (bx, by) in edges) % 2


class SpatialExampleTest(CommandTest):
    def features(self, name, *flags):
        done = self.galley("run", f"examples/{name}.tdl", "-D", f"out={self.folder}/out", *flags, cwd=PROJECT)
        self.assertEqual(done.stderr, "")
        return [feature for text in self.contents(f"out/{name}").values() for feature in json.loads(text)["features"]]

    def test_circles(self):
        places = read_example_data("places.csv")
        for radius, flags in ((None, ()), (500, ("-D", "radius=500", "--jit", "always"))):
            for place, feature in zip(places, self.features("circles", *flags), strict=True):
                metres = radius or float(place["metres"])
                self.assertEqual(feature["properties"], {"name": place["name"], "metres": metres})
                [ring] = feature["geometry"]["coordinates"]
                self.assertEqual((len(ring), ring[0]), (13, ring[12]))
                centre = (float(place["lat"]), float(place["lon"]))
                # A sphere is within 0.6% of the ellipsoid.
                for corner, following in pairwise(ring):
                    self.assertAlmostEqual(great_circle(centre, corner[::-1]) / metres, 1, delta=0.006)
                    self.assertAlmostEqual(great_circle(following[::-1], corner[::-1]) / metres, 0.5176, delta=0.004)

    def test_visitors(self):
        areas = json.loads((PROJECT / "examples/data/areas.geojson").read_text(encoding="utf-8"))["features"]
        signals = [row for row in read_example_data("signals.csv") if row["lat"]]
        for area in areas:
            rings = area["geometry"]["coordinates"]
            inside = [row for row in signals if is_inside((float(row["lon"]), float(row["lat"])), rings)]
            area["properties"]["devices"] = len({row["device"].lower() for row in inside})
        self.assertCountEqual(self.features("visitors"), areas)
        self.assertLessEqual({0, 2}, {area["properties"]["devices"] for area in areas})
