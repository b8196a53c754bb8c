#!/usr/bin/env python3
"""Checks and times batched Jacobians of two networks, and the gradient of their sum of squares,
beside jitted JAX if this Python can import it. docs/performance.md explains the columns."""

import argparse
import os
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from common.commands import CommandError
from common.driver import driver_parser, measure
from common.figures import Outcome
from common.table import Row, Table
from common.toolchain import OURS
from networks import Network, networks

JAX = "jax"
TASKS = ["jacobians", "gradient"]


def keep_to_one_thread() -> None:
    """JAX reads these when it starts, and sizes its pools by the cores that it may use."""
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    os.environ["JAX_PLATFORMS"] = "cpu"
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"


def compare(network: Network, options: argparse.Namespace) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        dump = Path(folder, "arrays")
        outcome = measure("jacobians", network.flags(), options, arguments=[dump])
        if OURS in outcome.best and find_spec(JAX):
            import jax_peer

            try:
                seconds = options.seconds * options.rounds
                outcome.best[JAX] = jax_peer.measure(network, dump, seconds)
            except CommandError as error:
                outcome.failures[JAX] = str(error)
    return outcome


def make_row(outcome: Outcome) -> Row:
    row = {}
    for task in TASKS if OURS in outcome.best else []:
        ours = outcome.best[OURS][f"{task}_s"]
        row[f"{task} us"] = 1e6 * ours
        if JAX in outcome.best:
            row[f"jax/{task}"] = outcome.best[JAX][f"{task}_s"] / ours
    return row


def benchmark(real: str, options: argparse.Namespace) -> bool:
    """Prints one precision's table, and returns whether all results agreed."""
    ratios = [f"jax/{task}" for task in TASKS if find_spec(JAX)]
    table = Table(real, ["batch", *(f"{task} us" for task in TASKS), *ratios])
    right = True
    for network in networks(real):
        outcome = compare(network, options)
        row: Row = {"batch": network.batch, **make_row(outcome)}
        table.add(str(network), row, outcome.note())
        right &= not outcome.failures
    if ratios:
        table.print_geometric_means(ratios)
    return right


def main() -> int:
    options = driver_parser(__doc__).parse_args()
    keep_to_one_thread()
    right = [benchmark(real, options) for real in ("float", "double")]
    return 0 if all(right) else 1


if __name__ == "__main__":
    sys.exit(main())
