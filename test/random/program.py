"""A random program and a call that tests it. Inputs/harness.h is the same contract in C.

Every program maps SLOTS numbers to SLOTS numbers, in place: the cells that `x`, `y` and the
model's weights point into, the model's biases, gain and tagged number, and a scalar that is an
argument on entry and the result on return.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

LENGTH = 12  # no vector is used beyond n <= LENGTH elements
CELLS = 5 * LENGTH
SLOTS = CELLS + 5
APART = tuple(range(0, CELLS, LENGTH))  # offsets at which nothing overlaps
WIDTHS = range(2, 9)

INPUTS = Path(__file__).resolve().parent / "Inputs"
HEADERS = [INPUTS / "model.h", INPUTS / "generic.h"]  # what every program may use


@dataclass(frozen=True)
class Program:
    seed: int
    suite: str  # the derivatives to test: a key of builds.ROTATIONS
    lines: tuple[str, ...]  # without indentation; braces open at line ends and close at starts
    uses_float: bool
    most_statements: int  # that a call may run
    markers: tuple[str, ...]  # of x, y, the model and c, without "ad_"; only in a hostile program
    n: int
    # Where x, y and the weights point, and in a hostile program c and `kept`. They may overlap.
    offsets: tuple[int, ...]  # in the cells, or from CELLS on in the global array
    order: tuple[int, ...]
    constants: tuple[float, ...]  # also the model's history on entry
    scratch: tuple[float, ...]  # the global array on entry
    inputs: tuple[float, ...]
    direction: tuple[float, ...]
    seeds: tuple[float, ...]

    @property
    def width(self) -> int:
        return WIDTHS[self.seed % len(WIDTHS)]

    @property
    def is_hostile(self) -> bool:
        return bool(self.markers)

    @property
    def function(self) -> str:
        return f"{'spanning' if self.is_hostile else 'f'}_{self.seed}"

    def slots_under(self, *markers: str) -> set[int]:
        """The slots that a hostile program can reach through an argument with such a marker."""
        starts = [self.offsets[k] for k, marker in enumerate(self.markers) if marker in markers]
        cells = {start + i for start in starts if start < CELLS for i in range(self.n)}
        return cells | set(range(CELLS, SLOTS - 1) if self.markers[2] in markers else ())

    def open_slots(self) -> set[int]:
        """The slots whose shadows have no one right value: they are not under `ad_dup`, or also
        under a marker that makes them constant. Derivatives must still pass through them."""
        if not self.is_hostile:
            return set()
        settled = self.slots_under("dup") - self.slots_under("const", "scratch")
        return set(range(SLOTS - 1)) - settled

    def spanning(self) -> list[str]:
        """A caller of `f` that reads all of each array under `ad_dup`. No marker says how long an
        array is, so only this lets the plugin know that another pointer leads into it."""
        arrays = zip(["x", "y", "m->weights", "c"], self.markers, strict=True)
        terms = "".join(f" + sin({array}[i])" for array, marker in arrays if marker == "dup")
        parameters = "double *x, double *y, const double *c, struct model *m, double u, int n"
        return [
            f"static double {self.function}({parameters}) {{",
            "double sum = 0;",
            f"for (int i = 0; i < n; i++) sum = sum{terms};",
            f"return 0.125 * sum + f_{self.seed}(x, y, c, m, u, n);",
            "}",
        ]

    def source(self) -> str:
        depth, text = 0, ""
        for line in [*self.lines, *(self.spanning() if self.is_hostile else [])]:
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
    history: list[float]
    calls: int
    shadows: dict[str, list[Shadow]]  # by mode
    tolerance: float
