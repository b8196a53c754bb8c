#!/usr/bin/env python3
"""Draws a run that `gradients.py --save` wrote: each gradient's time over its primal's, as SVG."""

import argparse
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import escape
from math import ceil, floor, log2
from pathlib import Path
from statistics import geometric_mean

from common.figures import Figures
from common.record import Record, load_record
from common.toolchain import ENZYME, OURS

WIDTH, LEFT, RIGHT, TOP, BOTTOM, ROW = 720, 130, 30, 64, 52, 20
GREY = "#666"


@dataclass(frozen=True)
class Series:
    label: str
    tool: str
    figure: str
    mark: str  # an SVG shape around the origin


SERIES = [
    Series("libad", OURS, "gradient_s", '<circle r="4.5" fill="#0072b2"/>'),
    Series("by hand", OURS, "hand_s", '<rect x="-1" y="-7" width="2" height="14" fill="#222"/>'),
    Series("Enzyme", ENZYME, "gradient_s", '<path d="M0 -5 L5 4 L-5 4 Z" fill="#e69f00"/>'),
]

Ratios = dict[Series, float]


def ratios(tools: Mapping[str, Figures]) -> Ratios:
    """All are over one primal time, so that the marks of a row compare as the times do."""
    return {
        series: tools[series.tool][series.figure] / tools[OURS]["primal_s"]
        for series in SERIES
        if series.figure in tools.get(series.tool, {})
    }


def rows_of(record: Record) -> dict[str, Ratios]:
    """A series has a mean only if it has every row, since the means would not compare otherwise."""
    rows = {
        case.removesuffix("@1"): ratios(tools)
        for case, tools in record.results.items()
        if OURS in tools
    }
    if not rows:
        raise ValueError("the run has no figures of libad's")
    complete = [series for series in SERIES if all(series in row for row in rows.values())]
    means = {series: geometric_mean(row[series] for row in rows.values()) for series in complete}
    return rows | {"geometric mean": means}


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
    place = f'x="{x:.1f}" y="{y + 4:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}">{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f} L{x2:.1f} {y2:.1f}" stroke="{colour}"/>'


def mark(series: Series, x: float, y: float) -> str:
    return f'<g transform="translate({x:.1f} {y:.1f})">{series.mark}</g>'


def legend(rows: Mapping[str, Ratios]) -> Iterator[str]:
    yield text(LEFT, 18, "Time of a gradient over that of its function; less is better")
    shown = [series for series in SERIES if any(series in row for row in rows.values())]
    for index, series in enumerate(shown):
        yield mark(series, LEFT + 5 + 100 * index, 42)
        yield text(LEFT + 16 + 100 * index, 42, series.label)


def chart(rows: Mapping[str, Ratios]) -> Iterator[str]:
    powers = [log2(ratio) for row in rows.values() for ratio in row.values()]
    low, high = min(0, floor(min(powers))), max(1, ceil(max(powers)))
    bottom = TOP + ROW * len(rows)

    def x_of(power: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * (power - low) / (high - low)

    for power in range(low, high + 1):
        yield line(x_of(power), TOP, x_of(power), bottom, "#ddd" if power else GREY)
        yield text(x_of(power), bottom + 12, f"{2**power:g}", "middle")
    for index, (name, row) in enumerate(rows.items()):
        y = TOP + ROW * (index + 0.5)
        yield text(LEFT - 12, y, name, "end")
        yield line(LEFT, y, WIDTH - RIGHT, y, "#eee")
        yield from (mark(series, x_of(log2(row[series])), y) for series in reversed(row))


def draw(record: Record) -> str:
    rows = rows_of(record)
    height = TOP + ROW * len(rows) + BOTTOM
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        ' font-family="sans-serif" font-size="13">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        *legend(rows),
        *chart(rows),
        text(WIDTH - RIGHT, height - 14, f"one thread; {record}", "end", GREY),
        "</svg>\n",
    ]
    return "\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, metavar="JSON")
    parser.add_argument("plot", type=Path, metavar="SVG")
    options = parser.parse_args()
    try:
        options.plot.write_text(draw(load_record(options.run)), encoding="utf-8")
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
