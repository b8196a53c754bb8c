"""Messages: items and text are packed into bytes, copied to another buffer, and unpacked."""

from collections.abc import Callable
from dataclasses import dataclass

from . import control, dead, items
from . import expressions as e
from .builder import Builder, Construct
from .items import Item

CAPACITY = 640
TEXT = Item("char")
TRANSFERS = ["copy_whole", "copy_bytes", "copy_packets"]

Visit = Callable[[Builder, Item, str, bool], None]


@dataclass(frozen=True)
class Format:
    start: int
    count: str  # of records
    fields: list[Item]
    is_aligned: bool  # so that casts can reach the fields, where the buffers are on the heap


def new_buffer(b: Builder, on_heap: bool) -> str:
    name = b.fresh("bytes")
    if on_heap:
        b.emit(f"char *{name} = malloc({CAPACITY});")
        b.scope.cleanups.append(f"free({name});")
    else:
        b.emit(f"char {name}[{CAPACITY}];")
    return name


def pack(b: Builder, item: Item, address: str, by_cast: bool) -> None:
    if item == TEXT:
        b.emit(f'snprintf({address}, 12, "cell %d", 5 * {e.integer(b)});')
        return
    name = items.declare(b, item, address if by_cast else None)
    items.fill(b, item, name)
    if not by_cast:
        b.emit(f"memcpy({address}, {name}, {item.size});")


def unpack(b: Builder, item: Item, address: str, by_cast: bool) -> None:
    if item == TEXT:
        return
    name = items.declare(b, item, address if by_cast else None)
    if not by_cast:
        b.emit(f"memcpy({name}, {address}, {item.size});")
    control.absorb(b, items.read(b, item, name))


def walk(b: Builder, form: Format, buffer: str, visit: Visit) -> str:
    """Visits each field of each record. Returns the variable that then holds the length."""
    at, by_cast = b.fresh("at"), form.is_aligned and b.chance(0.8)
    b.emit(f"size_t {at} = {form.start};")
    with control.counting(b, b.fresh("i"), form.count):
        for item in form.fields:
            if form.is_aligned and item != TEXT:
                step = item.alignment
                b.emit(f"{at} = ({at} + {step - 1}) / {step} * {step};")
            visit(b, item, f"{buffer} + {at}", by_cast)
            b.emit(f"{at} += {f'strlen({buffer} + {at}) + 1' if item == TEXT else item.size};")
    return at


def send(b: Builder, received: str, sent: str, length: str) -> str:
    """Returns where the message then lies."""
    dead.maybe_branch(b, b.pick([sent, received]))
    if b.chance(0.2):
        b.emit(f"memmove({sent} + 8, {sent}, {length});")
        return f"{sent} + 8"
    copy = dead.callback(b, "transfer", b.pick(TRANSFERS)) if b.chance(0.7) else "memcpy"
    b.emit(f"{copy}({received}, {sent}, {length});")
    return received


def exchange(b: Builder) -> None:
    """A second message has another format, and passes through the same bytes."""
    control.need_nesting(b, loops=1)
    on_heap = b.chance(0.7)
    sent, received = new_buffer(b, on_heap), new_buffer(b, on_heap)
    for _ in range(b.pick([1, 1, 2])):
        fields = [TEXT if b.chance(0.15) else items.choose(b) for _ in range(b.pick([2, 2, 3]))]
        is_aligned = on_heap and b.chance(0.6)
        form = Format(b.pick([0, 1, 3]), b.pick(["1", "2", "n"]), fields, is_aligned)
        length = walk(b, form, sent, pack)
        walk(b, form, send(b, received, sent, length), unpack)


def prepare(b: Builder) -> list[Construct]:
    if b.has_dead_code:
        dead.define_callback(b, "transfer")
    return [exchange]
