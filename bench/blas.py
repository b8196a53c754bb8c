#!/usr/bin/env python3
"""Checks and times the gradient through one call of BLAS or LAPACK, beside the call, on OpenBLAS.
docs/blas.md has the figures."""

import os
import sys

from common.driver import compare_tasks, driver_parser
from common.options import positive
from common.table import Table

ROUTINES = ["dgemm", "dsymm", "dsyrk", "dtrsm", "dgemv", "dpotrf", "dgetrf", "dgesv"]
ROUTINES += ["dgeqrf", "dgels", "dgels_residual", "dgbsv", "dpbsv", "dgtsv", "dptsv"]
COLUMNS = ["call us", "gradient us", "/call"]


def main() -> int:
    parser = driver_parser(__doc__)
    parser.add_argument("--routines", nargs="+", choices=ROUTINES, default=ROUTINES)
    parser.add_argument("--size", type=positive, default=1024, help="of the square matrices")
    parser.add_argument("--band", type=positive, default=32, help="the diagonals on each side")
    parser.add_argument("--threads", type=positive, default=1)
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = str(options.threads)
    flags = [f"-DSIZE={options.size}", f"-DBAND={options.band}", "-lopenblas"]
    rows = {name: [f"-DROUTINE={name}", *flags] for name in options.routines}
    return compare_tasks("blas", Table("routine", COLUMNS), rows, options)


if __name__ == "__main__":
    sys.exit(main())
