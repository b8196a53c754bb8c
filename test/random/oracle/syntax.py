"""Types, laid out as on 64-bit Linux, and syntax trees."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Scalar:
    name: str
    size: int
    alignment: int


@dataclass
class PointerTo:
    target: Type
    size: int = 8
    alignment: int = 8


@dataclass
class ArrayOf:
    element: Type
    size: int

    @property
    def alignment(self) -> int:
        return self.element.alignment


@dataclass(eq=False)
class Struct:
    is_union: bool
    members: dict[str, tuple[int, Type]] = field(default_factory=dict)
    size: int = 0
    alignment: int = 1

    def add(self, name: str, member: Type) -> None:
        end = max((offset + kind.size for offset, kind in self.members.values()), default=0)
        offset = 0 if self.is_union else rounded_up(end, member.alignment)
        self.members[name] = (offset, member)
        self.alignment = max(self.alignment, member.alignment)
        self.size = rounded_up(max(end, offset + member.size), self.alignment)


def rounded_up(offset: int, alignment: int) -> int:
    return offset + -offset % alignment


Type = Scalar | PointerTo | ArrayOf | Struct

NAMES_BY_SIZE = {1: "void char", 4: "int unsigned float", 8: "long size_t uintptr_t double"}
SCALARS = {name: Scalar(name, k, k) for k, names in NAMES_BY_SIZE.items() for name in names.split()}
VOID, CHAR, INT, DOUBLE = (SCALARS[name] for name in ("void", "char", "int", "double"))


@dataclass
class Literal:
    value: int | float | str  # a string is the format of `snprintf`


@dataclass
class Name:
    name: str


@dataclass
class Dereference:
    pointer: Expression


@dataclass
class Member:
    record: Expression
    name: str


@dataclass
class AddressOf:
    place: Expression


@dataclass
class Binary:
    operator: str
    left: Expression
    right: Expression


@dataclass
class Conditional:
    condition: Expression
    then: Expression
    otherwise: Expression


@dataclass
class Assignment:
    operator: str  # empty for a plain assignment
    place: Expression
    value: Expression


@dataclass
class Cast:
    to: Type
    value: Expression


@dataclass
class Call:
    callee: Expression
    arguments: list[Expression]


Expression = (
    Literal
    | Name
    | Dereference
    | Member
    | AddressOf
    | Binary
    | Conditional
    | Assignment
    | Cast
    | Call
)


@dataclass
class Declaration:
    name: str
    element: Type
    extents: list[Expression]
    initial: list[Expression]  # nested braces are flattened


@dataclass
class Block:
    statements: list[Statement]
    labels: dict[str, int] = field(default_factory=dict)  # "case 1" and "default" are labels too


@dataclass
class If:
    condition: Expression
    then: Statement
    otherwise: Statement


@dataclass
class Loop:
    condition: Expression
    step: Statement
    body: Statement
    tests_first: bool = True


@dataclass
class Switch:
    selector: Expression
    body: Block


@dataclass
class Jump:
    target: str  # a label, "break", "continue" or "return"
    value: Expression | None = None


Statement = Declaration | Block | If | Loop | Switch | Jump | Expression


@dataclass
class Function:
    result: Type
    parameters: list[Declaration]
    body: Block


@dataclass
class Unit:
    types: dict[str, Type] = field(default_factory=lambda: dict(SCALARS))  # by name or tag
    enumerators: dict[str, int] = field(default_factory=dict)
    variables: list[Declaration] = field(default_factory=list)
    functions: dict[str, Function] = field(default_factory=dict)
