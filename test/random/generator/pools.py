"""Pools, whose blocks hold the link of the free list at one time and any item at another."""

from . import control, dead, items
from .builder import Builder, Construct

BLOCKS = 8


def some_pool(b: Builder) -> str:
    if not b.scope.pools:
        name, size = b.fresh("pool"), f"sizeof({b.struct}) + n * sizeof(double)"
        b.emit(f"struct pool {name} = {{{size}, malloc({BLOCKS} * ({size})), 0, 0}};")
        b.scope.cleanups.append(f"free({name}.arena);")
        b.scope.pools.append(name)
    return b.pick(b.scope.pools)


def take(b: Builder) -> None:
    """Keeps a block to the end of the scope."""
    pool, item = some_pool(b), items.choose(b)
    block = items.declare(b, item, f"pool_take(&{pool})")
    b.scope.cleanups.append(f"pool_give(&{pool}, {block});")
    items.fill(b, item, block)
    dead.maybe_branch(b, block)
    items.use(b, item, block)


def take_in_turn(b: Builder) -> None:
    """Later items get the blocks of earlier ones."""
    control.need_nesting(b, loops=1)
    some_pool(b)
    with control.counting(b, b.fresh("i"), b.pick(["1", "2", "n"])):
        for _ in range(2):
            with b.block(""):
                take(b)


def prepare(_: Builder) -> list[Construct]:
    return [take, *[take_in_turn] * 2]
