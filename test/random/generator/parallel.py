"""OpenMP's loops. Each is free of races, and means what it would without its directives."""

from collections.abc import Iterator
from contextlib import contextmanager

from . import control
from . import expressions as e
from .builder import RESULT, Builder, Construct, Vector

SCHEDULES = ["", "", "schedule(static, 1)", "schedule(dynamic)", "schedule(guided, 2)"]
TEAMS = ["num_threads(2)", "num_threads(3)", "num_threads(n + 1)", "num_threads(2) if(n > 3)"]


@contextmanager
def shared_out(b: Builder, directive: str, result: str) -> Iterator[str]:
    """Opens a loop whose iterations can write only to what they declare. Yields its index."""
    i, copied = b.fresh("i"), [e.scalar(b), e.scalar(b)]
    b.emit(f"#pragma omp {directive} {b.pick(SCHEDULES)}")
    with b.block(f"for (int {i} = 0; {i} < n; {i}++)") as scope:
        scope.loops += 1
        scope.indices.append(i)
        scope.seal()
        for value in copied:
            control.declare_real(b, value)
        b.emit(f"double {RESULT} = {result};")
        scope.reals.append(RESULT)
        control.body(b)
        yield i


def add_to(b: Builder, total: str, guard: str) -> None:
    b.emit(*([f"#pragma omp {guard}"] if guard else []), f"{total} += sin({RESULT});")


def start(b: Builder) -> tuple[str, str, str, str]:
    """Declares a copy of the result, a sum and an array, and picks how the sum is guarded."""
    control.need_nesting(b, loops=1)
    result, total, array = b.fresh("before"), b.fresh("t"), b.fresh("a")
    b.emit(f"double {result} = {RESULT};", f"double {total} = {e.argument(b)};")
    b.emit(f"double {array}[{b.length}] = {{0.5}};")
    return result, total, array, b.pick(["", "", "atomic", "critical"])


def finish(b: Builder, total: str, array: str) -> None:
    b.scope.reals.append(total)
    b.scope.vectors.append(Vector(array, b.scope.depth))


def reduction(total: str, guard: str) -> str:
    return "" if guard else f"reduction(+: {total})"


def parallel_loop(b: Builder) -> None:
    result, total, array, guard = start(b)
    clauses = f"{b.pick(TEAMS)} {reduction(total, guard)} {b.pick(['', f'firstprivate({result})'])}"
    with shared_out(b, f"parallel for {clauses}", result) as i:
        b.emit(f"{array}[{i}] {b.pick(['=', '+='])} {e.bounded(b, 1)} * {RESULT};")
        add_to(b, total, guard)
    finish(b, total, array)


def region(b: Builder) -> None:
    """Its second loop overwrites memory that the first may have read."""
    target = e.vector(b, writable=True).text
    result, total, array, guard = start(b)
    b.emit(f"#pragma omp parallel {b.pick(TEAMS)}")
    step, j = b.fresh("step"), b.fresh("i")
    with b.block(b.pick(["", f"for (int {step} = 0; {step} < 2; {step}++)"])):
        with shared_out(b, f"for {reduction(total, guard)}", result) as i:
            b.emit(f"{array}[{i}] = {e.bounded(b, 1)} * {RESULT};")
            add_to(b, total, guard)
        b.emit(f"#pragma omp {b.pick(['single', f'for {b.pick(SCHEDULES)}'])}")
        with b.block(f"for (int {j} = 0; {j} < n; {j}++)"):
            b.emit(f"{target}[{j}] = sin({target}[{j}] + {array}[n - 1 - {j}] * {total});")
    finish(b, total, array)


ALWAYS: list[Construct] = [*[parallel_loop] * 2, *[region] * 2]
