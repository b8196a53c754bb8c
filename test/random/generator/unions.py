"""Tagged unions of a pointer and numbers, copied as a whole: the function's and the caller's."""

from . import containers, control, dead, items
from . import expressions as e
from .builder import Builder, Construct, need


def move(b: Builder, to: str, source: str) -> None:
    moves = [
        f"{to} = {source};",
        f"{to} = value_times({source}, {e.bounded(b, 1)});",
        f"{to}.as = {source}.as; {to}.tag = {source}.tag;",
        f"memmove(&{to}, &{source}, sizeof(struct value));",
        f"{b.pick(containers.SWAPS)}(&{to}, &{source}, sizeof(struct value));",
    ]
    b.emit(b.pick(moves))


def own_values(b: Builder) -> None:
    control.need_nesting(b, loops=1)
    name, i = b.fresh("values"), b.fresh("i")
    if b.chance(0.5):
        b.emit(f"struct value {name}[{b.pick(['n', b.length])}];")
    else:
        b.emit(f"struct value *{name} = malloc(n * sizeof(struct value));")
        b.scope.cleanups.append(f"free({name});")
    with control.counting(b, i):
        b.emit(f"{name}[{i}] = {items.tagged_value(b)};")
    dead.maybe_branch(b, name)
    with control.counting(b, i) as scope:
        scope.allow("break", "continue")
        move(b, f"{name}[{i}]", f"{name}[{e.index(b)}]")
        control.statements(b, 1)
        control.absorb(b, f"value_at({name}[{e.index(b)}], {e.index(b)})")


def callers_values(b: Builder) -> None:
    """Each keeps its tag, or its shadow would have to hold both a pointer and a seed on entry."""
    need("m->bias[0]" in b.scope.reals)
    control.need_nesting(b, loops=1)
    name, held, i = b.fresh("values"), b.fresh("held"), b.fresh("i")
    b.emit(f"struct value *{name} = m->user;")
    dead.maybe_branch(b, name)
    with control.counting(b, i):
        place = f"{name}[{i} % 2]"
        b.emit(f"struct value {held} = value_times({place}, {e.bounded(b, 1)});")
        if b.chance(0.7):
            move(b, place, held)
        control.absorb(b, f"value_at({held}, {e.index(b)})")
    b.scope.reals.append(f"{name}[0].as.number")


def prepare(_: Builder) -> list[Construct]:
    return [*[own_values] * 2, callers_values]
