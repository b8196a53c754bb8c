#!/usr/bin/env python3
"""Measures what the plugin costs a file without entry calls, and checks that it leaves the object
file unchanged. The files are the workloads with their entry calls switched off."""

import tempfile
from pathlib import Path

from common.commands import exit_after, fastest_in_turns
from common.options import argument_parser
from common.table import Table
from common.toolchain import CLANG, WORKLOADS, libad


def measure(plugin: Path, source: Path, level: str, rounds: int) -> tuple[float, float, bool]:
    """Returns the seconds without and with the plugin, and whether the objects are the same."""
    with tempfile.TemporaryDirectory() as folder:
        plain, loaded = Path(folder, "plain.o"), Path(folder, "loaded.o")
        flags = [f"-O{level}", "-DNO_AD", "-c", str(source), "-o"]
        plain_s, loaded_s = fastest_in_turns(
            [[CLANG, *flags, plain], [*libad(plugin), *flags, loaded]], rounds
        )
        return plain_s, loaded_s, plain.read_bytes() == loaded.read_bytes()


def main() -> int:
    parser = argument_parser(__doc__, rounds=10)
    parser.add_argument("-O", dest="level", choices="0123s", default="2", help="optimisation level")
    options = parser.parse_args()
    table = Table("file", ["plain ms", "plugin ms", "ratio"])
    all_same = True
    for name, source in WORKLOADS.items():
        plain_s, loaded_s, same = measure(options.plugin, source, options.level, options.rounds)
        row = {"plain ms": 1e3 * plain_s, "plugin ms": 1e3 * loaded_s, "ratio": loaded_s / plain_s}
        table.add(name, row, "" if same else "the objects differ")
        all_same &= same
    table.print_geometric_means(["ratio"])
    return 0 if all_same else 1


if __name__ == "__main__":
    exit_after(main)
