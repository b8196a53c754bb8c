"""Each program's own struct type: variables of it, copies, and linked lists."""

from . import arrays, control, members
from . import expressions as e
from .builder import RESULT, Builder, Construct, Record, need


def define_struct(b: Builder) -> None:
    share = b.pick([0.25, 0.55])  # a small struct travels in registers
    b.members = members.choose(b, members.OF_RECORDS, share)
    b.emit(f"{b.struct} {{ {members.declarations(b, b.members)} }};")


def initialiser(b: Builder) -> str:
    return "{" + ", ".join(members.initial_value(b, member) for member in b.members) + "}"


def expose(b: Builder, record: Record) -> None:
    b.scope.records.append(record)
    members.expose(b, record, b.members)


def declare_record(b: Builder, value: str) -> None:
    name = b.fresh("r")
    b.emit(f"{b.struct} {name} = {value};")
    expose(b, Record(name, b.scope.depth))


def new_record(b: Builder) -> None:
    is_copy = b.scope.records and b.chance(0.4)
    declare_record(b, b.pick(b.scope.records).text if is_copy else initialiser(b))


def record_array(b: Builder) -> None:
    name = b.fresh("r")
    b.emit(f"{b.struct} {name}[2] = {{{initialiser(b)}, {initialiser(b)}}};")
    for position in ("0", f"{b.pick(['n', *b.scope.indices])} % 2"):
        expose(b, Record(f"{name}[{position}]", b.scope.depth))


def particles(b: Builder) -> None:
    """An array of `n` structs, and a loop in which they meet."""
    control.need_nesting(b, loops=1)
    name, value, i, depth = b.fresh("r"), b.fresh("r"), b.fresh("i"), b.scope.depth
    b.emit(f"{b.struct} {name}[{b.pick(['n', b.length])}];")
    with control.counting(b, i):
        b.emit(f"{b.struct} {value} = {initialiser(b)};", f"{name}[{i}] = {value};")
    with control.counting(b, i):
        own, other = (Record(f"{name}[{position}]", depth) for position in (i, e.index(b)))
        expose(b, other)
        expose(b, own)
        control.body(b)
        b.emit(f"{own.member('value')} += sin({other.member('value')} * {e.variable(b)});")
        if b.chance(0.5):
            arrays.swap(b, f"{b.struct} ", own.text, other.text)
    expose(b, Record(f"{name}[{b.pick(['0', 'n - 1'])}]", depth))


def restore_model(b: Builder) -> None:
    """Struct assignment to the caller's memory."""
    need("m->bias[0]" in b.scope.reals)
    control.need_nesting(b)
    name = b.fresh("r")
    with b.block("") as scope:
        b.emit(f"struct model {name} = *m;")
        scope.reals += [f"{name}.bias[0]", f"{name}.bias[1]"]
        control.body(b)
        b.emit(f"*m = {name};")


def heap_record(b: Builder) -> None:
    source, name = b.pick(b.scope.records), b.fresh("r")
    b.emit(f"{b.struct} *{name} = malloc(sizeof({b.struct}));", f"*{name} = {source.text};")
    b.scope.cleanups.append(f"free({name});")
    expose(b, Record(f"*{name}", b.scope.depth))


def copy_record(b: Builder) -> None:
    to = b.pick([record for record in b.scope.records if record.assignable])
    source = b.pick([r for r in b.scope.records if r.depth <= to.depth and r != to])
    if b.chance(0.6):
        b.emit(f"{to.text} = {source.text};")
    else:
        b.emit(f"memmove(&{to.text}, &{source.text}, sizeof({b.struct}));")


def linked_list(b: Builder) -> None:
    need("next" in b.members and not b.scope.pure)
    control.need_nesting(b, loops=1)
    head, node, depth = b.fresh("head"), b.fresh("node"), b.scope.depth
    build_list(b, head)
    with b.block(f"for ({b.struct} *{node} = {head}; {node}; {node} = {node}->next)") as scope:
        scope.loops += 1
        scope.allow("break", "continue")
        expose(b, Record(f"*{node}", depth, assignable=False))
        b.emit(f"if ({node}->next) {node}->next->value += sin({node}->value * {e.variable(b)});")
        control.body(b)
        b.emit(f"{RESULT} += 0.25 * {node}->value;")


def build_list(b: Builder, head: str) -> None:
    i, node, value = b.fresh("i"), b.fresh("node"), b.fresh("r")
    b.emit(f"{b.struct} *{head} = 0;")
    with b.block(f"for (int {i} = 0; {i} < n; {i}++)") as scope:
        scope.indices.append(i)
        b.emit(f"{b.struct} {value} = {initialiser(b)};")
        b.emit(f"{b.struct} *{node} = malloc(sizeof({b.struct}));")
        b.emit(f"*{node} = {value}; {node}->next = {head}; {head} = {node};")
    pop = f"{b.struct} *{node} = {head}; {head} = {node}->next; free({node});"
    b.scope.cleanups.append(f"while ({head}) {{ {pop} }}")


OPTIONAL: list[Construct] = [
    *[new_record] * 2,
    record_array,
    particles,
    restore_model,
    *[heap_record] * 2,
    *[copy_record] * 4,
    *[linked_list] * 2,
]
