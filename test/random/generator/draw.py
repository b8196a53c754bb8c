"""From a seed to a program, its calls and their answers."""

import random
from collections.abc import Iterator

from oracle.answer import answer
from oracle.errors import UnfitError
from program import APART, CELLS, LENGTH, SLOTS, Answer, Program

from . import (
    arrays,
    contractions,
    control,
    functions,
    hostile,
    large,
    nests,
    parallel,
    passive,
    records,
    simulations,
    state,
    sums,
    untyped,
    updates,
)
from .builder import KINDS, Builder, Request

TARGET_LINES = 36
MIN_ENTRY_LINES = 16
UNTYPED_ENTRY_LINES = 28
MIN_INPUTS_USED = 4
CALLS = {"plain": 3, "first": 3, "width": 1, "budget": 1, "second": 2, "jacobian": 2, "sparse": 4}


def draw(seed: int, request: Request) -> list[tuple[Program, Answer]]:
    """The first candidate of this seed that the oracle accepts and that computes something.

    It is called several times, as each call takes one path and costs far less than the build.
    """
    rng, suite = random.Random(seed), request.suite
    (kind,) = rng.choices(list(KINDS), list(KINDS.values()))
    while True:
        b = Builder(seed, rng, request.kind or kind)
        write_source(b, request)
        sizes = lengths(b, suite)
        first = judged(call(b, suite, next(sizes)))
        if first and inputs_used(first[0][1]) >= MIN_INPUTS_USED:
            return first + [case for n in sizes for case in judged(call(b, suite, n))]


def lengths(b: Builder, suite: str) -> Iterator[int]:
    """The `n` of each call. That of a large program is even at first, and then odd."""
    if b.is_large:
        yield from (LENGTH, b.rng.randrange(5, LENGTH, 2))
        return
    yield b.rng.randint(b.length * 2 // 3 + 1, b.length)
    for _ in range(CALLS[suite] - 1):
        yield b.rng.randint(3, b.length)


def judged(program: Program) -> list[tuple[Program, Answer]]:
    """Empty if the oracle declines."""
    try:
        return [(program, answer(program))]
    except UnfitError:
        return []


def inputs_used(expected: Answer) -> int:
    (adjoint,) = expected.shadows["reverse"]
    return sum(
        abs(before - after) > 0 for before, after in zip(adjoint.before, adjoint.after, strict=True)
    )


def call(b: Builder, suite: str, n: int) -> Program:
    rng = b.rng
    return Program(
        seed=b.seed,
        suite=suite,
        lines=tuple(b.lines),
        uses_float=b.uses_float,
        most_statements=100_000 if b.is_large else 2500,
        markers=b.markers,
        n=n,
        offsets=hostile.offsets(b, n) if b.markers else offsets(b, n),
        order=tuple(rng.randrange(n) for _ in range(LENGTH)),
        constants=numbers(rng, LENGTH),
        scratch=numbers(rng, LENGTH),
        inputs=numbers(rng, SLOTS),
        direction=numbers(rng, SLOTS),
        seeds=numbers(rng, SLOTS),
    )


def offsets(b: Builder, n: int) -> tuple[int, ...]:
    if b.is_restricted or b.chance(0.4):
        return APART
    return tuple(b.pick([0, 0, 1, 2, n - 1, n, CELLS - LENGTH]) for _ in APART)


def write_source(b: Builder, request: Request) -> None:
    b.emit(f"static double scratch_{b.seed}[{LENGTH}];", f"static int calls_{b.seed} = 0;")
    if not b.is_large:
        write_statements(b, request)
        return
    first = contractions.contraction if b.chance(0.7) else b.pick(simulations.SHAPES)
    large.write_source(b, [first, b.pick(simulations.SHAPES)][: b.pick([1, 2])])


def write_statements(b: Builder, request: Request) -> None:
    # A program with few kinds of statement uses each often enough for them to interact.
    modules = [control, arrays, records, functions, updates, passive]
    optional = [construct for module in modules for construct in module.OPTIONAL]
    share = b.pick([0.03, 0.1] if b.is_numerical else [0.2, 0.4, 0.7])
    enabled = [construct for construct in dict.fromkeys(optional) if b.chance(share)]
    b.constructs = [construct for construct in optional if construct in enabled]
    if b.is_numerical:
        b.constructs += nests.ALWAYS + sums.ALWAYS + passive.OPTIONAL * b.pick([0, 0, 2])
    else:
        b.constructs += control.ALWAYS
    if request.is_hostile:
        hostile.enable(b, request.suite)
    if request.is_hostile or request.suite in ("jacobian", "sparse"):
        state.enable(b)
    if request.is_parallel:
        b.constructs = [c for c in b.constructs if c is not control.side_effect] + parallel.ALWAYS

    records.define_struct(b)
    if b.is_untyped:
        untyped.enable(b)
    functions.define_helpers(b)
    lines = 0 if b.is_numerical else TARGET_LINES - len(b.lines)
    functions.define_entry(b, UNTYPED_ENTRY_LINES if b.is_untyped else max(MIN_ENTRY_LINES, lines))


def numbers(rng: random.Random, count: int) -> tuple[float, ...]:
    """Exact as floats, away from zero, and unlike the constants in the source."""
    signs = rng.choices([1, 1, -1], k=count)
    return tuple(sign * rng.randrange(1025, 5120, 2) / 4096 for sign in signs)
