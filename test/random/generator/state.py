"""State that a call both reads and changes, so that a second run would compute something else.

It lies in globals, and behind a pointer that a Jacobian is given without a marker.
"""

from . import control, passive
from . import expressions as e
from .builder import Builder, need

HISTORY = "m->history"


def advance(b: Builder) -> None:
    """A clock."""
    need(not b.scope.pure)
    array = HISTORY if HISTORY in b.scope.coefficients and b.chance(0.7) else f"scratch_{b.seed}"
    clock = f"{array}[{e.index(b)}]"
    b.emit(f"{clock} = 0.75 * {clock} + {e.constant(b)};")
    control.absorb(b, f"{clock} * {e.element(b)}")


def count(b: Builder) -> None:
    need(not b.scope.pure)
    name = b.fresh("k")
    b.emit(f"int {name} = calls_{b.seed}++ % 5;")
    control.absorb(b, f"{e.element(b)} / (1 + {name})")
    b.scope.counters.append(name)


def first_use(b: Builder) -> None:
    """A cache, which is empty on entry."""
    need(not b.scope.pure)
    cache = f"scratch_{b.seed}[{b.pick([0, 1, 2])}]"
    b.emit(f"if (calls_{b.seed}++ == 0) {cache} = {e.bounded(b)};")
    control.absorb(b, cache)


def enable(b: Builder) -> None:
    b.has_state = True
    b.favour([*[advance] * 3, count, first_use, passive.exchange], 0.25)
