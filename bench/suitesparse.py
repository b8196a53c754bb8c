#!/usr/bin/env python3
"""Checks and times the gradient through a sparse factorisation and solve, beside those calls.
docs/suitesparse.md has the figures."""

import os
import sys

from common.driver import compare_tasks, driver_parser
from common.options import positive
from common.table import Table

LIBRARIES = {"klu": "klu", "klu_refactor": "klu", "umfpack": "umfpack", "cholmod": "cholmod"}
COLUMNS = ["calls us", "gradient us", "/calls"]


def main() -> int:
    parser = driver_parser(__doc__)
    parser.add_argument("--solvers", nargs="+", choices=LIBRARIES, default=LIBRARIES)
    parser.add_argument("--side", type=positive, default=128, help="of the square grid")
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_THREAD_LIMIT"] = "1"
    side = f"-DSIDE={options.side}"
    rows = {name: [f"-D{name.upper()}", side, f"-l{LIBRARIES[name]}"] for name in options.solvers}
    return compare_tasks("suitesparse", Table("solver", COLUMNS), rows, options)


if __name__ == "__main__":
    sys.exit(main())
