"""The statistical operations on seeded rows that fill many morsels, beside plain Python, however the plan is run."""

import bisect
import math
import operator
import random
import statistics
from collections import Counter, defaultdict
from functools import reduce

from command import CommandTest

MODES = (["--threads", "1"], ["--threads", "4", "--batch-rows", "500"], ["--spill", "always"], ["--workers", "3"])
READ = "CREATE t textColumnar(@delimiter=',') VALUE (k, u, c, x) FROM 'in.csv'; ALTER t KEY k;"
AUDIENCE = "(@signals_userid_attr=u, @target_userid_attr=u, @target_grouping_attr=k) INPUT signals t, target s"


def grouped(pairs):
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def field(text):
    try:
        return float(text)
    except ValueError:
        return text


class StatisticsTest(CommandTest):
    def setUp(self):
        super().setUp()
        draw = random.Random(5)
        self.rows = [
            (f"key{draw.randrange(40)}", f"user{draw.randrange(900)}", f"c{draw.randrange(9)}", draw.uniform(0.5, 1.6))
            for _ in range(20_000)
        ]
        self.write("in.csv", "".join(f"{k},{u},{c},{x!r}\n" for k, u, c, x in self.rows))

    def check(self, script, columns, expected, ordered=False, tolerance=0.0):
        """The script leaves its result in r. All modes but a cluster must write the same bytes."""
        self.write_script(READ, script, f"ALTER r columnarToText VALUE ({columns});", "COPY r hadoopText INTO 'out';")
        texts = []
        for mode in MODES:
            self.galley("run", "job.tdl", *mode)
            texts.append("".join(text for _, text in sorted(self.contents("out").items())))
            found = [tuple(map(field, line.split("\t"))) for line in texts[-1].splitlines()]
            pairs = zip(found, expected, strict=True) if ordered else zip(sorted(found), sorted(expected), strict=True)
            for got, want in pairs:
                if got != want:
                    self.assertEqual(got[:-1], want[:-1], mode)
                    self.assertAlmostEqual(got[-1], want[-1], delta=tolerance, msg=mode)
        self.assertEqual(len(set(texts[:-1])), 1)

    def test_keyed_math_is_exactly_a_fold_from_the_left(self):
        def fold(step, start):
            return lambda xs: reduce(step, xs, start)

        functions = {
            "SUM": (0.25, fold(operator.add, 0.25)),
            "SUBTRACT": (0.25, fold(operator.sub, 0.25)),
            "MUL": (3, fold(operator.mul, 3)),
            "DIV": (3, fold(operator.truediv, 3)),
            "AVERAGE": (1, lambda xs: reduce(operator.add, xs, 1) / len(xs)),
            "MIN": (0.501, lambda xs: max(min(xs), 0.501)),
            "MAX": (1.599, lambda xs: min(max(xs), 1.599)),
            "EQUALITY": (1.05, lambda xs: float(max(map(abs, map(operator.sub, xs, xs[1:]))) < 1.05)),
            "MEDIAN": (0, statistics.median),
        }
        groups = grouped((k, x) for k, _, _, x in self.rows)
        for chosen in (list(functions), ["MIN", "MAX", "MEDIAN"]):
            names = ", ".join(f"r{name}" for name in chosen)
            arguments = "".join(
                f", @source_attr_r{name}=x, @calc_function_r{name}={name}, @calc_const_r{name}={functions[name][0]}"
                for name in chosen
            )
            expected = [(k, *(functions[name][1](xs) for name in chosen)) for k, xs in groups.items()]
            self.check(
                f"CALL keyedMath(@calc_results='{names}'{arguments}) INPUT t OUTPUT r;", f"_key, {names}", expected
            )

    def test_count_uniques(self):
        groups = grouped((k, rest) for k, *rest in self.rows)
        expected = [(k, *(len(set(column)) for column in zip(*rows, strict=True))) for k, rows in groups.items()]
        self.check("CALL countUniques(@count_attrs=[u, c, x]) INPUT t OUTPUT r;", "_key, u, c, x", expected)

    def test_frequency(self):
        sizes = Counter(u for _, u, _, _ in self.rows)
        shares = grouped((c, n / sizes[u]) for (u, c), n in Counter(row[1:3] for row in self.rows).items())
        expected = [(c, statistics.median(values)) for c, values in shares.items()]
        self.check(
            "CALL frequency(@frequency_attr=c, @reference_attr=u) INPUT t OUTPUT r;", "_key, _frequency", expected
        )

    def test_reach_and_dwell_time(self):
        signals = Counter(u for _, u, _, _ in self.rows)
        visits = Counter((k, u) for k, u, _, x in self.rows if x > 1)
        shares = grouped((k, n / signals[u]) for (k, u), n in visits.items())
        target = "SELECT * FROM t INTO s WHERE x > 1;"
        expected = [(k, len(values) / len(signals)) for k, values in shares.items()]
        self.check(f"{target} CALL reach{AUDIENCE} OUTPUT r;", "_key, _reach", expected)
        expected = [(k, statistics.mean(values)) for k, values in shares.items()]
        self.check(f"{target} CALL dwellTime{AUDIENCE} OUTPUT r;", "_key, _dwelltime", expected, tolerance=1e-12)

    def test_parametric_score(self):
        multipliers = {c: math.trunc(x * 8) for _, _, c, x in self.rows}
        scores = grouped(((k, u), multipliers[c]) for k, u, c, _ in self.rows)
        boards = grouped((k, (sum(points), u)) for (k, u), points in scores.items())
        expected = []
        for k, board in boards.items():
            best = sorted(grouped(board).items(), reverse=True)[:3]
            expected.append((k, *(part for score, users in best for part in (score, min(users)))))
        self.check(
            """SELECT c, INT (x * 8) AS w FROM t INTO m;
            CALL parametricScore(@grouping_attr=k, @value_attr=u, @count_attr=c, @match_attr=c, @multiplier_attr=w,
              @top_scores=3) INPUT values t, multipliers m OUTPUT r;""",
            "_key, _score_1, _value_1, _score_2, _value_2, _score_3, _value_3",
            expected,
        )

    def test_series_math_keeps_the_order(self):
        xs = [x for *_, x in self.rows]
        mean, deviation = statistics.mean(xs), statistics.stdev(xs)
        expected = [(k, x, (x - mean) / deviation) for k, _, _, x in self.rows]
        script = "CALL seriesMath(@calc_attr=x, @calc_function=STDDEV) INPUT t OUTPUT r;"
        self.check(script, "_key, x, _result", expected, ordered=True, tolerance=1e-11)

    def test_percent_rank(self):
        def ranked(values):
            values = sorted(values)
            return [(value, bisect.bisect_left(values, value) / (len(values) - 1)) for value in values]

        script = """SELECT INT (x * 500) AS n FROM t INTO s; ALTER s PARTITION 7;
            CALL percentRankInc(@value_attr=n{}) INPUT s OUTPUT r;"""
        pairs = [(k, math.trunc(x * 500)) for k, _, _, x in self.rows]
        counts = Counter(n for _, n in pairs)
        expected = [(counts[n], n, rank) for n, rank in ranked(counts.elements())]
        self.check(script.format(""), "_key, _value, _rank", expected, ordered=True)
        expected = [(k, *row) for k, values in grouped(pairs).items() for row in ranked(values)]
        self.check(script.format(", @per_key=TRUE"), "_key, _value, _rank", expected)

    def test_a_result_that_nobody_reads_is_not_in_the_plan(self):
        self.write_script(
            READ,
            "CALL keyedMath(@calc_results=[a, b], @source_attr_a=x, @calc_function_a=MUL,",
            "  @source_attr_b=u, @calc_function_b=MEDIAN) INPUT t OUTPUT r;",
            "COPY r hadoopText VALUE (a) INTO 'out';",
        )
        plan = self.galley("explain", "job.tdl").stdout
        self.assertIn("product", plan)
        self.assertNotIn("quantile", plan)
