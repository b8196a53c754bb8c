"""The compilers that the benchmarks compare, their flags, and the workloads that they compile."""

import os
from pathlib import Path

from .commands import Command

BENCH = Path(__file__).resolve().parents[1]
WORKLOADS = {source.stem: source for source in sorted(BENCH.glob("workloads/*.c"))}
CLANG = "clang-22"
FLAGS = ["-O3", "-march=native", "-fno-math-errno"]
OURS, ENZYME = "libad", "enzyme"


def libad(plugin: Path) -> Command:
    return [CLANG, f"-fplugin={plugin}"]


def compilers(plugin: Path) -> dict[str, Command]:
    """libad and, if ENZYME_PLUGIN is set, Enzyme."""
    found = {OURS: libad(plugin)}
    if rival := os.environ.get("ENZYME_PLUGIN"):
        clang = os.environ.get("ENZYME_CLANG", "clang-19")
        found[ENZYME] = [clang, f"-fplugin={rival}", f"-I{BENCH}/enzyme", "-fno-crash-diagnostics"]
    return found
