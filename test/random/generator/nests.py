"""The nests of numerical code: plain arithmetic at addresses that move in even steps. Only such
loops get snapshots, second versions and the tuning of plugin/tune."""

from collections.abc import Sequence

from . import arrays, control
from . import expressions as e
from .builder import RESULT, Builder, Construct, Grid, Vector, need

COUNTER_TYPES = ["int", "int", "int", "long", "unsigned", "size_t"]
PART_EXTENTS = ["n / 2", "n / 4", "n - 3", "3"]
SHAPES_OF_A_VECTOR = [("n / 3", "3"), ("3", "n / 3"), ("n / 2", "2"), ("n / 4", "n / 4")]


def over(b: Builder, i: str, end: str, start: int = 0) -> str:
    """The header of a loop over most of a range."""
    if b.chance(0.15):
        return f"for (int {i} = {end} - 1; {i} >= {start}; {i}--)"
    step = f"{i} += 2" if b.chance(0.07) else f"{i}++"
    return f"for ({b.pick(COUNTER_TYPES)} {i} = {start}; {i} < {end}; {step})"


def polynomial(b: Builder, operands: Sequence[str]) -> str:
    """Small enough to be fed back."""

    def term() -> str:
        factor = b.pick([*operands * 4, e.argument(b), f"sin({b.pick(operands)})"])
        return f"{b.pick(operands)} * {factor}" if b.chance(0.8) else b.pick(operands)

    terms = [term() for _ in range(b.pick([1, 2, 2, 3]))]
    return f"{b.pick([0.375, 0.5])} * ({b.pick([' + ', ' - ']).join(terms)})"


def assign(b: Builder, place: str, operands: Sequence[str]) -> str:
    return f"{place} {b.pick(['=', '=', '=', '+=', '-='])} {polynomial(b, operands)};"


def target_and_source(b: Builder) -> tuple[str, str]:
    """Mostly two different arrays."""
    target = e.vector(b, writable=True).text
    others = [v.text for v in b.scope.vectors[1:] if v.text != target]
    return target, b.pick(others) if others and b.chance(0.85) else target


def new_grid(b: Builder, rows: str, columns: str) -> Grid:
    name, i, j = b.fresh("g"), b.fresh("i"), b.fresh("i")
    grid, size = Grid(name, rows, columns), f"({rows}) * ({columns}) + 1"
    kind = "float" if b.uses_float and b.chance(0.6) else "double"
    if b.chance(0.5):
        b.emit(f"{kind} *{name} = malloc(({size}) * sizeof({kind}));")
        b.scope.cleanups.append(f"free({name});")
    else:
        b.emit(f"{kind} {name}[{b.pick([b.length**2, size])}];")
    value = f"{e.vector(b).text}[{i}] * {e.vector(b).text}[{j}]"
    loops = f"for (int {i} = 0; {i} < {rows}; {i}++) for (int {j} = 0; {j} < {columns}; {j}++)"
    b.emit(f"{loops} {grid.at(i, j)} = {b.pick([value, value, f'cos({i} + 3 * {j})'])};")
    b.scope.grids.append(grid)
    return grid


def declare_grid(b: Builder) -> None:
    need(b.scope.loops < 2)
    new_grid(b, *b.rng.sample(["n", b.pick(PART_EXTENTS)], 2))


def some_grid(b: Builder) -> Grid:
    need(b.scope.loops < 2)
    if b.chance(0.3):
        vector = e.vector(b)
        return Grid(vector.text, *b.pick(SHAPES_OF_A_VECTOR), vector.writable)
    if not b.scope.grids:
        declare_grid(b)
    return b.pick(b.scope.grids)


def stencil(b: Builder) -> None:
    (target, source), i = target_and_source(b), b.fresh("i")
    before, after = b.pick([(1, 1), (1, 1), (0, 1), (1, 0), (2, 0), (2, 2), (0, 0)])
    operands = [f"{source}[{i} + {shift}]" for shift in range(after + 1)]
    operands += [f"{source}[{i} - {shift + 1}]" for shift in range(before)]
    operands += [f"{e.vector(b).text}[{i}]"] * b.pick([0, 1])
    places = [f"{target}[{i}]"] * 4 + [f"{target}[{i} + {after}]", f"{target}[n - 1 - {i}]"]
    steps = [assign(b, b.pick(places), operands) for _ in range(b.pick([1, 1, 1, 2]))]
    b.emit(f"{over(b, i, f'n - {after}', before)} {{ {' '.join(steps)} }}")


def plane_stencil(b: Builder) -> None:
    source, i, j = some_grid(b), b.fresh("i"), b.fresh("i")
    alike = [g for g in b.scope.grids if g == Grid(g.text, source.rows, source.columns)]
    others = [grid for grid in alike if grid != source or b.chance(0.2)]
    target = b.pick(others) if others else new_grid(b, source.rows, source.columns)
    near = [(i, j), (f"{i} - 1", j), (f"{i} + 1", j), (i, f"{j} - 1"), (i, f"{j} + 1")]
    loops = " ".join(
        f"for (int {k} = 1; {k} < {end} - 1; {k}++)"
        for k, end in [(i, source.rows), (j, source.columns)]
    )
    b.emit(f"{loops} {assign(b, target.at(i, j), [source.at(*place) for place in near])}")
    if source.writable and b.chance(0.5):
        b.emit(f"{loops} {source.at(i, j)} = {target.at(i, j)};")
    b.emit(f"{loops} {RESULT} += 0.125 * {target.at(i, j)} * {source.at(i, j)};")


def matrix_times_vector(b: Builder) -> None:
    target, source = target_and_source(b)
    grid, i, j, total = some_grid(b), b.fresh("i"), b.fresh("i"), b.fresh("sum")
    rows, columns, entry = b.pick(
        [(grid.rows, grid.columns, grid.at(i, j)), (grid.columns, grid.rows, grid.at(j, i))]
    )
    outer, inner = over(b, i, rows), over(b, j, columns)
    product = f"{entry} * {source}[{j}]"
    if b.chance(0.3):
        loops = " ".join(b.rng.sample([outer, inner], 2))
        b.emit(f"{loops} {target}[{i}] += 0.25 * {product};")
        return
    with b.block(outer):
        b.emit(f"double {total} = {b.pick(['0', '0', f'{source}[{i}]'])};")
        b.emit(f"{inner} {total} {b.pick(['+=', '-='])} {product};")
        b.emit(f"{target}[{i}] = {b.pick([f'0.25 * {total}', f'tanh({total})'])};")


def rank_one_update(b: Builder) -> None:
    left, right = target_and_source(b)
    grid, i, j = some_grid(b), b.fresh("i"), b.fresh("i")
    target = grid if grid.writable else new_grid(b, grid.rows, grid.columns)
    operands = [f"{left}[{i}]", f"{right}[{j}]", grid.at(i, j), grid.at(i, "0"), grid.at("0", j)]
    loops = f"{over(b, i, grid.rows)} {over(b, j, grid.columns)}"
    b.emit(f"{loops} {assign(b, target.at(i, j), operands)}")


def pairs(b: Builder) -> None:
    """Forces between bodies, convolutions and triangular solves."""
    need(b.scope.loops < 2)
    (target, source), i, j = target_and_source(b), b.fresh("i"), b.fresh("i")
    other = e.vector(b).text
    rows, columns, operands = b.pick(
        [
            ("n", "n", [f"{source}[{i}]", f"{source}[{j}]", f"{other}[{j}]"]),
            ("n", i, [f"{target}[{j}]", f"{source}[{i} - {j}]"]),
            ("n - n / 3", "n / 3", [f"{source}[{i} + {j}]", f"{other}[{j}]"]),
        ]
    )
    step = f"{target}[{i}] += 0.125 * {polynomial(b, operands)};"
    reaction = b.pick(["", "", f" {target}[{j}] -= 0.125 * {polynomial(b, operands)};"])
    b.emit(f"{over(b, i, rows)} {over(b, j, columns)} {{ {step}{reaction} }}")


def recurrence(b: Builder) -> None:
    (target, source), i, carried = target_and_source(b), b.fresh("i"), b.fresh("t")
    operands = [f"{source}[{i}]", carried]
    steps = [assign(b, f"{target}[{i}]", operands), assign(b, carried, operands)]
    b.emit(f"double {carried} = {e.argument(b)};")
    b.emit(f"{over(b, i, 'n')} {{ {' '.join(b.rng.sample(steps, 2))} }}")
    b.scope.reals.append(carried)


def reduction(b: Builder) -> None:
    i, total, first = b.fresh("i"), b.fresh("t"), e.vector(b).text
    term = polynomial(b, [f"{first}[{i}]", f"{e.vector(b).text}[{i}]"])
    largest = f"if ({first}[{i}] > {total}) {total} = {first}[{i}]"
    step = b.pick([*[f"{total} += {term}"] * 3, f"{total} *= 1 + 0.25 * {term}", largest])
    b.emit(f"double {total} = {e.argument(b)};")
    b.emit(f"{over(b, i, b.pick(['n', 'n', *PART_EXTENTS]))} {step};")
    b.scope.reals.append(total)


def pivot(b: Builder) -> None:
    """Moves the largest element to the front, and scales by it."""
    target, best, i, j = e.vector(b, writable=True).text, b.fresh("k"), b.fresh("i"), b.fresh("i")
    b.emit(f"int {best} = 0;")
    b.emit(f"{over(b, i, 'n', 1)} if ({target}[{i}] > {target}[{best}]) {best} = {i};")
    arrays.swap(b, "double ", f"{target}[0]", f"{target}[{best}]")
    b.emit(f"{over(b, j, 'n', b.pick([0, 1]))} {target}[{j}] /= 1 + {target}[0] * {target}[0];")
    b.scope.indices.append(best)


def insertion_sort(b: Builder) -> None:
    control.need_nesting(b, loops=2)
    target, i, j, held = e.vector(b, writable=True).text, b.fresh("i"), b.fresh("k"), b.fresh("t")
    with control.counting(b, i):
        b.emit(f"double {held} = {target}[{i}];", f"int {j} = {i};")
        goes_on = f"{j} > 0 && {target}[{j} - 1] > {held}"
        b.emit(f"for (; {goes_on}; {j}--) {target}[{j}] = {target}[{j} - 1];")
        b.emit(f"{target}[{j}] = {held};")


def copy(b: Builder) -> None:
    (target, source), i = target_and_source(b), b.fresh("i")
    by_loop = f"{over(b, i, 'n')} {target}[{i}] = {source}[{i}];"
    b.emit(b.pick([by_loop, f"memmove({target}, {source}, {arrays.BYTES});"]))


def workspace(b: Builder) -> None:
    b.first_that_fits([arrays.stack_array, arrays.heap_array, arrays.variable_length_array])


def time_loop(b: Builder) -> None:
    """Each round computes one array from another, and then overwrites that or swaps the two."""
    need(b.scope.loops == 0)
    control.need_nesting(b)
    state = e.vector(b, writable=True).text
    workspace(b)
    spare, swaps = b.scope.vectors[-1].text, b.chance(0.3)
    if swaps:
        arrays.declare_pointer(b, state, writable=True)
        arrays.declare_pointer(b, spare, writable=True)
        state, spare = (v.text for v in b.scope.vectors[-2:])
    with control.counting(b, b.fresh("i"), b.pick(["2", "3", "n / 3", "n / 4"])) as scope:
        everything = scope.vectors
        for target, source in [(spare, state), (state, spare)][: 1 if swaps else 2]:
            scope.vectors = [Vector(target, 0), Vector(source, 0, writable=False)]
            b.first_that_fits(KERNELS)
        scope.vectors = everything
        if swaps:
            arrays.swap(b, "double *", state, spare)
        if b.chance(0.4):
            scope.allow("break", "continue")
            control.statements(b, 1)


KERNELS: list[Construct] = [
    *[stencil] * 4,
    plane_stencil,
    *[matrix_times_vector] * 3,
    rank_one_update,
    *[pairs] * 2,
    recurrence,
    reduction,
    copy,
]
ALWAYS: list[Construct] = [
    *KERNELS,
    *[time_loop] * 5,
    *[workspace] * 2,
    declare_grid,
    pivot,
    insertion_sort,
    *[control.assignment] * 2,
    control.branch,
]
