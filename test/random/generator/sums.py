"""Sums over loops that the planner can reverse eagerly, and loops that just fail to be such."""

from . import arrays, control, nests, passive
from . import expressions as e
from .builder import RESULT, Builder, Construct, Vector


def fill(b: Builder, space: str) -> None:
    """Mostly leaves nothing of what the iteration before has written."""
    i = b.fresh("i")
    value = nests.polynomial(b, [f"{e.vector(b).text}[{i}]", e.element(b)])
    end = b.pick([*["n"] * 6, "n - 1", "n / 2", b.scope.indices[-1]])
    loop = f"{nests.over(b, i, end, b.pick([0, 0, 0, 0, 1]))} {space}[{i}] = {value};"
    whole = f"memset({space}, 0, {arrays.BYTES});"
    b.emit(b.pick([*[loop] * 4, whole, f"if ({e.comparison(b)}) {loop}"]))


def add_term(b: Builder, total: str) -> None:
    term = nests.polynomial(b, [RESULT, e.element(b), e.element(b)])
    plain = [f"{total} += {term};", f"{total} -= {term};", f"{total} = {term} + {total};"]
    others = [
        f"if ({e.comparison(b)}) {total} += {term};",
        f"{total} = {term} - {total};",
        f"{total} = 0.5 * {total} + {term};",
        f"{total} = {e.comparison(b)} ? {term} : {total};",
    ]
    b.emit(b.pick(plain * 3 + others))


def sum_loop(b: Builder) -> None:
    spaces = []
    for _ in range(b.pick([0, 1, 1, 2])):
        nests.workspace(b)
        spaces.append(b.scope.vectors.pop().text)
    has_state = b.chance(0.25)  # that passes between iterations, and has no derivative
    if has_state:
        passive.new_coefficients(b)
    state = b.scope.coefficients[-1:]
    totals, start = [b.fresh("t") for _ in range(b.pick([1, 1, 2]))], b.fresh("before")
    b.emit(*(f"double {total} = {e.argument(b)};" for total in totals))
    b.emit(f"double {start} = {e.argument(b)};")
    factor = b.pick([e.constant(b), "1.0 / n", start, e.variable(b)])
    with control.counting(b, b.fresh("i"), b.pick(["3", "n / 2", "n / 4", "n"])) as scope:
        if b.chance(0.85):
            scope.seal()
        scope.exits, scope.coefficients = {}, state
        b.emit(f"double {RESULT} = {start};")
        scope.reals.append(RESULT)
        for space in spaces:
            fill(b, space)
            scope.vectors.append(Vector(space, scope.depth - 1))
        if has_state and scope.loops == 1:
            passive.weighted_sum(b)
            passive.store(b)
        else:
            control.body(b)
        for total in totals:
            add_term(b, total)
    b.emit(*(f"{RESULT} {b.pick(['+=', '-='])} {total} * {factor};" for total in totals))
    if spaces and b.chance(0.1):
        b.emit(f"{RESULT} += {b.pick(spaces)}[{e.index(b)}];")


def inner_sum_loop(b: Builder) -> None:
    control.need_nesting(b, loops=1)
    sum_loop(b)


ALWAYS: list[Construct] = [inner_sum_loop]
