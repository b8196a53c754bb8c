"""Programs whose loops are long enough for all of plugin/tune. Each fills large arrays from its
inputs, calls one or two routines on them, and folds what those wrote into its outputs.

A program is called with an even `n` and with an odd one, which select its sizes and overlaps.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .builder import RESULT, Builder


@dataclass(frozen=True)
class Size:
    """An integer expression, and its value in each of the two calls."""

    text: str
    values: tuple[int, ...]

    @staticmethod
    def of(number: Size | int) -> Size:
        return number if isinstance(number, Size) else Size(str(number), (number, number))

    def combined(self, symbol: str, apply: Callable[[int, int], int], number: Size | int) -> Size:
        other = Size.of(number)
        values = tuple(map(apply, self.values, other.values))
        if self.text.isdigit() and other.text.isdigit():
            return Size.of(values[0])
        is_neutral = other.text == ("1" if symbol == "*" else "0")
        return self if is_neutral else Size(f"({self} {symbol} {other})", values)

    def __add__(self, other: Size | int) -> Size:
        return self.combined("+", operator.add, other)

    def __sub__(self, other: Size | int) -> Size:
        return self.combined("-", operator.sub, other)

    def __mul__(self, other: Size | int) -> Size:
        return self.combined("*", operator.mul, other)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Array:
    name: str
    length: Size
    is_written: bool = False
    may_be_null: bool = False


@dataclass
class Routine:
    """A function being written. It has the parameter `scale`, and returns the sum `total`."""

    b: Builder
    real: str  # its floating type
    share_of_constants: float  # among its sizes
    sizes: list[Size] = field(default_factory=list)  # those that are not constant
    arrays: list[Array] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    cleanups: list[str] = field(default_factory=list)

    def size(self, first: int, least: int = 1) -> Size:
        """No larger in the second call."""
        if self.b.chance(self.share_of_constants):
            return Size.of(first)
        second = max(least, first - self.b.pick([0, 1, 1, 2, 3, first // 2, first]))
        self.sizes.append(Size(self.b.fresh("size"), (first, second)))
        return self.sizes[-1]

    def array(self, length: Size, is_written: bool = False, may_be_null: bool = False) -> str:
        self.arrays.append(Array(self.b.fresh("a"), length, is_written, may_be_null))
        return self.arrays[-1].name

    def number(self, value: float) -> str:
        return f"{float(value)}{'f' * (self.real == 'float')}"

    def root(self, operand: str) -> str:
        return f"sqrt{'f' * (self.real == 'float')}({operand})"

    def emit(self, *lines: str) -> None:
        self.lines.extend(lines)

    def open(self, headers: Sequence[str]) -> None:
        self.emit(*(f"{header} {{" for header in headers))

    def close(self, count: int = 1) -> None:
        self.emit(*"}" * count)


Shape = Callable[[Routine], None]


def hidden(b: Builder, values: Sequence[int]) -> str:
    """An expression of those values that the optimiser cannot see, as another file may set it."""
    name = b.fresh_global("choice")
    b.emit(f"int {name}[2] = {{{values[0]}, {values[1]}}};")
    return f"{name}[n % 2]"


def fill(b: Builder, array: str, length: object, source: str) -> str:
    """No two elements move alike, so no two errors in their derivatives cancel."""
    value = f"{source}[i % n] * cos(i + {b.rng.randrange(9)}) / 2"
    return f"for (int i = 0; i < {length}; i++) {array}[i] = {value};"


def placed(b: Builder, arrays: Sequence[Array], call: int) -> list[int]:
    """Where each array starts in one workspace: after a gap, touching, or overlapping."""
    gaps = b.pick([[0], [0, 1, 5], [0, -1, -2]])
    share_of_overlaps = b.pick([0, 0.5, 1])
    starts, start, end = {}, 0, 0
    for array in b.rng.sample(arrays, len(arrays)):
        inside = b.pick([start, start + 1, start + 2, b.rng.randint(0, end)])
        start = inside if b.chance(share_of_overlaps) else max(0, end + b.pick(gaps))
        starts[array] = start
        end = max(end, start + array.length.values[call])
    return [starts[array] for array in arrays]


def lay_out_together(r: Routine) -> list[str]:
    b, workspace = r.b, r.b.fresh("workspace")
    starts = list(zip(placed(b, r.arrays, 0), placed(b, r.arrays, 1), strict=True))
    if b.chance(0.25):
        starts = [(first, first) for first, _ in starts]
    pairs = list(zip(r.arrays, starts, strict=True))
    length = max(at[call] + a.length.values[call] for a, at in pairs for call in range(2))
    lines = [allocation(r, workspace, Size.of(length)), fill(b, workspace, length, "x")]
    for array, at in pairs:
        offset = at[0] if at[0] == at[1] else hidden(b, at)
        lines.append(f"{r.real} *{array.name} = {workspace} + {offset};")
    return lines


def lay_out_apart(r: Routine) -> list[str]:
    lines = []
    for array in r.arrays:
        source = r.b.pick(["x", "x", "y", "m->weights", "m->weights", "c"])
        lines += [allocation(r, array.name, array.length)]
        lines += [fill(r.b, array.name, array.length, source)]
    return lines


def allocation(r: Routine, name: str, length: Size) -> str:
    if r.b.chance(0.25):
        return f"{r.real} {name}[{r.b.pick([length, max(length.values)])}];"
    r.cleanups.append(f"free({name});")
    return f"{r.real} *{name} = malloc({length} * sizeof({r.real}));"


def define(r: Routine, name: str, is_restricted: bool) -> None:
    pointer = f"{r.real} *{'restrict ' * is_restricted}"
    parameters = [pointer + a.name for a in r.arrays] + [f"int {size}" for size in r.sizes]
    header = f"{r.real} {name}({', '.join(parameters)}, {r.real} scale)"
    r.b.emit(f"static {r.b.pick(['', '', '', 'NOINLINE '])}{header} {{", f"{r.real} total = 0;")
    r.b.emit(*r.lines, "return total;", "}")


def argument(b: Builder, array: Array) -> str:
    if not array.may_be_null:
        return array.name
    return f"{hidden(b, b.pick([(0, 1), (1, 0), (1, 1)]))} ? {array.name} : 0"


def use(b: Builder, shape: Shape) -> list[str]:
    """Defines a routine, and returns the statements that call it."""
    r = Routine(b, "float" if b.uses_float else "double", b.pick([0, 0, 0, 0.4, 1]))
    name = b.fresh_global("routine")
    shape(r)
    is_apart = b.chance(0.5)
    define(r, name, is_apart and b.chance(0.3))
    lines = [f"int {size} = {hidden(b, size.values)};" for size in r.sizes]
    lines += lay_out_apart(r) if is_apart else lay_out_together(r)
    arguments = [argument(b, array) for array in r.arrays] + [size.text for size in r.sizes]
    scale = b.pick(["m->bias[0]", "m->bias[1]", "0.75"])
    lines.append(f"{RESULT} += {name}({', '.join(arguments)}, {scale} / 2) / 8;")
    for array in r.arrays:
        if array.is_written:
            factor = b.pick(["", "", f" * {array.name}[i]"])
            term = f"{array.name}[i]{factor} * sin(i + 1) / 8"
            lines.append(f"for (int i = 0; i < {array.length}; i++) y[i % n] += {term};")
    if b.chance(0.3):  # the reverse sweep must have kept it
        array = b.pick(r.arrays)
        lines.append(f"memset({array.name}, 0, {array.length} * sizeof({r.real}));")
    return lines + r.cleanups


def write_source(b: Builder, shapes: Sequence[Shape]) -> None:
    lines = [line for shape in shapes for line in use(b, shape)]
    parameters = "double *x, double *y, const double *c, struct model *m, double u, int n"
    b.emit(f"static double f_{b.seed}({parameters}) {{", *lines, f"return {RESULT};", "}")
