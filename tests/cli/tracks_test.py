"""Tracks from more signals than a case can hold, and GPX that must be refused."""

import itertools
import random

from command import CommandTest

TO_TRACK = (
    "ALTER t columnarToTrack(@userid_column=who, @lat_column=lat, @lon_column=lon, @ts_column=ts, @trackid_column=leg);"
)
READ_GPX = ("CREATE t hadoopText() FROM 'in.gpx';", "ALTER t gpxToTrack;", "$n = SELECT _userid FROM t;")


def gpx(body):
    return f'<gpx version="1.1" creator="c">{body}</gpx>'


class TracksTest(CommandTest):
    def test_many_signals_give_the_same_tracks_however_they_are_run(self):
        chance = random.Random(5)
        users = [f"user{n}" for n in range(3000)] + ["busy"] * 1500
        signals = [
            (chance.choice(users), chance.choice("aaab"), chance.randrange(5000), f"row {n:020}") for n in range(90_000)
        ]
        self.write("t.csv", "".join(f"{who},{leg},1,2,{ts},{note}\n" for who, leg, ts, note in signals))
        self.write_script(
            "CREATE t textColumnar(@delimiter=',') VALUE (who, leg, lat, lon, ts, note) FROM 't.csv';",
            TO_TRACK,
            "CALL trackStats(@pinning_mode=SEGMENT_STARTS) INPUT tracks FROM t OUTPUT s;",
            "ALTER s trackToPoint;",
            "ALTER s pointToColumnar VALUE (_userid, _ts, note, _points, _duration);",
            "COPY s hadoopText(@delimiter=',') INTO 'out';",
        )
        wanted = {}
        by_time = sorted(signals, key=lambda signal: (signal[0], signal[2]))
        for (who, _), group in itertools.groupby(by_time, key=lambda signal: signal[:2]):
            run = list(group)
            wanted.setdefault(who, []).extend(
                f"{who},{ts}.0,{note},{n},{ts - run[0][2]}" for n, (_, _, ts, note) in enumerate(run, 1)
            )

        outputs = []
        for flags in ("--threads 1", "--threads 4", "--threads 3 --spill always", "--workers 3"):
            self.galley("run", "job.tdl", *flags.split())
            lines = self.contents("out")["s/part-00000"].splitlines()
            tracks = [(who, list(run)) for who, run in itertools.groupby(lines, lambda line: line.split(",")[0])]
            self.assertTrue(sorted(tracks) == sorted(wanted.items()), flags)
            starts = [float(points[0].split(",")[1]) for _, points in tracks]
            self.assertTrue(starts == sorted(starts), flags)
            outputs.append(lines)
        # A cluster may give tracks that start at the same time in another order.
        self.assertTrue(outputs[0] == outputs[1] == outputs[2])

    def test_what_is_no_gpx_is_refused_with_its_line(self):
        laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(20))
        for line, cause in (
            ("", "there is no element"),
            (gpx("<trk>"), "tags mismatch"),
            (gpx("") * 2, "more than one root"),
            (gpx("") + "x", "outside the root"),
            (gpx("") + "<", "not well-formed"),
            (' <?xml version="1.0"?>' + gpx(""), "something comes before"),
            ("<?xml?>" + gpx(""), "<?xml version"),
            (gpx("") + "<!DOCTYPE gpx>", "DOCTYPE is out of place"),
            (gpx("<desc>a & b</desc>"), "'& b' is neither"),
            (gpx("<desc>&nbsp;</desc>"), "'&nbsp;' is neither"),
            (gpx("<desc>&#0;</desc>"), "'&#0;' is neither"),
            (gpx("<desc>&#xD800;</desc>"), "'&#xD800;' is neither"),
            (gpx("<desc>\0</desc>"), "U+0000"),
            (gpx("<desc>]]></desc>"), "]]> is not escaped"),
            (gpx("<!-- a -- b -->"), "a comment holds"),
            (gpx('<wpt lat="<"/>'), "< is not escaped"),
            (gpx('<wpt lat="1" lon="1" lat="2"/>'), "'lat' twice"),
            (gpx('<wpt lat="1"lon="1"/>'), "not well-formed"),
            (f'<!DOCTYPE gpx [<!ENTITY e0 "ha">{laughs}]>' + gpx("&e20;"), "are not expanded"),
            ("<kml/>", "the root element is 'kml'"),
            ('<gpx version="1.1"/>', "no attribute creator"),
            ('<gpx creator="c"/>', "no attribute version"),
            ('<gpx version="2.0" creator="c"/>', "only 1.0 and 1.1"),
        ):
            with self.subTest(line):
                self.write("in.gpx", f"{gpx('')}\n{line}\n")
                message = self.run_script(*READ_GPX, status=1).stderr
                self.assertIn("in.gpx:2", message)
                self.assertIn(cause, message)

    def test_deep_elements_are_skipped(self):
        self.write("in.gpx", gpx("<a>" * 300_000 + "</a>" * 300_000 + "<trk><name>u</name><trkseg/></trk>"))
        self.assertEqual(self.run_script(*READ_GPX, "RAISE INFO $n;").stdout, "[u]\n")
