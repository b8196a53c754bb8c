#!/usr/bin/env python3
"""Checks and times the gradient through one transform of FFTW's, beside the call.
docs/fftw.md has the figures."""

import sys

from common.driver import compare_tasks, driver_parser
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
    flags = [f"-DSIDE={options.side}", "-lfftw3"]
    rows = {name: [f"-DTRANSFORM={name}", *flags] for name in options.transforms}
    return compare_tasks("fftw", Table("transform", COLUMNS), rows, options, PLANNING_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
