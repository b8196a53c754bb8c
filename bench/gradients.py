#!/usr/bin/env python3
"""Checks and times each workload's gradient beside its primal, its hand adjoint and, if
ENZYME_PLUGIN is set, Enzyme's gradient. docs/performance.md explains the columns."""

import argparse
import sys
import tempfile
from collections.abc import Mapping
from itertools import product
from pathlib import Path

from common.commands import Command, cpu_seconds, run
from common.figures import Figures, Outcome, best_in_turns, parse_figures
from common.options import add_names, argument_parser
from common.record import Record, case_name, current_commit, current_cpu, load_record
from common.table import Row, Table
from common.toolchain import ENZYME, FLAGS, OURS, WORKLOADS, compilers

SAVED = "saved"

OWN_COLUMNS = ["scale", "primal us", "gradient us", "/primal", "/hand", "MiB", "build s"]
COMPARED = {"time": "gradient_s", "MiB": "peak_rss_mib", "build": "build_s"}


def measure(
    tools: Mapping[str, Command], source: Path, scale: float, options: argparse.Namespace
) -> Outcome:
    """Each round builds anew, since that is timed too."""
    flags = [*FLAGS, f"-DTIMING_SECONDS={options.seconds}"]

    def build_and_run(tool: str) -> Figures:
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder, source.stem)
            build_s = cpu_seconds([*tools[tool], *flags, source, "-lm", "-o", program])
            return {"build_s": build_s} | parse_figures(run([program, str(scale)]))

    return best_in_turns(tools, build_and_run, options.rounds)


def make_row(ours: Figures, rivals: Mapping[str, Figures]) -> Row:
    row = {
        "primal us": 1e6 * ours["primal_s"],
        "gradient us": 1e6 * ours["gradient_s"],
        "/primal": ours["gradient_s"] / ours["primal_s"],
        "MiB": ours["peak_rss_mib"],
        "build s": ours["build_s"],
    }
    if "hand_s" in ours:
        row["/hand"] = ours["gradient_s"] / ours["hand_s"]
    for rival, (column, figure) in product(rivals, COMPARED.items()):
        row[f"{rival}/{column}"] = rivals[rival][figure] / ours[figure]
    return row


def benchmark(options: argparse.Namespace, saved: Record | None) -> Record:
    tools = compilers(options.plugin)
    rival_names = [name for name, present in [(ENZYME, ENZYME in tools), (SAVED, saved)] if present]
    rival_columns = [f"{rival}/{column}" for rival, column in product(rival_names, COMPARED)]

    record = Record(current_commit(), current_cpu())
    print(f"this run: {record}")
    if saved:
        print(f"   saved: {saved}")
    table = Table("workload", OWN_COLUMNS + rival_columns)
    for scale, workload in product(options.scale, options.workloads):
        case = case_name(workload, scale)
        outcome = measure(tools, WORKLOADS[workload], scale, options)
        found = record.results[case] = outcome.best
        rivals = {tool: figures for tool, figures in found.items() if tool != OURS}
        if saved and (earlier := saved.results.get(case, {}).get(OURS)):
            rivals[SAVED] = earlier
        row = make_row(found[OURS], rivals) if OURS in found else {}
        table.add(workload, {"scale": scale, **row}, outcome.note())
    table.print_geometric_means(["/primal", "/hand", "MiB", "build s", *rival_columns])
    return record


def parse_arguments() -> tuple[argparse.Namespace, Record | None]:
    parser = argument_parser(__doc__, rounds=3, seconds=1.5)
    add_names(parser, "workload", WORKLOADS)
    parser.add_argument("--scale", type=float, nargs="+", default=[1], help="from 0.1 to 100")
    parser.add_argument("--save", type=Path, metavar="JSON", help="write this run to a file")
    parser.add_argument("--compare", type=Path, metavar="JSON", help="compare with a saved run")
    options = parser.parse_args()
    if options.save and not options.save.parent.is_dir():
        parser.error(f"cannot save in {options.save.parent}: no such folder")
    try:
        return options, load_record(options.compare) if options.compare else None
    except (OSError, ValueError) as error:
        parser.error(str(error))


def main() -> int:
    options, saved = parse_arguments()
    record = benchmark(options, saved)
    if options.save:
        record.save(options.save)
    return 0 if all(OURS in found for found in record.results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
