#!/usr/bin/env python3
"""Checks and times the workloads that have OpenMP directives: without -fopenmp, on one thread and
on several. docs/openmp.md explains the columns."""

import argparse
import sys
import tempfile
from pathlib import Path

from common.commands import CommandError, run
from common.figures import Figures, best_in_turns, parse_figures
from common.options import argument_parser, positive
from common.table import Row, Table
from common.toolchain import FLAGS, WORKLOADS, libad

PARALLEL = [name for name, source in WORKLOADS.items() if "#pragma omp" in source.read_text()]
RATIOS = ["/serial", "primal gain", "gain", "share"]


def build(workload: str, flags: list[str], executable: Path, options: argparse.Namespace) -> Path:
    # Other load leaves two cores free together only for short times.
    defines = ["-DPARALLEL", "-DBATCH_SECONDS=0.0002", f"-DTIMING_SECONDS={options.seconds}"]
    files: list[str | Path] = [WORKLOADS[workload], "-lm", "-o", executable]
    run([*libad(options.plugin), *FLAGS, *defines, *flags, *files])
    return executable


def measure(workload: str, folder: Path, options: argparse.Namespace) -> Row:
    serial = build(workload, [], folder / "serial", options)
    parallel = build(workload, ["-fopenmp"], folder / "parallel", options)
    runs = {"serial": (serial, 1), "one": (parallel, 1), "several": (parallel, options.threads)}

    def run_once(name: str) -> Figures:
        executable, threads = runs[name]
        settings = [f"OMP_NUM_THREADS={threads}", "OMP_PROC_BIND=spread"]
        return parse_figures(run(["env", *settings, executable, str(options.scale)]))

    best = best_in_turns(runs, run_once, options.rounds).all_best()
    primal_gain, gain = (
        best["one"][key] / best["several"][key] for key in ("primal_s", "gradient_s")
    )
    serial_s = best["serial"]["gradient_s"]
    ratios = [best["one"]["gradient_s"] / serial_s, primal_gain, gain, gain / primal_gain]
    return {"serial ms": 1e3 * serial_s, **dict(zip(RATIOS, ratios, strict=True))}


def main() -> int:
    parser = argument_parser(__doc__, rounds=3, seconds=0.5)
    add = parser.add_argument
    add("--workloads", nargs="+", choices=PARALLEL, default=PARALLEL, help="by default all")
    add("--threads", type=positive, default=2, help="how many to compare with one")
    add("--scale", type=float, default=1, help="the size of the problems")
    options = parser.parse_args()
    table = Table("workload", ["serial ms", *RATIOS])
    with tempfile.TemporaryDirectory() as folder:
        for workload in options.workloads:
            try:
                table.add(workload, measure(workload, Path(folder), options))
            except CommandError as error:
                table.add(workload, {}, str(error).splitlines()[0])
    return 0 if all(table.rows) else 1


if __name__ == "__main__":
    sys.exit(main())
