#!/usr/bin/env python3
"""Times the misfit of examples/heat and its gradient on one core, on two ranks and on two threads.
docs/mpi.md explains the columns."""

import argparse
import tempfile
from pathlib import Path

from common.commands import exit_after, run
from common.figures import Figures, best_in_turns, parse_figures
from common.options import argument_parser, positive
from common.table import Table
from common.toolchain import BENCH, FLAGS, libad

# Each has its ranks, and its threads; without any it is built without OpenMP.
LAYOUTS = {"serial": (1, 0), "1 thread": (1, 1), "2 ranks": (2, 0), "2 threads": (1, 2)}
BASELINES = {"2 ranks": "serial", "2 threads": "1 thread"}
LAUNCHER = (
    "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none"
    " --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"
)


def measure(options: argparse.Namespace, folder: str) -> dict[str, Figures]:
    mpi = run(["pkg-config", "--cflags", "--libs", "ompi-c"]).split()
    build = [*libad(options.plugin), *FLAGS, BENCH / "drivers/heat.c", *mpi, "-lm", "-o"]
    serial, threaded = Path(folder, "serial"), Path(folder, "threaded")
    run([*build, serial])
    run([*build, threaded, "-fopenmp"])

    def run_once(layout: str) -> Figures:
        ranks, threads = LAYOUTS[layout]
        launch = ["env", f"OMP_NUM_THREADS={threads or 1}", *LAUNCHER.split(), "-n", str(ranks)]
        program = threaded if threads else serial
        return parse_figures(run([*launch, program, str(options.side), str(options.seconds)]))

    return best_in_turns(LAYOUTS, run_once, options.rounds).all_best()


def print_table(best: dict[str, Figures]) -> None:
    columns = ["primal ms", "gradient ms", "/serial", "primal gain", "gradient gain", "share"]
    table = Table("heat", columns)
    for layout, own in best.items():
        values = [1e3 * own["primal_s"], 1e3 * own["gradient_s"]]
        values.append(own["gradient_s"] / best["serial"]["gradient_s"])
        if layout in BASELINES:
            gains = [best[BASELINES[layout]][key] / own[key] for key in ("primal_s", "gradient_s")]
            values += [*gains, gains[1] / gains[0]]
        table.add(layout, dict(zip(columns, values, strict=False)))


def main() -> int:
    parser = argument_parser(__doc__, rounds=3, seconds=0.6)
    parser.add_argument("--side", type=positive, default=256, help="of the plate, in cells")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(measure(options, folder))
    return 0


if __name__ == "__main__":
    exit_after(main)
