#!/usr/bin/env python3
"""Checks and times the gradient through a sparse factorisation and solve, beside those calls.
docs/suitesparse.md has the figures."""

import os
import sys

from common.driver import driver_parser, measure, times_and_ratio
from common.options import positive
from common.table import Table

SOLVERS = ["klu", "klu_refactor", "umfpack", "cholmod"]
COLUMNS = ["calls us", "gradient us", "/calls"]


def main() -> int:
    parser = driver_parser(__doc__)
    parser.add_argument("--solvers", nargs="+", choices=SOLVERS, default=SOLVERS)
    parser.add_argument("--side", type=positive, default=128, help="of the square grid")
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_THREAD_LIMIT"] = "1"
    table = Table("solver", COLUMNS)
    for solver in options.solvers:
        flags = [f"-D{solver.upper()}", f"-DSIDE={options.side}", "-l" + solver.split("_")[0]]
        outcome = measure("suitesparse", flags, options)
        table.add(solver, times_and_ratio(outcome, COLUMNS), outcome.note())
    return 0 if all(table.rows) else 1


if __name__ == "__main__":
    sys.exit(main())
