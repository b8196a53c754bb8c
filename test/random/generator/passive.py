"""Memory that changes but never carries a derivative. The reverse sweep has nothing to do for its
stores, and yet needs what they overwrite."""

from . import arrays, control
from . import expressions as e
from .builder import RESULT, Builder, Construct, Vector, need


def value(b: Builder) -> str:
    """Depends on no input."""
    forms = [f"{e.constant(b)} / (1 + {e.integer(b)})", f"cos({e.integer(b)})", e.constant(b)]
    return b.pick(forms + [f"1 - 0.5 * {name}[{e.index(b)}]" for name in b.scope.coefficients])


def new_coefficients(b: Builder) -> None:
    name, i = b.fresh("w"), b.fresh("i")
    if b.chance(0.3):
        b.emit(f"double *{name} = malloc({arrays.BYTES});")
        b.scope.cleanups.append(f"free({name});")
    else:
        b.emit(f"double {name}[{b.length}];")
    b.emit(f"for (int {i} = 0; {i} < n; {i}++) {name}[{i}] = cos({i}) * {value(b)};")
    b.scope.coefficients.append(name)
    b.scope.vectors.append(Vector(name, b.scope.depth, writable=False))


def new_permutation(b: Builder) -> None:
    name, i = b.fresh("order"), b.fresh("i")
    b.emit(f"int {name}[{b.length}];")
    b.emit(f"for (int {i} = 0; {i} < n; {i}++) {name}[{i}] = ({i} * 5 + {e.integer(b)}) % n;")
    b.scope.tables.append(name)
    b.scope.permutations.append(name)


def retyped_array(b: Builder) -> None:
    """One allocation holds numbers, and then indices."""
    control.need_nesting(b)
    space, numbers, order, i = b.fresh("h"), b.fresh("a"), b.fresh("order"), b.fresh("i")
    b.emit(f"void *{space} = malloc({arrays.BYTES});")
    b.scope.cleanups.append(f"free({space});")
    with b.block("") as scope:
        b.emit(f"double *{numbers} = {space};")
        arrays.initialise(b, numbers)
        scope.vectors.append(Vector(numbers, scope.depth))
        control.body(b)
        arrays.for_each(b, f"{RESULT} += 0.25 * {numbers}[{{i}}] * {{value}}")
    b.emit(f"{b.pick(['int', 'long'])} *{order} = {space};")
    b.emit(f"for (int {i} = 0; {i} < n; {i}++) {order}[{i}] = ({i} * 7 + 1) % n;")
    b.scope.tables.append(order)


def weighted_sum(b: Builder) -> None:
    """Reads them more often than they are written, which is where undoing a store pays."""
    control.need_nesting(b, loops=1)
    if not b.scope.coefficients:
        new_coefficients(b)
    weights, i, j = b.pick(b.scope.coefficients), b.fresh("i"), b.fresh("i")
    with control.counting(b, i, b.pick(["n", "3"])), control.counting(b, j):
        position = b.pick([e.index(b), f"({i} + {j}) % n"])
        b.emit(f"{RESULT} = 0.875 * {RESULT} + 0.25 * {weights}[{position}] * {e.element(b)};")
    if b.chance(0.75):
        b.first_that_fits([guarded_store, guarded_store, exchange])


def store(b: Builder) -> None:
    name = b.pick(b.scope.coefficients + b.scope.permutations)
    stored = e.index(b) if name in b.scope.permutations else value(b)
    b.emit(f"{name}[{e.index(b)}] = {stored};")


def guarded_store(b: Builder) -> None:
    need(b.scope.coefficients or b.scope.permutations)
    control.need_nesting(b)
    with b.block(f"if ({e.condition(b)})") as scope:
        store(b)
        if scope.exits and b.chance(0.8):
            control.maybe_jump(b, b.pick(list(scope.exits)))


def exchange(b: Builder) -> None:
    """Uses each old value after its store."""
    control.need_nesting(b, loops=1)
    name, old, i = b.pick(b.scope.coefficients), b.fresh("old"), b.fresh("i")
    with control.counting(b, i):
        b.emit(f"double {old} = {name}[{i}];", f"{name}[{i}] = {value(b)};")
        b.emit(f"{RESULT} += {old} * {e.element(b)};")


def refresh(b: Builder) -> None:
    need(b.scope.coefficients or b.scope.permutations)
    control.need_nesting(b, loops=1)
    with control.counting(b, b.fresh("i")) as scope:
        scope.allow("break", "continue")
        b.first_that_fits([store, guarded_store])


OPTIONAL: list[Construct] = [
    new_coefficients,
    new_permutation,
    retyped_array,
    *[weighted_sum] * 2,
    store,
    *[guarded_store] * 4,
    refresh,
]
