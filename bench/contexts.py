#!/usr/bin/env python3
"""Checks and times gradients whose workspace is in a context, beside the same under ad_dup."""

import sys

from common.driver import compare_tasks, driver_parser, workload_flag
from common.options import add_names
from common.table import Table

COLUMNS = ["ad_dup us", "ad_context us", "/ad_dup"]


def main() -> int:
    parser = driver_parser(__doc__)
    add_names(parser, "workload", ["brusselator", "cg", "lstm"])
    options = parser.parse_args()
    rows = {name: [workload_flag(name)] for name in options.workloads}
    return compare_tasks("contexts", Table("workload", COLUMNS), rows, options)


if __name__ == "__main__":
    sys.exit(main())
