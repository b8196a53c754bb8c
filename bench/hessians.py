#!/usr/bin/env python3
"""Checks and times each workload's Hessian-vector product, forward over reverse, beside its
gradient. docs/performance.md explains the columns."""

import sys

from common.driver import compare_tasks, driver_parser, workload_flag
from common.options import add_names
from common.table import Table
from common.toolchain import WORKLOADS

COLUMNS = ["gradient us", "product us", "/gradient"]


def main() -> int:
    parser = driver_parser(__doc__)
    add_names(parser, "workload", WORKLOADS)
    options = parser.parse_args()
    table = Table("workload", COLUMNS)
    rows = {name: [workload_flag(name)] for name in options.workloads}
    status = compare_tasks("hessians", table, rows, options)
    table.print_geometric_means(["/gradient"])
    return status


if __name__ == "__main__":
    sys.exit(main())
