#!/usr/bin/env python3
"""Checks and times the gradient through one transform of FFTW's, beside the call.
docs/fftw.md has the figures."""

import sys

from common.driver import driver_parser, measure, times_and_ratio
from common.options import positive
from common.table import Table

TRANSFORMS = ["dft_1d", "dft_2d", "in_place", "r2c_2d", "c2r_2d", "dct_2d"]
COLUMNS = ["call us", "gradient us", "/call"]
# FFTW measures for seconds on a long axis, for the program's plan and again for the adjoint's.
PLANNING_SECONDS = 300


def main() -> int:
    parser = driver_parser(__doc__)
    parser.add_argument("--transforms", nargs="+", choices=TRANSFORMS, default=TRANSFORMS)
    parser.add_argument("--side", type=positive, default=256, help="the root of the points")
    options = parser.parse_args()
    table = Table("transform", COLUMNS)
    for transform in options.transforms:
        flags = [f"-DTRANSFORM={transform}", f"-DSIDE={options.side}", "-lfftw3"]
        outcome = measure("fftw", flags, options, setup_seconds=PLANNING_SECONDS)
        table.add(transform, times_and_ratio(outcome, COLUMNS), outcome.note())
    return 0 if all(table.rows) else 1


if __name__ == "__main__":
    sys.exit(main())
