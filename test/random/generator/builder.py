"""The state of a program being written: its text, its helper functions and the names in scope."""

from __future__ import annotations

import copy
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeVar

from program import LENGTH

Item = TypeVar("Item")

RESULT = "u"  # a parameter of every function, in which it collects what it has computed
SHORT_LENGTH = 4
# With their shares of the seeds. Large programs have builds of their own, and come on request.
KINDS = {"numerical": 0.48, "general": 0.28, "untyped": 0.24, "large": 0}


@dataclass(frozen=True)
class Request:
    """What the command line asks of every program."""

    suite: str
    kind: str | None = None  # one of KINDS; by default each seed draws its own
    is_parallel: bool = False
    is_hostile: bool = False


class NotHereError(Exception):
    """The construct needs something that is not in scope. Raised before it writes a line."""


@dataclass(frozen=True)
class Vector:
    """An expression that points to at least `n` initialised doubles."""

    text: str
    depth: int  # it points to nothing that dies before the block of this depth ends
    writable: bool = True
    assignable: bool = False
    owns_heap: bool = False


@dataclass(frozen=True)
class Grid:
    """Initialised numbers, row by row. Neither extent exceeds `n`, and either may be zero."""

    text: str
    rows: str
    columns: str
    writable: bool = True

    def at(self, row: str, column: str) -> str:
        return f"{self.text}[({row}) * ({self.columns}) + {column}]"


@dataclass(frozen=True)
class Record:
    """An initialised struct."""

    text: str
    depth: int
    assignable: bool = True

    def member(self, name: str) -> str:
        return f"{self.text[1:]}->{name}" if self.text[0] == "*" else f"{self.text}.{name}"


@dataclass
class Scope:
    depth: int = 0
    loops: int = 0
    pure: bool = False  # the function is called inside expressions, in an unspecified order
    reals: list[str] = field(default_factory=list)
    counters: list[str] = field(default_factory=list)  # small and never negative
    indices: list[str] = field(default_factory=list)  # read-only, in [0, n)
    tables: list[str] = field(default_factory=list)  # arrays of n indices
    vectors: list[Vector] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)
    coefficients: list[str] = field(default_factory=list)  # arrays that never get a derivative
    permutations: list[str] = field(default_factory=list)  # the tables that can be written
    float_arrays: list[str] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    objects: list[str] = field(default_factory=list)  # of the type `struct object *`
    pools: list[str] = field(default_factory=list)
    cleanups: list[str] = field(default_factory=list)
    exits: dict[str, int] = field(default_factory=dict)  # a jump, and the cleanups that it keeps

    def nested(self) -> Scope:
        inner = Scope(**{name: copy.copy(value) for name, value in vars(self).items()})
        inner.depth += 1
        return inner

    def seal(self) -> None:
        """From here on, only what is declared later can be written, and no jump leads out."""
        self.pure = True
        self.vectors = [
            replace(v, writable=False, assignable=False, owns_heap=False) for v in self.vectors
        ]
        self.grids = [replace(grid, writable=False) for grid in self.grids]
        self.reals, self.counters, self.float_arrays, self.records = [], [], [], []
        self.coefficients, self.permutations, self.exits = [], [], {}
        self.objects, self.pools = [], []

    def can_store(self) -> bool:
        return any(vector.writable for vector in self.vectors)

    def allow(self, *jumps: str) -> None:
        self.exits.update(dict.fromkeys(jumps, len(self.cleanups)))


class Builder:
    def __init__(self, seed: int, rng: random.Random, kind: str) -> None:
        self.seed = seed
        self.rng = rng
        # A numerical program is mostly plain nests, long enough for vectors and unrolled rows.
        self.is_numerical = kind == "numerical"
        # An untyped one is a general one that also keeps its data behind `void *` and `char *`.
        self.is_untyped = kind == "untyped"
        # A large one has only a few nests, but with thousands of iterations.
        self.is_large = kind == "large"
        self.has_dead_code = self.is_untyped and self.chance(0.5)
        self.uses_float = self.chance(0.5 if self.is_untyped else 0.3)
        self.length = LENGTH if self.is_numerical or self.is_large else SHORT_LENGTH  # of `n`
        self.is_restricted = self.chance(0.15)
        self.markers: tuple[str, ...] = ()  # as in Program
        self.uses_kept = False  # the global pointer of Inputs/model.h
        self.has_state = False  # that an earlier run of the function would have changed
        self.lines: list[str] = []
        self.line_limit = 0
        self.scope = Scope()
        self.constructs: list[Construct] = []
        self.helpers: dict[str, list[str]] = {}  # by signature
        self.struct = f"struct record_{seed}"
        self.members: list[str] = []
        self.names_made = 0

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, choices: Sequence[Item]) -> Item:
        if not choices:
            raise NotHereError
        return self.rng.choice(choices)

    def first_that_fits(self, makers: Sequence[Callable[[Builder], Item]]) -> Item:
        while True:
            try:
                return self.pick(makers)(self)
            except NotHereError:
                continue

    def fresh(self, prefix: str) -> str:
        self.names_made += 1
        return f"{prefix}{self.names_made}"

    def fresh_global(self, prefix: str) -> str:
        """Several programs share a file."""
        return f"{self.fresh(prefix)}_{self.seed}"

    def helper(self, signature: str) -> str:
        return self.pick(self.helpers.get(signature, []))

    def favour(self, constructs: Sequence[Construct], share: float) -> None:
        """Adds constructs, which are together about `share` times as likely as all the others."""
        copies = round(share * len(self.constructs) / len(constructs))
        self.constructs += [*constructs] * max(1, copies)

    def emit(self, *lines: str) -> None:
        self.lines.extend(lines)

    def has_room(self) -> bool:
        return len(self.lines) < self.line_limit

    @contextmanager
    def block(self, opener: str, closer: str = "}") -> Iterator[Scope]:
        """A compound statement, which frees what was allocated in it."""
        outer, self.scope = self.scope, self.scope.nested()
        if self.lines[-1:] == ["}"] and opener.startswith("else"):
            opener = f"{self.lines.pop()} {opener}"
        self.emit(f"{opener} {{".lstrip())
        yield self.scope
        self.emit(*reversed(self.scope.cleanups[len(outer.cleanups) :]), closer)
        self.scope = outer


Construct = Callable[[Builder], None]


def need(condition: object) -> None:
    if not condition:
        raise NotHereError
