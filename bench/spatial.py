"""Shows how the spatial joins grow with the number of places, over the signals of etl.py.

    spatial.py --data DIR --tdl 'build/galley -l'

More places are smaller ones over the same area, so about as many signals match. The join's time is that of the whole
job less that of the same job without signals, which reads the places and indexes them, and is shown too.
"""

from __future__ import annotations

import argparse
import math
import shlex
import statistics
import tempfile
from pathlib import Path

import etl

COUNTS = (10_000, 100_000)

NEAR = """
CREATE signals textColumnar(@delimiter=',') VALUE (userid, accuracy, lat, lon, ts, kind, speed)
    FROM 'file:{$DATA}/signals/*.csv' PARTITION 16;
ALTER signals columnarToPoint(@lat_column=lat, @lon_column=lon) POINT (userid, ts);
CREATE places textColumnar(@delimiter=',') VALUE (name, lat, lon, radius) FROM 'file:{$DATA}/places.csv';
ALTER places columnarToPoint(@lat_column=lat, @lon_column=lon, @radius_column=radius) POINT (name);
CALL OPERATION INPUT points FROM signals, pois FROM places OUTPUT target INTO result;
ALTER result pointToColumnar VALUE (userid, ts, name);
COPY result hadoopText(@delimiter=',') INTO $OUT;
"""

JOBS = {
    "areaCovers": (etl.HERE / "jobs" / "geofence.tdl").read_text(),
    "proximity": NEAR.replace("OPERATION", "proximity"),
    "nearest": NEAR.replace("OPERATION", "nearest"),
}


def write_places(folder: Path, count: int) -> None:
    side = math.ceil(math.sqrt(count))
    with (folder / "fences.geojsonl").open("w") as fences, (folder / "places.csv").open("w") as places:
        for i in range(count):
            lat, lon = etl.cell_centre(i, side)
            fences.write(etl.fence(i, side) + "\n")
            places.write(f"p{i},{lat:.6f},{lon:.6f},{16_000 / side:.1f}\n")


def seconds_of(command: str, script: str, data: Path, signals: Path, runs: int) -> float:
    (data / "signals").unlink(missing_ok=True)
    (data / "signals").symlink_to(signals)
    (data / "job.tdl").write_text(script)
    (data / "vars.properties").write_text(f"DATA={data}\nOUT={data / 'out'}\n")
    line = [*shlex.split(command), "-s", str(data / "job.tdl"), "-v", str(data / "vars.properties")]
    return statistics.median(etl.measure(line, data / "out", False)[0] for _ in range(runs))


def main() -> None:
    options, inputs = etl.options_and_inputs(argparse.ArgumentParser(description=__doc__))
    times: dict[str, list[tuple[float, float]]] = {job: [] for job in JOBS}
    with tempfile.TemporaryDirectory(dir=inputs) as name:
        scratch = Path(name)
        (scratch / "none").mkdir()
        (scratch / "none" / "0.csv").touch()
        for count in COUNTS:
            write_places(scratch, count)
            for job, script in JOBS.items():
                whole = seconds_of(options.tdl, script, scratch, inputs / "signals", options.runs)
                places = seconds_of(options.tdl, script, scratch, scratch / "none", options.runs)
                times[job].append((whole, whole - places))
                print(f"{job:12}{count:8} places{whole:8.2f} s, of which the places{places:6.2f} s", flush=True)
    for job, (few, many) in times.items():
        print(f"{job}, {COUNTS[1]} / {COUNTS[0]} places: job {many[0] / few[0]:.2f}, join {many[1] / few[1]:.2f}")


if __name__ == "__main__":
    main()
