"""Functions of several signatures, and the statements that call them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from . import arrays, control, nests, records, state, sums, updates
from . import expressions as e
from .builder import RESULT, Builder, Construct, Record, Scope, Vector, need

HELPER_LINES = 4
ENDING_LINES = 8


@contextmanager
def function(b: Builder, header: str, parameters: Scope, lines: int) -> Iterator[Scope]:
    """Opens a function. Every one has the parameters `double u` and `int n`."""
    parameters.reals.append(RESULT)
    parameters.vectors.insert(0, Vector(f"scratch_{b.seed}", 0, writable=not parameters.pure))
    if b.uses_kept:
        parameters.vectors.insert(1, Vector("kept", 0, not parameters.pure, not parameters.pure))
    b.scope, b.line_limit = parameters, len(b.lines) + lines
    with b.block(f"static {b.pick(['', 'NOINLINE '])}{header}") as scope:
        yield scope


def finish(
    b: Builder, result: str, sink: str | None = None, ending: Construct | None = None
) -> None:
    """Fills the function with statements, and returns `result` after its cleanups.

    A function that does not return RESULT adds it to `sink`, so that its statements are not dead.
    """
    jump = f"return {result}".strip()
    b.scope.exits[jump] = 0
    b.line_limit -= ENDING_LINES if ending else 0
    control.statements(b, b.line_limit)
    if ending:
        b.line_limit = len(b.lines) + ENDING_LINES
        ending(b)
    if sink:
        b.emit(f"{sink} += 0.5 * {RESULT};")
    b.emit(*reversed(b.scope.cleanups), f"{jump};")
    b.scope.cleanups.clear()


def returned(b: Builder) -> str:
    """A result of RESULT and the parameters, which the cleanups leave alone."""
    target = e.element(b, writable=True)
    others = [f"{target} += {RESULT}", f"{target} *= {RESULT}", f"{RESULT} * {e.element(b)}"]
    return b.pick(others) if b.chance(0.3) else RESULT


def source_and_target() -> Scope:
    return Scope(vectors=[Vector("in", 0, writable=False), Vector("out", 0)])


def define_kernel(b: Builder, name: str) -> None:
    header = f"double {name}(double u, double v, int n)"
    with function(b, header, Scope(pure=True, reals=["v"]), 2):
        b.emit(f"u = {e.bounded(b, 1)} * v;")
        finish(b, RESULT)


def define_reader(b: Builder, name: str) -> None:
    parameters = Scope(pure=True, vectors=[Vector("in", 0, writable=False)])
    with function(b, f"double {name}(const double *in, double u, int n)", parameters, HELPER_LINES):
        arrays.for_each(b, "u = 0.5 * (u + in[{i}] * {value})")
        finish(b, RESULT)


def define_writer(b: Builder, name: str) -> None:
    header = f"void {name}(double *out, const double *in, double u, int n)"
    with function(b, header, source_and_target(), HELPER_LINES):
        arrays.for_each(b, "out[{i}] = in[{i}] * {value}")
        finish(b, "", sink="out[1]")


def define_recursion(b: Builder, name: str) -> None:
    header = f"double {name}(double *out, const double *in, double u, int n, int levels)"
    with function(b, header, source_and_target(), HELPER_LINES + 2):
        b.emit("if (levels == 0) return u * in[0];")
        for _ in range(b.pick([1, 1, 2])):
            b.first_that_fits(b.constructs)
            control.declare_real(b, f"{name}({target_and_source(b)}, n, levels - 1)")
            b.emit(f"u = sin(u * {b.scope.reals[-1]}) + {e.bounded(b, 1)};")
        finish(b, RESULT)


def define_picker(b: Builder, name: str) -> None:
    header = f"const double *{name}(const double *in, const double *other, double u, int n)"
    vectors = [Vector("in", 0, writable=False), Vector("other", 0, writable=False)]
    with function(b, header, Scope(pure=True, vectors=vectors), 0):
        b.emit(f"return {e.condition(b)} ? in : other;")


def define_allocator(b: Builder, name: str) -> None:
    parameters = Scope(vectors=[Vector("in", 0, writable=False)])
    with function(b, f"double *{name}(const double *in, double u, int n)", parameters, 3) as scope:
        b.emit(f"double *out = malloc({arrays.BYTES});")
        arrays.for_each(b, "out[{i}] = in[{i}] * {value}")
        scope.vectors.append(Vector("out", scope.depth))
        finish(b, "out", sink="out[1]")


def define_by_value(b: Builder, name: str) -> None:
    with function(b, f"{b.struct} {name}({b.struct} r, double u, int n)", Scope(), 3):
        records.expose(b, Record("r", 0))
        # The copy dies with the call, so the result must not point into it.
        b.scope.vectors = [v for v in b.scope.vectors if v.text != "r.cells"]
        b.emit(f"r.value *= {e.bounded(b, 1)};")
        finish(b, "r", sink="r.value")


def define_by_reference(b: Builder, name: str) -> None:
    with function(b, f"void {name}(double *sum, double u, int n)", Scope(reals=["sum[0]"]), 2):
        b.emit(f"*sum += u * {e.bounded(b, 1)};")
        finish(b, "", sink="*sum")


def define_updater(b: Builder, name: str) -> None:
    header = f"double {name}(double *p, double *q, double u, int n)"
    with function(b, header, Scope(reals=["q[0]", "p[0]"]), 0):
        if b.chance(0.3):
            control.assignment(b)
        b.emit(f"return {updates.update(b, 'p[0]')};")


def define_step(b: Builder, name: str) -> None:
    header = f"double {name}(double *out, const double *in, double u, int n)"
    with function(b, header, source_and_target(), 0):
        result = returned(b)
        b.first_that_fits(nests.KERNELS)
        b.emit(*reversed(b.scope.cleanups), f"return {result};")
        b.scope.cleanups.clear()


def target_and_source(b: Builder) -> str:
    return f"{e.vector(b, writable=True).text}, {e.vector(b).text}, {e.argument(b)}"


def impure(b: Builder, signature: str) -> str:
    need(not b.scope.pure)
    return b.helper(signature)


def call_kernel(b: Builder) -> None:
    name, first, second = b.fresh("op"), b.helper("kernel"), b.helper("kernel")
    b.emit(f"kernel *{name} = {e.comparison(b)} ? {first} : {second};")
    control.declare_real(b, f"{name}({e.argument(b)}, {e.variable(b)}, n)")


def call_libm_through_table(b: Builder) -> None:
    name = b.fresh("ops")
    b.emit(f"unary *{name}[2] = {{{', '.join(b.rng.sample(['sin', 'cos', 'tanh', 'atan'], 2))}}};")
    control.declare_real(b, f"{name}[{e.integer(b)} % 2]({e.real(b, 1)})")


def call_reader(b: Builder) -> None:
    control.declare_real(b, f"{b.helper('reader')}({e.vector(b).text}, {e.argument(b)}, n)")


def call_writer(b: Builder) -> None:
    b.emit(f"{impure(b, 'writer')}({target_and_source(b)}, n);")


def call_recursion(b: Builder) -> None:
    need(b.scope.loops < 2)
    levels = b.pick(["2", "n - 1"])
    control.declare_real(b, f"{impure(b, 'recursion')}({target_and_source(b)}, n, {levels})")


def call_picker(b: Builder) -> None:
    arguments = f"{e.vector(b).text}, {e.vector(b).text}, {e.argument(b)}, n"
    arrays.declare_pointer(b, f"{b.helper('picker')}({arguments})", writable=False)


def call_allocator(b: Builder) -> None:
    name = b.fresh("h")
    b.emit(f"double *{name} = {impure(b, 'allocator')}({e.vector(b).text}, {e.argument(b)}, n);")
    arrays.own(b, name)


def call_by_value(b: Builder) -> None:
    callee = impure(b, "by_value")
    if not b.scope.records:
        records.new_record(b)
    record = b.pick(b.scope.records)
    call = f"{callee}({record.text}, {e.argument(b)}, n)"
    if record.assignable and not {"data", "view"} & set(b.members) and b.chance(0.5):
        b.emit(f"{record.text} = {call};")
    else:
        records.declare_record(b, call)


def call_by_reference(b: Builder) -> None:
    callee, name = impure(b, "by_reference"), b.fresh("t")
    if b.chance(0.5):
        b.emit(f"{callee}(&{e.vector(b, writable=True).text}[{e.index(b)}], {e.argument(b)}, n);")
    else:
        b.emit(f"double {name} = {e.argument(b)};", f"{callee}(&{name}, {e.variable(b)}, n);")
        b.scope.reals.append(name)


def call_updater(b: Builder) -> None:
    callee = impure(b, "updater")
    first, second = (f"&{e.vector(b, writable=True).text}[{e.index(b)}]" for _ in range(2))
    control.declare_real(b, f"{callee}({first}, {second}, {e.argument(b)}, n)")


def call_step(b: Builder) -> None:
    need(b.scope.loops < 2)
    control.declare_real(b, f"{impure(b, 'step')}({target_and_source(b)}, n)")


SIGNATURES: dict[str, tuple[Callable[[Builder, str], None], Construct]] = {
    "kernel": (define_kernel, call_kernel),
    "reader": (define_reader, call_reader),
    "writer": (define_writer, call_writer),
    "recursion": (define_recursion, call_recursion),
    "picker": (define_picker, call_picker),
    "allocator": (define_allocator, call_allocator),
    "by_value": (define_by_value, call_by_value),
    "by_reference": (define_by_reference, call_by_reference),
    "updater": (define_updater, call_updater),
    "step": (define_step, call_step),
}


def define_helpers(b: Builder) -> None:
    signatures = ["updater", "step", "reader", "by_value"] if b.is_numerical else list(SIGNATURES)
    for signature in b.rng.sample(
        signatures, b.pick([0, 0, 1] if b.is_numerical else [0, 1, 2, 2])
    ):
        define, call = SIGNATURES[signature]
        # A pointer to a kernel needs two to choose from.
        for _ in range(2 if signature == "kernel" else 1):
            name = b.fresh_global(signature)
            define(b, name)
            b.helpers.setdefault(signature, []).append(name)
        b.constructs += [call] * (len(b.constructs) // 4)


def define_entry(b: Builder, lines: int) -> None:
    # Few programs write under `ad_const`, since the plugin can refuse that at sight.
    x, y, model, _ = (marker != "const" or b.chance(0.2) for marker in b.markers or [""] * 4)
    parameters = Scope(tables=["m->order"])
    if model:
        parameters.reals = ["m->bias[0]", "m->bias[1]", *(["m->gain"] if b.uses_float else [])]
    parameters.vectors = [
        Vector("c", 0, writable=False),
        Vector("m->weights", 0, writable=model and b.chance(0.5)),
        Vector("x", 0, writable=x and b.chance(0.5)),
        Vector("y", 0, writable=y),
    ]
    if b.has_state:
        parameters.coefficients.append(state.HISTORY)
        parameters.vectors.insert(0, Vector(state.HISTORY, 0, writable=False))
    pointer = "double *restrict " if b.is_restricted else "double *"
    declarations = f"{pointer}x, {pointer}y, const double *c, struct model *m, double u, int n"
    with function(b, f"double f_{b.seed}({declarations})", parameters, lines):
        finish(b, returned(b), ending=sums.sum_loop if b.is_numerical and b.chance(0.5) else None)


OPTIONAL: list[Construct] = [call_libm_through_table]
