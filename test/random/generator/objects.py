"""Classes: structs that start with a `struct object`, and have a table of methods.

One with many members is a handle, which points to the caller's arrays, to locals and to globals.
A method writes only what its object reaches, so a parallel loop may use objects of its own.
"""

from dataclasses import dataclass
from functools import partial

from . import containers, control, dead, functions, members
from . import expressions as e
from .builder import RESULT, Builder, Construct, Record, Scope, Vector, need

METHOD_LINES = 3
HOOK = "double {name}(struct object *self, const double *in, double u, int n)"
STEP = "double {name}(void *self, const double *in, double u, int n)"


@dataclass(frozen=True)
class Class:
    name: str
    tag: int
    members: list[str]
    table: str  # "constant", or filled at run time: "global", or "own" for one in each object

    @property
    def type(self) -> str:
        return f"struct {self.name}"


def parameters() -> Scope:
    return Scope(pure=True, vectors=[Vector("in", 0, writable=False)])


def expose(b: Builder, cls: Class, name: str) -> None:
    b.scope.reals.append(f"{name}->base.level")
    members.expose(b, Record(f"*{name}", b.scope.depth), cls.members)


def downcast(b: Builder, cls: Class, address: str) -> str:
    name = b.fresh("o")
    b.emit(f"{cls.type} *{name} = ({cls.type} *){address};")
    expose(b, cls, name)
    return name


def define_hook(b: Builder) -> None:
    name = b.fresh_global("hook")
    with functions.function(b, HOOK.format(name=name), parameters(), 0):
        b.emit(f"self->level *= {e.bounded(b, 1)};", f"return {RESULT} + sin(self->level);")
    b.helpers["hook"] = [f"(method *){name}"]


def define_class(b: Builder, tag: int) -> Class:
    chosen = members.choose(b, members.OF_CLASSES, b.pick([0.15, 0.3, 0.8]))
    cls = Class(b.fresh_global("class"), tag, chosen, b.pick(["constant", "global", "own"]))
    own_table = " struct methods own;" if cls.table == "own" else ""
    b.emit(f"{cls.type} {{ struct object base; {members.declarations(b, chosen)}{own_table} }};")
    b.emit(f"static {cls.type} only_{cls.name};")
    with functions.function(b, STEP.format(name=f"step_{cls.name}"), parameters(), METHOD_LINES):
        name = downcast(b, cls, "self")
        b.emit(f"{e.place(b)} += 0.5 * sin({name}->value * {e.element(b)});")
        control.absorb(b, f"{e.scalar(b)} * {e.element(b)}")
        if "label" in chosen:
            control.absorb(b, f"(int)strlen({name}->label)")
            b.emit(members.assignment(b, Record(f"*{name}", 0), "label"))
        functions.finish(b, RESULT)
    if cls.table == "constant":
        entries = f"step_{cls.name}, {b.pick([b.helper('hook'), 0])}"
        b.emit(f"static const struct methods table_{cls.name} = {{{entries}}};")
    elif cls.table == "global":
        b.emit(f"static struct methods table_{cls.name};")
    return cls


def initialise(b: Builder, cls: Class, address: str) -> str:
    name = b.fresh("o")
    table = f"{name}->own" if cls.table == "own" else f"table_{cls.name}"
    b.emit(f"{cls.type} *{name} = {address};")
    if cls.table != "constant":
        step = dead.callback(b, "method", f"step_{cls.name}")
        hook = f"{e.comparison(b)} ? {b.helper('hook')} : 0"
        b.emit(f"{table}.step = {step}; {table}.hook = {hook};")
    base = {"tag": cls.tag, "methods": f"&{table}", "level": e.argument(b)}
    b.emit(" ".join(f"{name}->base.{member} = {value};" for member, value in base.items()))
    b.scope.objects.append(f"(&{name}->base)")
    b.emit(" ".join(members.assignment(b, Record(f"*{name}", 0), m) for m in cls.members))
    return name


def need_to_construct(b: Builder, classes: list[Class]) -> None:
    need(b.scope.can_store() and not (b.scope.pure and any(c.table == "global" for c in classes)))


def on_heap(b: Builder, cls: Class) -> str:
    return f"{b.pick(['malloc(', 'calloc(1, '])}sizeof({cls.type}))"


def new_object(b: Builder, classes: list[Class]) -> None:
    cls, home = b.pick(classes), b.pick(["stack", "heap", "heap" if b.scope.pure else "global"])
    need_to_construct(b, [cls])
    variable = b.fresh("r") if home == "stack" else f"only_{cls.name}"
    if home == "stack":
        b.emit(f"{cls.type} {variable};")
    name = initialise(b, cls, on_heap(b, cls) if home == "heap" else f"&{variable}")
    if home == "heap":
        b.scope.cleanups.append(f"free({name});")
    expose(b, cls, name)
    dead.maybe_branch(b, name)
    call_method(b, b.scope.objects[-1])


def call_method(b: Builder, target: str) -> None:
    callee = b.pick(["object_step", "object_step", f"{target}->methods->step"])
    control.declare_real(b, f"{callee}({target}, {e.vector(b).text}, {e.argument(b)}, n)")
    control.absorb(b, b.scope.reals[-1])


def by_tag(b: Builder, classes: list[Class], target: str) -> None:
    for cls in classes:
        with b.block(f"{'else if' if cls.tag else 'if'} ({target}->tag == {cls.tag})"):
            name = downcast(b, cls, target)
            control.assignment(b)
            control.absorb(b, f"{name}->value * {e.element(b)}")


def visit(b: Builder, classes: list[Class], address: str) -> None:
    """Uses an object of any class."""
    name = b.fresh("any")
    b.emit(f"struct object *{name} = {address};")
    b.scope.objects.append(name)
    if b.chance(0.5):
        by_tag(b, classes, name)
    else:
        call_method(b, name)


def visit_either(b: Builder, classes: list[Class]) -> None:
    first, second = b.pick(b.scope.objects), b.pick(b.scope.objects)
    visit(b, classes, f"{e.comparison(b)} ? {first} : {second}")


def population(b: Builder, classes: list[Class]) -> None:
    """A growable array of `void *`, with objects of all classes."""
    need_to_construct(b, classes)
    control.need_nesting(b, loops=1)
    name, i = b.fresh("list"), b.fresh("i")
    b.emit(f"struct list {name} = {{0}};")
    b.scope.cleanups.append(f"list_free(&{name});")
    with control.counting(b, i):
        for cls in classes:
            test = f"if (({i} + n) % {len(classes)} == {cls.tag})"
            with b.block(f"else {test}" if cls.tag else test):
                b.emit(f"list_push(&{name}, {on_heap(b, cls)});")
                b.scope.objects.append(f"((struct object *){name}.items[{i} / 2])")
                initialise(b, cls, f"{name}.items[{i}]")
    if b.chance(0.5):
        first, second = (f"&{name}.items[{e.index(b)}]" for _ in range(2))
        b.emit(f"{b.pick(containers.SWAPS)}({first}, {second}, sizeof(void *));")
    dead.maybe_branch(b, b.pick([f"{name}.items", f"{name}.items[1]"]))
    with control.counting(b, i) as scope:
        scope.allow("break", "continue")
        visit(b, classes, f"{name}.items[{i}]")
    b.scope.objects.append(f"((struct object *){name}.items[{e.index(b)}])")


def prepare(b: Builder) -> list[Construct]:
    if b.has_dead_code:
        dead.define_callback(b, "method")
    define_hook(b)
    classes = [define_class(b, tag) for tag in range(b.pick([1, 2, 2, 3]))]
    constructs = [new_object, new_object, visit_either, population, population]
    return [partial(construct, classes=classes) for construct in constructs]
