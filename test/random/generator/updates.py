"""Assignments and increments whose values are used. No expression modifies one place twice."""

from . import control
from . import expressions as e
from .builder import RESULT, Builder, Construct


def update(b: Builder, place: str) -> str:
    """Changes the place, and is its old or its new value."""
    if b.chance(0.2):
        return b.pick([f"{place}++", f"{place}--", f"++{place}", f"--{place}"])
    if b.chance(0.25):
        old = b.fresh("old")
        b.emit(f"double {old} = {place};")
        b.emit(f"{place} = {old} {b.pick('++-*')} {e.bounded(b, 1)};")
        return old
    return f"({place} {b.pick(['+=', '+=', '-=', '*=', '='])} {e.bounded(b, 1)})"


def keep_value(b: Builder) -> None:
    control.declare_real(b, update(b, e.place(b)))


def chain(b: Builder) -> None:
    b.emit(f"{RESULT} {b.pick(['+=', '-=', '*='])} {update(b, e.element(b, writable=True))};")


def branch_on_value(b: Builder) -> None:
    control.need_nesting(b)
    with b.block(f"if ({update(b, e.place(b))} > {e.constant(b)})"):
        control.body(b)


def stream(b: Builder) -> None:
    to, source, left = b.fresh("to"), b.fresh("from"), b.fresh("left")
    b.emit(f"double *{to} = {e.vector(b, writable=True).text};")
    b.emit(f"const double *{source} = {e.vector(b).text};")
    step = f"*{to}++ {b.pick(['=', '+=', '*='])} *{source}++ * {e.argument(b)}"
    step = b.pick([step, f"{RESULT} += 0.25 * ({step})"])
    b.emit(f"for (int {left} = {b.pick(['n', 'n - 3'])}; {left}--;) {step};")


def compact(b: Builder) -> None:
    control.need_nesting(b, loops=1)
    target, kept = e.vector(b, writable=True).text, b.fresh("kept")
    b.emit(f"int {kept} = 0;")
    with control.counting(b, b.fresh("i")):
        b.emit(f"if ({e.condition(b)}) {target}[{kept}++] = {e.bounded(b, 1)};")
    b.scope.counters.append(kept)


OPTIONAL: list[Construct] = [*[keep_value] * 2, *[chain] * 2, branch_on_value, stream, compact]
