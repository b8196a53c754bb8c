#!/usr/bin/env python3
"""Checks and times a material law, whose stress is the gradient of an energy and whose tangent is
forward over reverse, beside its closed form and, if ENZYME_PLUGIN is set, Enzyme's.
docs/performance.md explains the columns."""

import sys

from common.driver import driver_parser, measure
from common.options import positive
from common.table import Table
from common.toolchain import ENZYME, OURS, compilers


def main() -> int:
    parser = driver_parser(__doc__)
    parser.add_argument("--points", type=positive, default=1_000_000, help="calls of the law")
    options = parser.parse_args()
    tools = compilers(options.plugin)
    points = f"-DPOINTS={options.points}"
    by_columns = measure("material", [points, "-DBY_COLUMNS"], options, tools)
    outcomes = {"__ad_jacobian": measure("material", [points], options), "nine calls": by_columns}

    table = Table("tangent", ["point ns", "/hand", *(["enzyme/time"] if ENZYME in tools else [])])
    for name, outcome in outcomes.items():
        row = {}
        if ours := outcome.best.get(OURS):
            row["point ns"] = 1e9 * ours["derived_s"] / options.points
            row["/hand"] = ours["derived_s"] / ours["hand_s"]
            if rival := by_columns.best.get(ENZYME):
                row["enzyme/time"] = rival["derived_s"] / ours["derived_s"]
        table.add(name, row, outcome.note())
    return 0 if all(OURS in outcome.best for outcome in outcomes.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
