"""Sums of products in large programs. A contraction is three tensors that are indexed by its axes;
any of them may be the one that is added to, so each form stands for its adjoints too."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .large import Routine, Size
from .nests import over

LONGEST_SIDE = 40
MOST_PRODUCTS = [4000, 7000, 10_000]
TAPS = (1, 5)

# The dimensions of each tensor. Two axes in one dimension are added; p and q run over a filter.
FORMS = [
    *[("i j", "i k", "k j")] * 7,
    *[("i", "i k", "k")] * 2,
    ("h i j", "h i k", "h k j"),
    ("h i j", "h i k", "k j"),
    ("i", "ip", "p"),
    *[("j i", "k ip", "j k p")] * 2,
    ("k i j", "ip jq", "k p q"),
    ("h i j", "k ip jq", "h k p q"),
]

Positions = Mapping[str, str]  # of each axis


@dataclass(frozen=True)
class Dimension:
    steps: Mapping[str, int]  # by axis
    extent: Size
    is_flipped: bool

    def index(self, at: Positions) -> str:
        terms = [at[axis] if k == 1 else f"{k} * {at[axis]}" for axis, k in self.steps.items()]
        return " - ".join([str(self.extent - 1), *terms]) if self.is_flipped else " + ".join(terms)


@dataclass(frozen=True)
class Tensor:
    name: str
    dimensions: Sequence[Dimension]

    def at(self, at: Positions) -> str:
        index = self.dimensions[0].index(at)
        for dimension in self.dimensions[1:]:
            index = f"({index}) * {dimension.extent} + ({dimension.index(at)})"
        return f"{self.name}[{index}]"


class Nest:
    """The loops of a contraction. One axis may be cut into blocks, which are unrolled or tiled."""

    def __init__(self, r: Routine, axes: Sequence[str]) -> None:
        self.r, b = r, r.b
        self.cut, self.block = b.pick(axes), b.pick([1, 1, 1, 2, 3, 4, 8])
        self.is_plain = b.chance(0.7)  # too many oddities at once, and no nest would be tuned
        shortest = b.pick([1, 9, 17])
        sides = {a: b.rng.randint(*TAPS if a in "pq" else (shortest, LONGEST_SIDE)) for a in axes}
        most = b.pick(MOST_PRODUCTS)
        while math.prod(sides.values()) > most:
            sides[b.rng.choices(axes, [sides[a] ** 2 - 1 for a in axes])[0]] -= 1
        self.block = min(self.block, sides[self.cut])
        sides[self.cut] //= self.block
        self.counts = {axis: r.size(side) for axis, side in sides.items()}
        self.is_tiled = self.block > 1 and b.chance(0.3)

    def is_odd(self) -> bool:
        return not self.is_plain and self.r.b.chance(0.15)

    def extent(self, axis: str) -> Size:
        return self.counts[axis] * (self.block if axis == self.cut else 1)

    def tensor(self, form: str, is_written: bool = False) -> Tensor:
        b, words = self.r.b, form.split()
        dimensions, length = [], Size.of(1)
        for axes in b.rng.sample(words, len(words)) if b.chance(0.6) else words:
            steps = {axis: 2 if self.is_odd() else 1 for axis in axes}
            extent = self.extent(axes[0]) * steps[axes[0]] + b.pick([0, 0, 0, 0, 1, 3])
            for axis in axes[1:]:
                extent += (self.extent(axis) - 1) * steps[axis]
            dimensions.append(Dimension(steps, extent, self.is_odd()))
            length = extent * length
        return Tensor(self.r.array(length, is_written), dimensions)

    def loop(self, counter: str, count: Size) -> str:
        plain = f"for (int {counter} = 0; {counter} < {count}; {counter}++)"
        return plain if self.is_plain else over(self.r.b, counter, count.text)

    def loops(self, axes: Sequence[str]) -> list[str]:
        """In any order."""
        headers = [self.loop(axis, self.counts[axis]) for axis in axes]
        if self.is_tiled and self.cut in axes:
            headers.append(self.loop("t", Size.of(self.block)))
        return self.r.b.rng.sample(headers, len(headers))

    def copies(self, axes: Sequence[str]) -> list[Positions]:
        """The positions of those axes in each copy of an unrolled statement."""
        plain = {axis: axis for axis in axes}
        if self.block == 1 or self.cut not in axes:
            return [plain]
        within: Sequence[object] = ["t"] if self.is_tiled else range(self.block)
        return [plain | {self.cut: f"({self.block} * {self.cut} + {k})"} for k in within]


def additions(r: Routine, sums: Mapping[str, Sequence[str]]) -> list[str]:
    """Statements that add its products to each sum."""
    b = r.b
    signs = b.pick(["+", "+", "+", "-", "-", "+-", "++-"])
    form = b.pick(["apart", "apart", "chained", "grouped"])
    lines = []
    for target, products in sums.items():
        signed = list(zip(itertools.cycle(signs), products))
        chain = " ".join(f"{sign} {product}" for sign, product in signed)
        if form == "apart":
            lines += [f"{target} {sign}= {product};" for sign, product in signed]
        elif form == "chained":
            lines.append(f"{target} = {target} {chain};")
        else:
            lines.append(f"{target} += {chain.removeprefix('+ ')};")
    return lines


def starts(nest: Nest, out: Tensor, rows: Sequence[Positions]) -> list[str]:
    """What the sum of each row starts from."""
    r, axis = nest.r, nest.r.b.pick(list(rows[0]))
    form = r.b.pick(["0", "0", "scale", "{out}", "{bias}[{i}]", *["{bias} ? {bias}[{i}] : 0"] * 2])
    bias = r.array(nest.extent(axis), may_be_null="?" in form) if "bias" in form else ""
    return [form.format(out=out.at(row), bias=bias, i=row[axis]) for row in rows]


def contraction(r: Routine) -> None:
    b, form = r.b, r.b.pick(FORMS)
    written, *read = b.rng.sample(form, 3) if b.chance(0.35) else form
    axes = sorted(set("".join(form)) - {" "})
    outer, depth = [a for a in axes if a in written], [a for a in axes if a not in written]
    nest = Nest(r, axes)
    out, left, right = nest.tensor(written, is_written=True), *map(nest.tensor, read)
    rows, terms = nest.copies(outer), nest.copies(depth)
    factor = b.pick([*[""] * 16, *["scale * "] * 4])
    products = [
        [f"{factor}{left.at({**row, **term})} * {right.at({**row, **term})}" for term in terms]
        for row in rows
    ]
    places = [out.at(row) for row in rows]
    if b.chance(0.45):  # all loops in any order
        loops = nest.loops(axes)
        r.open(loops)
        r.emit(*additions(r, dict(zip(places, products, strict=True))))
        r.close(len(loops))
        return

    in_registers, loops = b.chance(0.7), nest.loops(outer)
    sums = [b.fresh("sum") for _ in rows] if in_registers else places
    r.open(loops)
    for total, start in zip(sums, starts(nest, out, rows), strict=True):
        r.emit(f"{f'{r.real} ' * in_registers}{total} = {start};")
    inner = nest.loops(depth)
    r.open(inner)
    r.emit(*additions(r, dict(zip(sums, products, strict=True))))
    r.close(len(inner))
    ends = ["{out} = {sum};"] * 3 + [
        "{out} += scale * {sum};",
        "{out} = {sum} / (1 + {sum} * {sum});",
    ]
    end = b.pick([*ends, "total += {sum} * {out} / 8;"])
    if in_registers or b.chance(0.3):
        r.emit(*(end.format(out=p, sum=total) for p, total in zip(places, sums, strict=True)))
    r.close(len(loops))
