"""What untyped memory may hold. Each item is made, and later used, through a typed pointer."""

from dataclasses import dataclass

from . import arrays, control, members, records
from . import expressions as e
from .builder import Builder, Record, Vector

VALUE = "struct value"


@dataclass(frozen=True)
class Item:
    type: str
    is_row: bool = False  # n of them

    @property
    def size(self) -> str:
        return f"{'n * ' if self.is_row else ''}sizeof({self.type})"

    @property
    def alignment(self) -> int:
        return 4 if self.type in ("int", "float") else 8


def choose(b: Builder) -> Item:
    floating = ["double", "float"] if b.uses_float else ["double"]
    others = ["int", "const double *", VALUE]
    others += ["double *", b.struct] if b.scope.can_store() else []
    return Item(b.pick(floating), b.chance(0.4)) if b.chance(0.6) else Item(b.pick(others))


def declare(b: Builder, item: Item, address: str | None = None) -> str:
    """A pointer to the item at an untyped address, or to a new one on the stack."""
    name = b.fresh("v")
    if address:
        b.emit(f"{item.type} *{name} = ({item.type} *)({address});")
    else:
        b.emit(f"{item.type} {name}[{b.length if item.is_row else 1}];")
    return name


def tagged_value(b: Builder) -> str:
    number, pointer = f"number_value({e.bounded(b, 1)})", f"pointer_value({e.vector(b).text})"
    pairs = [f"pair_value({e.bounded(b, 1)}, {e.argument(b)})"] if b.uses_float else []
    first, second = b.rng.sample([number, pointer, *pairs], 2)
    return f"{e.comparison(b)} ? {first} : {second}"


def fill(b: Builder, item: Item, name: str) -> None:
    if item.is_row:
        arrays.for_each(b, name + "[{i}] = {value}")
    elif item.type == b.struct:
        made = b.fresh("r")
        b.emit(f"{b.struct} {made} = {records.initialiser(b)}; *{name} = {made};")
    elif item.type == VALUE:
        b.emit(f"*{name} = {tagged_value(b)};")
    elif item.type.endswith("*"):
        b.emit(f"*{name} = {e.vector(b, writable='const' not in item.type).text};")
    else:
        b.emit(f"*{name} = {e.integer(b) if item.type == 'int' else e.bounded(b, 1)};")


def read(b: Builder, item: Item, name: str) -> str:
    """A number that the item holds or points to."""
    if item.type == b.struct:
        return f"{name}->value"
    if item.type == VALUE:
        return f"value_at(*{name}, {e.index(b)})"
    if item.type.endswith("*"):
        return f"{name}[0][{e.index(b)}]"
    return f"{name}[{e.index(b) if item.is_row else 0}]"


def expose(b: Builder, item: Item, name: str) -> None:
    scope = b.scope
    if item.type == b.struct:
        members.expose(b, Record(f"*{name}", scope.depth), b.members)
    elif item.type.endswith("*"):
        scope.vectors.append(Vector(f"{name}[0]", scope.depth, "const" not in item.type))
    elif item == Item("double", is_row=True):
        scope.vectors.append(Vector(name, scope.depth))
    elif item.is_row:
        scope.float_arrays.append(name)
    elif item.type != VALUE:
        (scope.counters if item.type == "int" else scope.reals).append(f"{name}[0]")


def use(b: Builder, item: Item, name: str) -> None:
    """Lets a statement work on the item, and the result depend on it."""
    expose(b, item, name)
    control.statements(b, 1)
    control.absorb(b, read(b, item, name))
