"""Addresses that escape, and come back: through a global, an integer, or code without a body.

Both `kept` and `kept_address` lead to the caller's memory or to a global from before the call.
"""

from . import arrays, control
from . import expressions as e
from .builder import Builder, Construct, need


def lend(b: Builder, variable: str, kind: str, store: str, address: str) -> None:
    """For one block, the global leads to some array, and a pointer is read back from it."""
    need(not b.scope.pure)
    control.need_nesting(b)
    before = b.fresh("before")
    with b.block("") as scope:
        b.emit(f"{kind} {before} = {variable};", store.format(e.vector(b, writable=True).text))
        scope.cleanups.append(f"{variable} = {before};")
        control.body(b)
        use(b, address)


def use(b: Builder, address: str) -> None:
    need(not b.scope.pure)
    other = e.element(b)
    arrays.declare_pointer(b, address, writable=True)
    b.emit(f"{b.scope.vectors[-1].text}[{e.index(b)}] += {e.bounded(b, 1)};")
    control.absorb(b, f"{b.scope.vectors[-1].text}[{e.index(b)}] * {other}")


def through_global(b: Builder) -> None:
    lend(b, "kept", "double *", "kept = {};", "kept")


def through_integer(b: Builder) -> None:
    store = "kept_address = (uintptr_t){} + sizeof(double);"
    lend(b, "kept_address", "uintptr_t", store, "(double *)(kept_address - sizeof(double))")


def through_opaque_code(b: Builder) -> None:
    lend(b, "kept", "double *", "keep({});", "recall()")


def from_integer(b: Builder) -> None:
    use(b, "(double *)kept_address")


def from_opaque_code(b: Builder) -> None:
    use(b, "recall()")


ALWAYS: list[Construct] = [through_global, through_integer, from_integer]
OPAQUE: list[Construct] = [through_opaque_code, from_opaque_code]
