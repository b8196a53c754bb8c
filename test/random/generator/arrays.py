"""Arrays on the stack and the heap, and pointers to them."""

from dataclasses import replace

from . import control
from . import expressions as e
from .builder import Builder, Construct, Vector, need

BYTES = "n * sizeof(double)"


def for_each(b: Builder, form: str) -> None:
    """A loop over one statement, in which {i} is the index and {value} a random expression."""
    i = b.fresh("i")
    b.scope.indices.append(i)
    b.emit(f"for (int {i} = 0; {i} < n; {i}++) {form.format(i=i, value=e.bounded(b, 1))};")
    b.scope.indices.pop()


def initialise(b: Builder, name: str) -> None:
    if b.scope.vectors and b.chance(0.25):
        b.emit(f"memcpy({name}, {e.vector(b).text}, {BYTES});")
    elif b.chance(0.1):
        b.emit(f"memset({name}, 0, {BYTES});")
    else:
        for_each(b, name + "[{i}] = {value}")


def braced_values(b: Builder) -> str:
    return "{" + ", ".join(e.argument(b) for _ in range(b.length)) + "}"


def own(b: Builder, name: str) -> None:
    b.scope.vectors.append(Vector(name, b.scope.depth, owns_heap=True))
    b.scope.cleanups.append(f"free({name});")


def stack_array(b: Builder) -> None:
    name = b.fresh("a")
    if b.chance(0.3):
        b.emit(f"double {name}[{b.length}] = {b.pick([braced_values(b), '{0}'])};")
    else:
        b.emit(f"double {name}[{b.length}];")
        initialise(b, name)
    b.scope.vectors.append(Vector(name, b.scope.depth))


def variable_length_array(b: Builder) -> None:
    name = b.fresh("a")
    b.emit(f"double {name}[{b.pick(['n', f'n + {e.integer(b)}'])}];")
    initialise(b, name)
    b.scope.vectors.append(Vector(name, b.scope.depth))


def matrix(b: Builder) -> None:
    name = b.fresh("a")
    b.emit(f"double {name}[2][{b.pick(['n', str(b.length)])}];")
    initialise(b, f"{name}[0]")
    initialise(b, f"{name}[1]")
    rows = ["0", f"{e.integer(b)} % 2"]
    b.scope.vectors += [Vector(f"{name}[{row}]", b.scope.depth) for row in rows]


def float_array(b: Builder) -> None:
    need(b.uses_float)
    name = b.fresh("a")
    b.emit(f"float {name}[{b.pick(['n', str(b.length)])}];")
    for_each(b, name + "[{i}] = {value}")
    b.scope.float_arrays.append(name)


def heap_array(b: Builder) -> None:
    name = b.fresh("h")
    if b.chance(0.3):
        b.emit(f"double *{name} = calloc(n, sizeof(double));")
    else:
        b.emit(f"double *{name} = malloc({BYTES});")
        initialise(b, name)
    own(b, name)


def growing_array(b: Builder) -> None:
    name, i = b.fresh("h"), b.fresh("i")
    b.emit(f"double *{name} = 0;")
    with b.block(f"for (int {i} = 0; {i} < n; {i}++)") as scope:
        scope.indices.append(i)
        b.emit(f"{name} = realloc({name}, ({i} + 1) * sizeof(double));")
        b.emit(f"{name}[{i}] = {e.bounded(b, 1)} * ({i} > 0 ? {name}[{i} - 1] : 1.0);")
    own(b, name)


def reallocate(b: Builder) -> None:
    name = b.pick([v for v in b.scope.vectors if v.owns_heap]).text
    if b.chance(0.5):
        b.emit(f"{name} = realloc({name}, (n + {e.integer(b)}) * sizeof(double));")
        return
    successor = b.fresh("h")
    b.emit(f"double *{successor} = malloc({BYTES});")
    initialise(b, successor)
    b.emit(f"free({name}); {name} = {successor};")


def selected(b: Builder, writable: bool, depth: int) -> str:
    first, second = (e.vector(b, writable, depth).text for _ in range(2))
    return first if b.chance(0.3) else f"{e.comparison(b)} ? {first} : {second}"


def declare_pointer(b: Builder, value: str, writable: bool) -> None:
    name = b.fresh("p")
    b.emit(f"{element_type(writable)} *{name} = {value};")
    b.scope.vectors.append(Vector(name, b.scope.depth, writable, assignable=True))


def element_type(writable: bool) -> str:
    return "double" if writable else "const double"


def new_pointer(b: Builder) -> None:
    writable = b.chance(0.6)
    declare_pointer(b, selected(b, writable, b.scope.depth), writable)


def pointer_table(b: Builder) -> None:
    name, writable = b.fresh("rows"), b.chance(0.6)
    rows = ", ".join(e.vector(b, writable).text for _ in range(2))
    b.emit(f"{element_type(writable)} *{name}[2] = {{{rows}}};")
    for row in ("1", f"{e.integer(b)} % 2"):
        b.scope.vectors.append(Vector(f"{name}[{row}]", b.scope.depth, writable, assignable=True))


def redirect_pointer(b: Builder) -> None:
    pointer = b.pick([v for v in b.scope.vectors if v.assignable])
    b.emit(f"{pointer.text} = {selected(b, pointer.writable, pointer.depth)};")


def exchangeable_pointers(b: Builder) -> tuple[Vector, Vector]:
    first = b.pick([v for v in b.scope.vectors if v.assignable or v.owns_heap])
    alike = [v for v in b.scope.vectors if v == replace(first, text=v.text) and v != first]
    return first, b.pick(alike)


def swap_pointers(b: Builder) -> None:
    first, second = exchangeable_pointers(b)
    swap(b, f"{element_type(first.writable)} *", first.text, second.text)


def swap_values(b: Builder) -> None:
    swap(b, "double ", e.place(b), e.place(b))


def swap(b: Builder, kind: str, first: str, second: str) -> None:
    held = b.fresh("held")
    b.emit(f"{{ {kind}{held} = {first}; {first} = {second}; {second} = {held}; }}")


def double_buffer(b: Builder) -> None:
    control.need_nesting(b, loops=1)
    first, second, step = e.vector(b, writable=True), b.fresh("a"), b.fresh("i")
    b.emit(f"double {second}[{b.length}] = {{0}};")
    declare_pointer(b, second, writable=True)
    declare_pointer(b, first.text, writable=True)
    new, old = (v.text for v in b.scope.vectors[-2:])
    with b.block(f"for (int {step} = 0; {step} < n; {step}++)"):
        for_each(b, f"{new}[{{i}}] = 0.5 * {old}[n - 1 - {{i}}] * {old}[{{i}}] + {{value}}")
        swap(b, "double *", old, new)


def pointer_walk(b: Builder) -> None:
    control.need_nesting(b, loops=1)
    array, cursor = e.vector(b, writable=True), b.fresh("cursor")
    first, last = b.fresh("first"), b.fresh("end")
    # The body may redirect or reallocate `array`, so it holds assignments only.
    b.emit(f"double *{first} = {array.text}; double *{last} = {first} + n;")
    upwards = f"double *{cursor} = {first}; {cursor} != {last}; {cursor}++"
    downwards = f"double *{cursor} = {last}; {cursor} > {first} + 1; {cursor}--"
    header, here = b.pick([(upwards, f"{cursor}[0]"), (downwards, f"{cursor}[-1]")])
    with b.block(f"for ({header})") as scope:
        scope.reals += [here] * 3
        control.assignment(b)
        b.emit(f"{here} += {e.bounded(b, 1)};")


def bulk_write(b: Builder) -> None:
    to, source = e.vector(b, writable=True).text, e.vector(b).text
    part = b.pick(["sizeof(double)", "2 * sizeof(double)", "(n - 1) * sizeof(double)"])
    calls = [
        f"memmove({to}, {source}, {BYTES});",
        f"memmove({to} + 1, {source}, {part});",
        f"memmove({to} + 1, {to}, {part});",
        f"memmove({to}, {to} + 1, {part});",
        f"memset({to} + 1, 0, {part});",
    ]
    b.emit(b.pick(calls))


def elementwise(b: Builder) -> None:
    for_each(b, e.vector(b, writable=True).text + "[{i}] = {value}")


OPTIONAL: list[Construct] = [
    stack_array,
    variable_length_array,
    matrix,
    float_array,
    *[heap_array] * 2,
    growing_array,
    *[reallocate] * 3,
    *[new_pointer] * 2,
    pointer_table,
    *[redirect_pointer] * 3,
    *[swap_pointers] * 3,
    swap_values,
    double_buffer,
    pointer_walk,
    *[bulk_write] * 2,
    elementwise,
]
