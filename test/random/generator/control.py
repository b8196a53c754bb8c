"""Assignments and control flow."""

from collections.abc import Iterator
from contextlib import contextmanager

from . import expressions as e
from .builder import RESULT, Builder, Construct, Scope, need

MAX_DEPTH = 4
MAX_LOOPS = 2


def statements(b: Builder, count: int) -> None:
    """At least one statement, and then a use of what they declared."""
    reals, vectors = len(b.scope.reals), len(b.scope.vectors)
    for written in range(count):
        if written == 0 or b.has_room():
            b.first_that_fits(b.constructs if b.has_room() else [assignment])
    elements = [f"{vector.text}[{e.index(b)}]" for vector in b.scope.vectors[vectors:]]
    declared = b.scope.reals[reals:] + elements
    terms = [f"{value} * {e.argument(b)}" for value in declared if b.chance(0.8)]
    if terms:
        b.emit(f"{RESULT} += sin({' + '.join(terms[-4:])});")


def body(b: Builder) -> None:
    statements(b, b.pick([1, 2, 2, 3]))


def need_nesting(b: Builder, loops: int = 0) -> None:
    need(b.scope.depth < MAX_DEPTH and b.scope.loops + loops <= MAX_LOOPS)


def loop_body(b: Builder, opener: str, index: str | None = None, closer: str = "}") -> None:
    with b.block(opener, closer) as scope:
        scope.loops += 1
        scope.indices += [index] if index else []
        scope.allow("break", "continue")
        body(b)


@contextmanager
def counting(b: Builder, i: str, end: str = "n") -> Iterator[Scope]:
    """Opens a loop from 0 to `end`, which is at most `n`."""
    with b.block(f"for (int {i} = 0; {i} < {end}; {i}++)") as scope:
        scope.loops += 1
        scope.indices.append(i)
        yield scope


def absorb(b: Builder, value: str) -> None:
    """Makes the result depend on the value."""
    b.emit(f"{RESULT} += 0.5 * sin({value} * {e.argument(b)});")


def assignment(b: Builder) -> None:
    if b.chance(0.15):
        b.emit(f"{e.place(b)} {b.pick(['*=', '/='])} 1 + 0.5 * sin({e.real(b, 1)});")
    else:
        b.emit(f"{e.place(b)} {b.pick(['=', '=', '+=', '-='])} {e.bounded(b)};")


def declare_real(b: Builder, value: str) -> None:
    name = b.fresh("t")
    b.emit(f"{'float' if b.uses_float and b.chance(0.5) else 'double'} {name} = {value};")
    b.scope.reals.append(name)


def new_real(b: Builder) -> None:
    declare_real(b, e.constant(b) if b.chance(0.2) else e.bounded(b))


def counter(b: Builder) -> None:
    from_integers = f"({e.integer(b)} * 3 + {e.integer(b)} + 1) % 5"
    value = b.pick([from_integers, f"(int)(2.5 + 2 * sin({e.variable(b)}))"])
    if b.scope.counters and b.chance(0.6):
        b.emit(f"{b.pick(b.scope.counters)} = {value};")
    else:
        b.scope.counters.append(b.fresh("k"))
        b.emit(f"int {b.scope.counters[-1]} = {value};")


def side_effect(b: Builder) -> None:
    b.emit(f"calls_{b.seed}++;")


def branch(b: Builder) -> None:
    need_nesting(b)
    with b.block(f"if ({e.condition(b)})"):
        body(b)
    if b.chance(0.5):
        with b.block("else"):
            body(b)


def switch(b: Builder) -> None:
    need_nesting(b)
    with b.block(f"switch ({e.integer(b)} % 4)") as scope:
        scope.allow("break")
        for label in b.rng.sample(["case 0", "case 1", "case 2", "case 3", "default"], 3):
            with b.block(f"{label}:", b.pick(["} break;", "} break;", "}"])):
                statements(b, 1)


def counted_loop(b: Builder) -> None:
    need_nesting(b, loops=1)
    i = b.fresh("i")
    headers = [
        f"int {i} = 0; {i} < n; {i}++",
        f"int {i} = 0; {i} < n; {i}++",
        f"int {i} = 0; {i} < 3; {i}++",
        f"int {i} = n - 1; {i} >= 0; {i}--",
        f"int {i} = 1; {i} < n; {i} += 2",
        f"int {i} = 3; {i} < n; {i}++",
    ]
    loop_body(b, f"for ({b.pick(headers)})", i)


def triangular_loop(b: Builder) -> None:
    need_nesting(b, loops=1)
    outer, i = b.pick(b.scope.indices), b.fresh("i")
    bounds = [f"0; {i} < {outer}", f"0; {i} <= {outer}", f"{outer} + 1; {i} < n"]
    loop_body(b, f"for (int {i} = {b.pick(bounds)}; {i}++)", i)


def data_dependent_loop(b: Builder) -> None:
    need_nesting(b, loops=1)
    fuel = b.fresh("fuel")
    b.emit(f"int {fuel} = {b.pick(['3', '5', 'n'])};")
    test = f"{fuel}-- > 0 && {e.variable(b)} {b.pick(['< 1', '> -0.5', '> 0.125'])}"
    if b.chance(0.6):
        loop_body(b, f"while ({test})")
    else:
        loop_body(b, "do", closer=f"}} while ({test});")


def maybe_jump(b: Builder, jump: str) -> None:
    last_words = [f"{e.place(b)} = {e.bounded(b, 1)};"] if b.chance(0.5) else []
    actions = [*last_words, *reversed(b.scope.cleanups[b.scope.exits[jump] :]), f"{jump};"]
    b.emit(f"if ({e.condition(b)}) {{ {' '.join(actions)} }}")


def early_exit(b: Builder) -> None:
    need(b.scope.depth > 1 or b.chance(0.1))
    jump = b.pick([jump for jump in b.scope.exits if "return" not in jump or b.chance(0.3)])
    maybe_jump(b, jump)


def goto_out_of_loop(b: Builder) -> None:
    need_nesting(b, loops=1)
    label, i = b.fresh("done"), b.fresh("i")
    with counting(b, i) as scope:
        scope.allow("break", "continue", f"goto {label}")
        body(b)
        maybe_jump(b, f"goto {label}")
    assignment(b)
    b.emit(f"{label}:;")


def irreducible_loop(b: Builder) -> None:
    need_nesting(b, loops=1)
    top, middle, laps = b.fresh("top"), b.fresh("middle"), b.fresh("laps")
    b.emit(f"int {laps} = 0;", f"if ({e.comparison(b)}) goto {middle};")
    for label in (top, middle):
        with b.block(f"{label}:") as scope:
            scope.loops += 1
            statements(b, 1)
    b.emit(f"if (++{laps} < n) goto {top};")


ALWAYS: list[Construct] = [*[assignment] * 4, new_real, *[counted_loop] * 3]
OPTIONAL: list[Construct] = [
    counter,
    side_effect,
    *[branch] * 3,
    switch,
    *[triangular_loop] * 3,
    *[data_dependent_loop] * 2,
    *[early_exit] * 4,
    goto_out_of_loop,
    irreducible_loop,
]
