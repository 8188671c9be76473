"""Shows how jobs grow with rows, columns, files and statements, what small scripts cost, and that a generator streams.

    scale.py --data DIR --tdl 'build/galley -l'

The larger input is each file of the smaller one ten times over.
"""

from __future__ import annotations

import argparse
import os
import shlex
import statistics
import tempfile
from pathlib import Path

import etl
import growth

FACTOR = 10

GENERATOR = """
CREATE TRANSFORM numbers FROM ANY INTO Columnar VALUE (n) BEGIN
    LOOP $i IN RANGE[1, {thousands}] BEGIN
        LOOP $j IN RANGE[1, {each}] BEGIN YIELD $j, COLUMNAR_MAKE(['n'], ARR_MAKE($i * 1000 + $j)); END;
    END;
    RETURN;
END;
CREATE TRANSFORM doubled FROM Columnar INTO Columnar VALUE (n) BEGIN
    FETCH INTO @k, @r;
    IF $NOTFOUND THEN RETURN; END;
    YIELD $k, COLUMNAR_MAKE(['n'], ARR_MAKE(ATTR($r, 'n') * 2));
END;
ALTER dual TRANSFORM numbers() INTO t;
IF {doubles} THEN ALTER t TRANSFORM doubled(); END;
COPY t hadoopText() INTO '{out}';
"""


def run_filter(command: str, data: Path, scratch: Path, runs: int) -> tuple[float, int]:
    """The median seconds and the highest peak in MiB, start-up included."""
    out, variables = scratch / "out", scratch / "vars.properties"
    variables.write_text(f"DATA={data}\nOUT={out}\n")
    line = [*shlex.split(command), "-s", str(etl.HERE / "jobs" / "filter.tdl"), "-v", str(variables)]
    seconds, peaks = zip(*(etl.measure(line, out, False) for _ in range(runs)), strict=True)
    return statistics.median(seconds), max(peaks)


def run_generator(command: str, scratch: Path, thousands: int, each: int, doubles: bool) -> tuple[float, int]:
    script, out = scratch / "generator.tdl", scratch / "out"
    script.write_text(GENERATOR.format(thousands=thousands, each=each, doubles=str(doubles).upper(), out=out))
    return etl.measure([*shlex.split(command), "-s", str(script)], out, False)


def show_growth(command: str, scratch: Path, runs: int) -> None:
    for name, (make, least) in growth.JOBS.items():
        times = []
        for count in (least, least * FACTOR):
            with tempfile.TemporaryDirectory(dir=scratch) as own:
                folder = Path(own)
                (folder / "job.tdl").write_text(make(folder, count))
                line = [*shlex.split(command), "-s", str(folder / "job.tdl")]
                times.append(statistics.median(etl.measure(line, folder / "out", False)[0] for _ in range(runs)))
        print(f"{least:6} {name:24}{times[0]:6.2f} s, and {FACTOR} times as many{times[1]:6.2f} s", flush=True)


def enlarge(small: Path, large: Path) -> None:
    (large / "signals").mkdir(parents=True)
    for path in (small / "signals").iterdir():
        (large / "signals" / path.name).write_bytes(path.read_bytes() * FACTOR)


def main() -> None:
    options, small = etl.options_and_inputs(argparse.ArgumentParser(description=__doc__))
    print(f"empty script{etl.start_up(options.tdl, options.runs) * 1000:17.0f} ms")
    with tempfile.TemporaryDirectory(dir=small) as name:
        scratch = Path(name)
        least = statistics.median(run_generator(options.tdl, scratch, 1, 10, True)[0] for _ in range(options.runs))
        print(f"transform of 10 records{least * 1000:6.0f} ms")
        seconds, mib = run_generator(options.tdl, scratch, 100_000, 1000, False)
        print(f"generator of 100 million records{seconds:6.1f} s{mib:7} MiB", flush=True)
        show_growth(options.tdl, scratch, options.runs)
        etl.WORKER.submit(enlarge, small, scratch).result()
        os.sync()
        times = []
        for rows, data in ((options.rows, small), (options.rows * FACTOR, scratch)):
            seconds, mib = run_filter(options.tdl, data, scratch, options.runs)
            times.append(seconds)
            print(f"filter{rows:10} rows{seconds:8.2f} s{mib:7} MiB", flush=True)
    print(f"{FACTOR} times the rows take {times[1] / times[0]:.1f} times as long")


if __name__ == "__main__":
    main()
