"""A run of the gradient benchmark, as it is saved for comparison with a later one."""

import json
import platform
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .commands import CommandError, run
from .figures import Figures
from .toolchain import BENCH


@dataclass
class Record:
    commit: str
    cpu: str
    results: dict[str, dict[str, Figures]] = field(default_factory=dict)  # by case, then by tool

    def __str__(self) -> str:
        return f"commit {self.commit} on {self.cpu}"

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=2) + "\n")


def case_name(workload: str, scale: float) -> str:
    return f"{workload}@{scale:g}"


def load_record(path: Path) -> Record:
    """Raises OSError, or ValueError if the file holds something else."""
    try:
        return Record(**json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path} is not a saved run; write one with --save") from error


def current_commit() -> str:
    try:
        return run(["git", "-C", BENCH, "describe", "--always", "--dirty"]).strip()
    except CommandError:
        return "unknown"


def current_cpu() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()
