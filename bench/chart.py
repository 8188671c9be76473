"""Draws the README's chart from the times that `etl.py --save` wrote.

    chart.py TIMES.json CHART.svg
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from xml.sax.saxutils import escape

ENGINES = {"galley": ("Galley", "#1565c0"), "duckdb": ("DuckDB", "#e0a800"), "polars": ("Polars", "#8d99a6")}
WIDTH, LEFT, RIGHT, TOP = 720, 90, 60, 44
BAR, GAP = 13, 12


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{BAR - 2}" fill="{colour}"/>'


def chart(times: dict[str, dict[str, float]]) -> str:
    jobs = {job: row for job, row in times.items() if row.keys() >= ENGINES.keys()}
    scale = (WIDTH - LEFT - RIGHT) / max(row[engine] for row in jobs.values() for engine in ENGINES)
    parts = [text(WIDTH - 12, 25, "seconds for each job; shorter is better", "end")]
    for at, (name, colour) in enumerate(ENGINES.values()):
        parts += [box(LEFT + 90 * at, 15, BAR - 2, colour), text(LEFT + 90 * at + 16, 25, name)]
    y = TOP
    for job, row in jobs.items():
        parts.append(text(LEFT - 10, y + 2 * BAR - 3, job, "end"))
        for engine, (_, colour) in ENGINES.items():
            length = row[engine] * scale
            parts += [box(LEFT, y, length, colour), text(LEFT + length + 5, y + BAR - 3, f"{row[engine]:.2f}")]
            y += BAR
        y += GAP
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" style="font: 12px sans-serif">',
        '<rect width="100%" height="100%" fill="white"/>',
        *parts,
        "</svg>\n",
    ])


if __name__ == "__main__":
    source, target = map(Path, sys.argv[1:])
    target.write_text(chart(json.loads(source.read_text())))
