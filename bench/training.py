#!/usr/bin/env python3
"""Times the loss and gradient of neural networks beside PyTorch and jitted JAX, as far as this
Python has them, and compares each gradient with PyTorch's. docs/networks.md has the columns."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path

from common.commands import CommandError, exit_after, fastest_in_turns
from common.figures import Figures, best_in_turns, parse_figures
from common.options import add_names, argument_parser, positive
from common.table import Row, Table
from common.toolchain import BENCH, OURS
from neural import MODELS, STANDARD, Model, Programs, build_command, on_cores

QUICK = [
    "mlp",
    "mlp7_bn_relu",
    "dense_16_relu",
    "dense_128_relu",
    "dense_512_gelu",
    "conv_4_relu",
    "lenet_32",
    "vit_tiny_4",
]
PEERS = [name for name in ("torch", "jax") if find_spec(name)]
MOST_ERROR = 0.001


def agrees(row: Row) -> bool:
    return row.get("error", 0) <= MOST_ERROR


class Peer(subprocess.Popen[str]):
    def __init__(self, name: str, threads: int, seconds: float, gradient: Path | None) -> None:
        self.name = name
        arguments = [name, str(seconds), *([str(gradient)] if gradient and name == "torch" else [])]
        command = [*on_cores(threads), sys.executable, BENCH / "neural_peer.py", *arguments]
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self.stdout
        self.stdout.readline()  # its start would disturb a timing

    def measure(self, model: Model) -> Figures:
        assert self.stdin and self.stdout
        print(json.dumps(asdict(model)), file=self.stdin, flush=True)
        if not (answer := self.stdout.readline()):
            raise CommandError(f"{self.name} has failed on {model}")
        return parse_figures(answer)


def check_vgg(programs: Programs, torch: Peer, model: Model, threads: int) -> Figures:
    """Of VGG's millions of relus and maxima, rounding turns a few, each of which moves all
    earlier gradients by about 0.5%. So its twin without kinks is compared in its place."""
    twin = replace(model, network="smooth_vgg")
    programs.run(twin, threads, 0)
    return torch.measure(twin)


def compare(
    programs: Programs,
    peers: dict[str, Peer],
    model: Model,
    threads: int,
    options: argparse.Namespace,
) -> Figures:
    def run_once(tool: str) -> Figures:
        if tool == OURS:
            return programs.run(model, threads, options.seconds)
        return peers[tool].measure(model)

    best = best_in_turns([OURS, *peers], run_once, options.rounds).all_best()
    ours = best.pop(OURS)
    row = {"loss ms": 1e3 * ours["primal_s"], "gradient ms": 1e3 * ours["gradient_s"]}
    row |= {f"{name} ms": 1e3 * figures["gradient_s"] for name, figures in best.items()}
    if best:
        for column, key in ("loss gain", "primal_s"), ("gain", "gradient_s"):
            row[column] = min(figures[key] for figures in best.values()) / ours[key]
    if torch := peers.get("torch"):
        is_vgg = model.network == "vgg"
        checked = check_vgg(programs, torch, model, threads) if is_vgg else best["torch"]
        row["error"] = checked["error"]
    return row


def print_times(programs: Programs, threads: int, options: argparse.Namespace) -> bool:
    """Returns whether all gradients agree with PyTorch's."""
    peer_columns = [f"{name} ms" for name in options.peers]
    columns = ["loss ms", "gradient ms", *peer_columns, "loss gain", "gain", "error"]
    table = Table(f"threads: {threads}", columns, label_width=max(map(len, MODELS)))
    with ExitStack() as stack:
        peers = {
            name: stack.enter_context(Peer(name, threads, options.seconds, programs.gradient))
            for name in options.peers
        }
        for name in options.models:
            row = compare(programs, peers, MODELS[name], threads, options)
            table.add(name, row, "" if agrees(row) else "WRONG")
    table.print_geometric_means(["loss gain", "gain"])
    print()
    return all(map(agrees, table.rows))


def print_memory(programs: Programs, names: list[str], threads: int) -> None:
    table = Table("memory", ["peak MiB", "torch peak", "used MiB", "torch used", "later KiB"])
    for name in names:
        ours = programs.run(MODELS[name], threads, 0)
        row = {
            "peak MiB": ours["peak_mib"],
            "used MiB": ours["used_mib"],
            "later KiB": ours["grown_kib"],
        }
        if "torch" in PEERS:
            with Peer("torch", threads, 0, None) as peer:
                theirs = peer.measure(MODELS[name])
            row |= {"torch peak": theirs["peak_mib"], "torch used": theirs["used_mib"]}
        table.add(name, row)
    print()


def print_build_times(programs: Programs) -> None:
    table = Table("build", ["with s", "without s"])
    for network in "vgg", "vit":
        command = build_command(programs.plugin, network, programs.folder / network)
        times = fastest_in_turns([[*command, "-DWITHOUT_ENTRY_CALL"], command], rounds=2)
        table.add(network, {"without s": times[0], "with s": times[1]})


def parse_arguments() -> argparse.Namespace:
    cores = len(os.sched_getaffinity(0))
    parser = argument_parser(__doc__, rounds=1, seconds=0.2)
    add_names(parser, "model", MODELS, default="a few quick ones")
    add = parser.add_argument
    add("--all", action="store_true", help="all of the standard models")
    add(
        "--threads",
        type=positive,
        action="append",
        help="repeatable; by default 1, 2, 4 and 8, as far as there are cores",
    )
    add("--peer", dest="peers", action="append", choices=PEERS, help="only this one")
    add("--times-only", action="store_true", help="leave out memory and build times")
    options = parser.parse_args()
    options.models = options.models or (list(STANDARD) if options.all else QUICK)
    options.peers = options.peers or PEERS
    options.threads = options.threads or [count for count in (1, 2, 4, 8) if count <= cores]
    if max(options.threads) > cores:
        parser.error(f"there are only {cores} cores")
    return options


def main() -> int:
    options = parse_arguments()
    with tempfile.TemporaryDirectory() as folder:
        programs = Programs(options.plugin, Path(folder))
        agreed = [print_times(programs, threads, options) for threads in options.threads]
        if not options.times_only:
            names = ["vgg16_32", "vgg16_128"] if options.all else ["vgg16_32"]
            print_memory(programs, names, max(options.threads))
            print_build_times(programs)
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    exit_after(main)
