#!/usr/bin/env python3
"""Checks and times gradients whose workspace is in a context, beside the same under ad_dup."""

import sys

from common.driver import driver_parser, measure, times_and_ratio, workload_flag
from common.options import add_names
from common.table import Table

COLUMNS = ["ad_dup us", "ad_context us", "/ad_dup"]


def main() -> int:
    parser = driver_parser(__doc__)
    add_names(parser, "workload", ["brusselator", "cg", "lstm"])
    options = parser.parse_args()
    table = Table("workload", COLUMNS)
    for workload in options.workloads:
        outcome = measure("contexts", [workload_flag(workload)], options)
        table.add(workload, times_and_ratio(outcome, COLUMNS), outcome.note())
    return 0 if all(table.rows) else 1


if __name__ == "__main__":
    sys.exit(main())
