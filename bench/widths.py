#!/usr/bin/env python3
"""Checks and times a sweep of width 8 beside 8 single sweeps and, if ENZYME_PLUGIN is set, Enzyme's
sweep of width 8. docs/performance.md explains the columns."""

import argparse
import sys

from common.driver import driver_parser, measure, times_and_ratio, workload_flag
from common.figures import Outcome
from common.options import add_names
from common.table import Row, Table
from common.toolchain import ENZYME, OURS, compilers

MODES = ["forward", "reverse", "split"]
COLUMNS = ["8 singles us", "width 8 us", "/singles"]


def make_row(outcome: Outcome) -> Row:
    row = times_and_ratio(outcome, COLUMNS)
    if row and ENZYME in outcome.best:
        row["enzyme/time"] = outcome.best[ENZYME]["wide_s"] / outcome.best[OURS]["wide_s"]
    return row


def benchmark(mode: str, options: argparse.Namespace) -> bool:
    """Prints one mode's table, and returns whether libad was right throughout."""
    tools = compilers(options.plugin)
    if mode == "split":
        tools.pop(ENZYME, None)
    rival_columns = ["enzyme/time"] if ENZYME in tools else []
    table = Table(mode, COLUMNS + rival_columns)
    for workload in options.workloads:
        outcome = measure("widths", [workload_flag(workload), f"-D{mode.upper()}"], options, tools)
        table.add(workload, make_row(outcome), outcome.note())
    table.print_geometric_means(["/singles", *rival_columns])
    return all(table.rows)


def main() -> int:
    parser = driver_parser(__doc__)
    add_names(parser, "workload", ["ba", "brusselator", "lstm", "nbody"])
    parser.add_argument("--only", choices=MODES, help="one mode instead of all")
    options = parser.parse_args()
    right = [benchmark(mode, options) for mode in MODES if options.only in (None, mode)]
    return 0 if all(right) else 1


if __name__ == "__main__":
    sys.exit(main())
