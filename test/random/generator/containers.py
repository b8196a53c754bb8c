"""Sequences whose element size only the run knows, and swaps that know only a size."""

from collections.abc import Iterator

from . import arrays, control, dead, items
from . import expressions as e
from .builder import Builder, Construct
from .items import Item

SWAPS = ["swap_bytes", "swap_blocks"]


def each_variant(b: Builder, flag: str, variants: list[Item]) -> Iterator[Item]:
    """Yields one item, or each of two in its own branch."""
    if len(variants) == 1:
        yield variants[0]
        return
    for opener, item in zip([f"if ({flag})", "else"], variants, strict=True):
        with b.block(opener):
            yield item


def sequence(b: Builder) -> None:
    control.need_nesting(b, loops=1)
    name, flag, i = b.fresh("s"), b.fresh("flag"), b.fresh("i")
    variants = [items.choose(b) for _ in range(b.pick([1, 2]))]
    size = variants[0].size
    if variants[1:]:
        b.emit(f"int {flag} = {e.comparison(b)};")
        size = f"{flag} ? {size} : {variants[1].size}"
    b.emit(f"struct sequence {name} = {{{size}, 0, 0}};")
    b.scope.cleanups.append(f"free({name}.bytes);")
    with control.counting(b, i):
        for item in each_variant(b, flag, variants):
            element = items.declare(b, item)
            items.fill(b, item, element)
            b.emit(f"sequence_insert(&{name}, {b.pick([i, '0', f'{i} / 2'])}, {element});")
    dead.maybe_branch(b, f"{name}.bytes")
    rearrange(b, name)
    with control.counting(b, i) as scope:
        scope.allow("break", "continue")
        for item in each_variant(b, flag, variants):
            items.use(b, item, items.declare(b, item, f"sequence_at(&{name}, {i})"))
        if b.chance(0.5):
            rearrange(b, name)


def rearrange(b: Builder, name: str) -> None:
    first, second = (f"sequence_at(&{name}, {e.index(b)})" for _ in range(2))
    moves = [
        f"sequence_move(&{name}, {e.index(b)}, {e.index(b)});",
        f"{b.pick(SWAPS)}({first}, {second}, {name}.size);",
        f"memmove({first}, {second}, {name}.size);",
    ]
    b.emit(b.pick(moves))


def swap_numbers(b: Builder) -> None:
    if b.scope.float_arrays and b.chance(0.5):
        kind, rows = "float", b.scope.float_arrays
    else:
        kind, rows = "double", [e.vector(b, writable=True).text for _ in range(2)]
    size = f"{b.pick(['1', '2', '(n - 1)'])} * sizeof({kind})"
    b.emit(f"{b.pick(SWAPS)}({b.pick(rows)}, {b.pick(rows)} + 1, {size});")


def swap_pointers(b: Builder) -> None:
    first, second = arrays.exchangeable_pointers(b)
    b.emit(f"{b.pick(SWAPS)}(&{first.text}, &{second.text}, sizeof(double *));")


def swap_records(b: Builder) -> None:
    first = b.pick([record for record in b.scope.records if record.assignable])
    second = b.pick([r for r in b.scope.records if r.assignable and r.depth == first.depth])
    b.emit(f"{b.pick(SWAPS)}(&{first.text}, &{second.text}, sizeof({b.struct}));")


def prepare(_: Builder) -> list[Construct]:
    return [*[sequence] * 3, swap_numbers, swap_pointers, swap_records]
