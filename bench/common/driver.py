"""Builds and runs the programs in drivers/, each of which checks and times two tasks."""

import argparse
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from .commands import Command, run
from .figures import Figures, Outcome, best_in_turns, parse_figures
from .options import argument_parser
from .table import Table
from .toolchain import BENCH, FLAGS, OURS, WORKLOADS, libad

GRACE_SECONDS = 10  # for the checks; a wrong derivative may never end


def driver_parser(description: str | None) -> argparse.ArgumentParser:
    return argument_parser(description, rounds=2, seconds=0.3)


def workload_flag(name: str) -> str:
    return f'-DWORKLOAD="{WORKLOADS[name]}"'


def measure(
    driver: str,
    flags: Sequence[str],
    options: argparse.Namespace,
    tools: Mapping[str, Command] | None = None,
    arguments: Command = (),
    setup_seconds: float = 0,
) -> Outcome:
    """Builds the driver once with each tool, by default libad alone; the programs take turns."""
    compilers = tools or {OURS: libad(options.plugin)}
    source = str(next(BENCH.glob(f"drivers/{driver}.c*")))
    build = [*FLAGS, f"-DTIMING_SECONDS={options.seconds}", source, *flags, "-lm", "-o"]
    with tempfile.TemporaryDirectory() as folder:

        def run_once(tool: str) -> Figures:
            program = Path(folder, tool)
            if not program.exists():
                run([*compilers[tool], *build, program])
            limit = setup_seconds + options.seconds + GRACE_SECONDS
            return parse_figures(run([program, *arguments], limit))

        return best_in_turns(compilers, run_once, options.rounds)


def times_and_ratio(outcome: Outcome, columns: Sequence[str]) -> dict[str, float]:
    """libad's microseconds for the first task and for the second, and the second over the first."""
    if OURS not in outcome.best:
        return {}
    first, second = outcome.best[OURS].values()
    return dict(zip(columns, [1e6 * first, 1e6 * second, second / first], strict=True))


def compare_tasks(
    driver: str,
    table: Table,
    rows: Mapping[str, Sequence[str]],
    options: argparse.Namespace,
    setup_seconds: float = 0,
) -> int:
    """Adds `times_and_ratio` for each label's flags to the table. Returns the exit status."""
    for label, flags in rows.items():
        outcome = measure(driver, flags, options, setup_seconds=setup_seconds)
        table.add(label, times_and_ratio(outcome, table.columns), outcome.note())
    return 0 if all(table.rows) else 1
