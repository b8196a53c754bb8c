#!/usr/bin/env python3
"""Checks and times the gradients of four simulations, with a budget of 8 MiB and without one.
docs/memory.md explains the columns."""

import sys

from common.driver import measure
from common.options import add_names, argument_parser, positive
from common.table import Table
from common.toolchain import OURS

SIMULATIONS = ["burgers", "plate", "langevin", "oscillator"]
COLUMNS = ["tape MiB", "ms", "/first", "/repeated", "10x steps", "peak MiB", "RSS MiB"]


def main() -> int:
    parser = argument_parser(__doc__, rounds=1, seconds=60)
    parser.add_argument("--steps", type=positive, default=8000, help="of each simulation")
    add_names(parser, "simulation", SIMULATIONS)
    options = parser.parse_args()
    table = Table("simulation", COLUMNS)
    for name in options.simulations:
        outcome = measure("budgets", [f"-DSIMULATION={name}", f"-DSTEPS={options.steps}"], options)
        row = {}
        if best := outcome.best.get(OURS):
            time = best["budgeted_s"]
            ratios = [time / best["first_s"], time / best["whole_s"], best["longer_s"] / time]
            figures = [best["tape_mib"], 1e3 * time, *ratios, best["kept_mib"], best["rss_mib"]]
            row = dict(zip(COLUMNS, figures, strict=True))
        table.add(name, row, outcome.note())
    return 0 if all(table.rows) else 1


if __name__ == "__main__":
    sys.exit(main())
