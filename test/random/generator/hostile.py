"""Calls that break no rule of C, and yet what an analysis would like to assume: any argument may
have any marker, and point into another, into a global, or where a global pointer does."""

from program import APART, CELLS, LENGTH

from . import escapes, singular
from .builder import Builder

OF_ARRAYS = [*["dup"] * 4, "const", "const", "context", "context", "scratch"]
OF_MODEL = [*["dup"] * 3, "const", "context", "context"]
OF_CONSTANTS = [*["const"] * 3, "context", "context", "scratch"]


def enable(b: Builder, suite: str) -> None:
    if suite == "jacobian":  # x, y and the model are its inputs and outputs
        b.markers = ("dup", "dup", "dup", b.pick(OF_CONSTANTS))
    else:
        b.markers = tuple(map(b.pick, [OF_ARRAYS, OF_ARRAYS, OF_MODEL, [*OF_CONSTANTS, "dup"]]))
    b.is_restricted, b.uses_kept = False, b.chance(0.5)
    if b.uses_kept:
        b.favour(escapes.ALWAYS + escapes.OPAQUE * b.chance(0.2), 0.2)
    if b.chance(0.4):
        b.favour(singular.ALWAYS, 0.15)


def offsets(b: Builder, n: int) -> tuple[int, ...]:
    """Few overlaps in one call, since an error for one would hide a wrong number for another."""
    markers, chosen = [*b.markers, *["context"] * b.uses_kept], list(APART)
    for _ in range(b.pick([0, 1, 1, 1, 2, 3])):
        moved, other = b.rng.sample(range(len(markers)), 2)
        if markers[moved] != "dup" and b.chance(0.25):
            chosen[moved] = CELLS + min(b.pick([0, 1]), LENGTH - n)
        else:
            chosen[moved] = min(APART[other] + b.pick([0, 0, 0, 1, 2, n - 1]), CELLS - n)
    return tuple(chosen)
