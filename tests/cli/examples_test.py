"""The examples work as their comments say."""

import csv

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
