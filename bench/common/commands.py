"""Runs other programs, and turns each way in which they fail into one exception."""

import resource
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

TIMEOUT_SECONDS = 300

Command = Sequence[str | Path]


class CommandError(Exception):
    """A compiler or a workload failed; the message is what it said."""


def execute(command: Command, timeout: float = TIMEOUT_SECONDS) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=timeout)
    except subprocess.TimeoutExpired as error:
        raise CommandError(f"{command[0]}: no end after {timeout:g} s") from error
    except OSError as error:
        raise CommandError(str(error)) from error
    if done.returncode:
        raise CommandError(done.stderr.strip() or f"{command[0]}: exit status {done.returncode}")
    return done


def run(command: Command, timeout: float = TIMEOUT_SECONDS) -> str:
    """Returns the command's standard output."""
    return execute(command, timeout).stdout


def cpu_seconds(command: Command) -> float:
    """Processor time, which other load on the machine disturbs less than it does wall time."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    run(command)
    return spent() - before


def fastest_in_turns(commands: Sequence[Command], rounds: int) -> list[float]:
    """Each command's least time. They take turns, so that drift hits them alike."""
    times = [[cpu_seconds(command) for command in commands] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def exit_after(main: Callable[[], int]) -> NoReturn:
    """Ends with the status that `main` returns, or with the message of a command that fails."""
    try:
        sys.exit(main())
    except CommandError as error:
        sys.exit(str(error))
