#!/usr/bin/env python3
"""Checks and times the gradient through one operation of Eigen's, beside the call.
docs/eigen.md has the figures."""

import sys

from common.driver import compare_tasks, driver_parser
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
    status = 0
    for build in options.builds:
        flags = [
            f"-DSIDE={options.side}",
            *BUILDS[build],
            "-isystem/usr/include/eigen3",
            "-lstdc++",
        ]
        rows = {name: [f"-DOPERATION={name}", *flags] for name in options.operations}
        status |= compare_tasks("eigen", Table(build, COLUMNS), rows, options)
    return status


if __name__ == "__main__":
    sys.exit(main())
