#!/usr/bin/env python3
"""Checks and times each workload's Hessian-vector product, forward over reverse, beside its
gradient. docs/performance.md explains the columns."""

import sys

from common.driver import driver_parser, measure, times_and_ratio, workload_flag
from common.options import add_names
from common.table import Table
from common.toolchain import WORKLOADS

COLUMNS = ["gradient us", "product us", "/gradient"]


def main() -> int:
    parser = driver_parser(__doc__)
    add_names(parser, "workload", WORKLOADS)
    options = parser.parse_args()
    table = Table("workload", COLUMNS)
    for workload in options.workloads:
        outcome = measure("hessians", [workload_flag(workload)], options)
        table.add(workload, times_and_ratio(outcome, COLUMNS), outcome.note())
    table.print_geometric_means(["/gradient"])
    return 0 if all(table.rows) else 1


if __name__ == "__main__":
    sys.exit(main())
