"""A random program and a call that tests it. Inputs/harness.h is the same contract in C.

Every program maps SLOTS numbers to SLOTS numbers, in place: the cells that `x`, `y` and the
model's weights point into, the model's biases, gain and tagged number, and a scalar that is an
argument on entry and the result on return.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

LENGTH = 12  # no vector is used beyond n <= LENGTH elements
CELLS = 3 * LENGTH
SLOTS = CELLS + 5
WIDTHS = range(2, 9)

INPUTS = Path(__file__).resolve().parent / "Inputs"
HEADERS = [INPUTS / "model.h", INPUTS / "generic.h"]  # what every program may use


@dataclass(frozen=True)
class Program:
    seed: int
    suite: str  # the derivatives to test: a key of builds.ROTATIONS
    lines: tuple[str, ...]  # without indentation; braces open at line ends and close at starts
    uses_float: bool
    n: int
    offsets: tuple[int, ...]  # of x, y and the weights in the cells, where they may overlap
    order: tuple[int, ...]
    constants: tuple[float, ...]
    scratch: tuple[float, ...]  # the global array on entry
    inputs: tuple[float, ...]
    direction: tuple[float, ...]
    seeds: tuple[float, ...]

    @property
    def width(self) -> int:
        return WIDTHS[self.seed % len(WIDTHS)]

    def source(self) -> str:
        depth, text = 0, ""
        for line in self.lines:
            depth -= line.startswith("}")
            text += "    " * depth + line + "\n"
            depth += line.endswith("{")
        return text


@dataclass(frozen=True)
class Shadow:
    """The slots of one shadow, around the call."""

    before: Sequence[float]
    after: Sequence[float]


@dataclass(frozen=True)
class Answer:
    outputs: list[float]
    scratch: list[float]
    calls: int
    shadows: dict[str, list[Shadow]]  # by mode
    tolerance: float
