"""Objects and pointers, with a check for each way in which an access can be undefined.

Memory is bytes. Those of an integer are numbers. Those of a real or a pointer are pieces that name
the whole value, so they may be moved in any way, and are a value again once all lie in order.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from . import syntax as c
from .errors import UnfitError, require
from .reals import Real


@dataclass(eq=False)
class Object:
    bytes: list[Byte]
    alive: bool = True
    writable: bool = True
    on_heap: bool = False


@dataclass(slots=True)
class Pointer:
    into: Object
    offset: int
    target: c.Type

    def cast(self, target: c.Type) -> Pointer:
        return Pointer(self.into, self.offset, target)

    def moved(self, count: int) -> Pointer:
        offset = self.offset + count * self.target.size
        require(0 <= offset <= len(self.into.bytes), "a pointer leaves its object")
        return Pointer(self.into, offset, self.target)

    def member(self, name: str) -> Pointer:
        assert isinstance(self.target, c.Struct)
        offset, kind = self.target.members[name]
        return Pointer(self.into, self.offset + offset, kind)

    def read(self, count: int) -> list[Byte]:
        self.check(count)
        return self.into.bytes[self.offset : self.offset + count]

    def write(self, content: Sequence[Byte]) -> None:
        self.check(len(content))
        require(self.into.writable, "a store to constant memory")
        self.into.bytes[self.offset : self.offset + len(content)] = content

    def check(self, count: int) -> None:
        require(self.into.alive, "an access to a dead object")
        require(0 <= count <= len(self.into.bytes) - self.offset, "an access out of bounds")
        require(self.offset % self.target.alignment == 0, "a misaligned access")

    def load(self) -> Value:
        if isinstance(self.target, c.ArrayOf):
            return self.cast(self.target.element)
        content = self.read(self.target.size)
        return content if isinstance(self.target, c.Struct) else decode(content, self.target)

    def store(self, value: Value) -> None:
        self.write(value if isinstance(value, list) else encode(value, self.target.size))


# A string is the address of the function of that name, and 0 is also the null pointer.
Whole = Real | Pointer | str
Piece = tuple[Whole | None, int, int]  # a value, its size, and which of its bytes this is
Byte = int | Piece
Value = Byte | Whole | list[Byte]

UNSET: Piece = (None, 0, 0)


def encode(value: Byte | Whole, size: int) -> Sequence[Byte]:
    if isinstance(value, int):
        return value.to_bytes(size, "little", signed=True)
    if isinstance(value, tuple):
        return [value]
    return [(value, size, position) for position in range(size)]


def decode(content: list[Byte], kind: c.Type) -> Value:
    first = content[0]
    if isinstance(first, int):
        numbers = [byte for byte in content if isinstance(byte, int)]
        require(len(numbers) == kind.size, "a read of a broken value")
        number = int.from_bytes(numbers, "little", signed=True)
        require(number == 0 or is_integer(kind), "a read as another type")
        return Real(0) if is_floating(kind) else number
    if kind.size == 1:
        return first
    value = first[0]
    if value is None:
        raise UnfitError("a read of uninitialised memory")
    require(content == encode(value, kind.size), "a read of a broken value")
    require(isinstance(value, Real) == is_floating(kind), "a read as another type")
    if isinstance(value, Pointer):
        require(value.into.alive, "a dangling pointer")
        return value.cast(kind.target) if isinstance(kind, c.PointerTo) else value
    return value


def allocate(kind: c.Type, count: int = 1) -> Pointer:
    return Pointer(Object([UNSET] * (kind.size * count)), 0, kind)


def is_floating(kind: c.Type) -> bool:
    return isinstance(kind, c.Scalar) and kind.name in ("float", "double")


def is_integer(kind: c.Type) -> bool:
    return isinstance(kind, c.Scalar) and not is_floating(kind)


def scalars(place: Pointer) -> Iterator[Pointer]:
    """The parts of an object, in the order of its initialiser."""
    kind = place.target
    if isinstance(kind, c.ArrayOf):
        for position in range(kind.size // kind.element.size):
            yield from scalars(place.cast(kind.element).moved(position))
    elif isinstance(kind, c.Struct):
        for name in list(kind.members)[: 1 if kind.is_union else None]:
            yield from scalars(place.member(name))
    else:
        yield place


def as_real(value: Value | None) -> Real:
    if isinstance(value, Real):
        return value
    return Real(as_int(value))


def as_int(value: Value | None) -> int:
    if not isinstance(value, int):
        raise UnfitError("not a number")
    return value


def as_pointer(value: Value) -> Pointer:
    if not isinstance(value, Pointer):
        raise UnfitError("a null pointer")
    return value
