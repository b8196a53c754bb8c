#!/usr/bin/env python3
"""Checks and times the gradient through one operation of Eigen's, beside the call.
docs/eigen.md has the figures."""

import sys

from common.driver import driver_parser, measure, times_and_ratio
from common.options import positive
from common.table import Table

OPERATIONS = ["product", "llt", "lu", "qr", "softplus"]
BUILDS: dict[str, list[str]] = {"default": ["-O2", "-march=x86-64"], "native": []}
COLUMNS = ["call us", "gradient us", "/call"]


def main() -> int:
    parser = driver_parser(__doc__)
    parser.add_argument("--operations", nargs="+", choices=OPERATIONS, default=OPERATIONS)
    parser.add_argument("--builds", nargs="+", choices=BUILDS, default=list(BUILDS))
    parser.add_argument("--side", type=positive, default=128, help="of the square matrices")
    options = parser.parse_args()
    is_complete = True
    for build in options.builds:
        table = Table(build, COLUMNS)
        for operation in options.operations:
            flags = [f"-DOPERATION={operation}", f"-DSIDE={options.side}", *BUILDS[build]]
            flags += ["-isystem", "/usr/include/eigen3", "-lstdc++"]
            outcome = measure("eigen", flags, options)
            table.add(operation, times_and_ratio(outcome, COLUMNS), outcome.note())
        is_complete &= all(table.rows)
    return 0 if is_complete else 1


if __name__ == "__main__":
    sys.exit(main())
