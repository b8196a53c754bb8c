#!/usr/bin/env python3
"""Checks and times sparse Jacobians and Hessians, their growth with the size, and the gradient
through a steady state. docs/sparse.md and docs/solves.md have the figures."""

import argparse
import os
import tempfile
from pathlib import Path

from common.commands import exit_after, run
from common.driver import driver_parser, measure
from common.figures import Figures, parse_figures
from common.options import add_names, positive
from common.table import Table
from common.toolchain import BENCH, OURS

SIZES = {"stencil": 64, "mesh": 40, "network": 500, "control": 100}
PEER_SECONDS = 1800  # most of it for compiling
PEER_CC = "gcc -O1 -march=native -fno-math-errno"
MIB = 1 << 20


def sparse_figures(name: str, size: int, options: argparse.Namespace, *folder: str) -> Figures:
    flags = [f"-D{name.upper()}", f"-DSIZE={size}"]
    return measure("sparse", flags, options, arguments=folder).all_best()[OURS]


def peer_row(name: str, folder: str, ours: Figures, options: argparse.Namespace) -> Figures:
    command = [options.casadi, BENCH / "sparse_peer.py", name, str(SIZES[name]), folder]
    command += [str(options.rounds * options.seconds), options.cache, *options.peer_cc.split()]
    peer = parse_figures(run(command, PEER_SECONDS))
    row = {"set-up ms": 1e3 * peer["set_up_s"]}
    for form in ("interpreted", "compiled"):
        if f"{form}_s" in peer:
            row[f"{form}/"] = peer[f"{form}_s"] / ours["prepared_s"]
    return row


def compare(names: list[str], options: argparse.Namespace) -> None:
    columns = ["entries", "directions", "ColPack", "first ms", "set-up ms", "prepared us"]
    table = Table("problem", [*columns, "/function", "interpreted/", "compiled/"])
    with tempfile.TemporaryDirectory() as folder:
        colours = Path(folder, "colours")
        if options.colpack:
            run(["g++", "-fopenmp", BENCH / "drivers/colours.cpp", "-lColPack", "-o", colours])
        for name in names:
            ours = sparse_figures(name, SIZES[name], options, folder)
            row = ours | {
                "first ms": 1e3 * ours["first_s"],
                "prepared us": 1e6 * ours["prepared_s"],
            }
            row["/function"] = ours["prepared_s"] / ours["call_s"]
            if options.colpack:
                star = ["star"] if name == "control" else []
                row["ColPack"] = int(run([colours, f"{folder}/matrix.mtx", *star]).split()[-1])
            table.add(name, row | (peer_row(name, folder, ours, options) if options.casadi else {}))
    table.print_geometric_means(["interpreted/", "compiled/"])


def grow(options: argparse.Namespace) -> None:
    columns = ["directions", "first ms", "MiB", "prepared ms", "/function"]
    table = Table("unknowns", columns)
    for side in options.sides:
        ours = sparse_figures("stencil", side, options)
        row = [ours["directions"], 1e3 * ours["first_s"], ours["mib"]]
        row += [1e3 * ours["prepared_s"], ours["prepared_s"] / ours["call_s"]]
        table.add(f"{ours['inputs']:.0f}", dict(zip(columns, row, strict=True)))


def steady(options: argparse.Namespace) -> None:
    columns = ["solve ms", "factor ms", "gradient ms", "/both", "tape MiB", "2x iterations"]
    table = Table("steady", columns)
    options = argparse.Namespace(**vars(options) | {"seconds": 120})  # only a limit here
    ours = measure("steady", [f"-DSIDE={options.side}", "-lumfpack"], options).all_best()[OURS]
    solve, factor, gradient = (1e3 * ours[f"{task}_s"] for task in ("solve", "factor", "gradient"))
    row = [solve, factor, gradient, gradient / (solve + factor)]
    row += [ours["tape"] / MIB, ours["longer_tape"] / MIB]
    table.add(str(options.side**2), dict(zip(columns, row, strict=True)))


def main() -> int:
    parser = driver_parser(__doc__)
    add_names(parser, "part", [*SIZES, "growth", "steady"])
    add = parser.add_argument
    add("--casadi", metavar="PYTHON", help="compare with CasADi, which this Python has")
    add("--peer-cc", default=PEER_CC, help="compiles CasADi's C; or empty")
    add("--cache", type=Path, default=Path.home() / ".cache/libad/casadi", help="keeps that code")
    add("--colpack", action="store_true", help="compare the colours with ColPack's")
    add("--sides", type=positive, nargs="+", default=[64, 224, 708], help="of the growing stencil")
    add("--side", type=positive, default=317, help="of the steady state's grid")
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_THREAD_LIMIT"] = "1"
    if names := [part for part in options.parts if part in SIZES]:
        compare(names, options)
    if "growth" in options.parts:
        grow(options)
    if "steady" in options.parts:
        steady(options)
    return 0


if __name__ == "__main__":
    exit_after(main)
