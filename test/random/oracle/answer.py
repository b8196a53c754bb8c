"""Makes the harness's call in the interpreter, and works out what the harness should see."""

from collections.abc import Sequence

from program import CELLS, HEADERS, Answer, Program

from . import syntax as c
from .interpreter import Interpreter
from .memory import Pointer, Value, allocate, as_int, as_real, scalars
from .modes import shadows
from .parsing import parse
from .reals import Real, Record
from .sweeps import Sweeps

INCLUDED = parse("".join(header.read_text() for header in HEADERS), c.Unit())
FLOAT_EPSILON, DOUBLE_EPSILON = 2.0**-24, 2.0**-53


def answer(program: Program) -> Answer:
    """Raises UnfitError unless the program is defined, and tame enough to have one right answer."""
    record = Record(FLOAT_EPSILON if program.uses_float else DOUBLE_EPSILON)
    unit = parse(program.source(), INCLUDED)
    interpreter = Interpreter(unit, record, program.most_statements)
    scratch = interpreter.globals[f"scratch_{program.seed}"]
    fill(scratch, [Real(value) for value in program.scratch])
    # Inputs have noise so that a tie between them counts as a kink.
    inputs = [Real(value, noise=1) for value in program.inputs]
    history = array(c.DOUBLE, [Real(value) for value in program.constants])
    outputs = call(interpreter, program, inputs, history)
    sweeps = Sweeps(record, inputs, outputs)
    return Answer(
        outputs=[output.value for output in outputs],
        scratch=[real.value for real in reals(scratch)],
        history=[real.value for real in reals(history)],
        calls=as_int(interpreter.globals[f"calls_{program.seed}"].load()),
        shadows=shadows(program, sweeps),
        tolerance=sweeps.tolerance(),
    )


def call(
    interpreter: Interpreter, program: Program, slots: list[Real], history: Pointer
) -> list[Real]:
    cells, scratch = array(c.DOUBLE, slots[:CELLS]), interpreter.globals[f"scratch_{program.seed}"]
    x, y, weights, constants, kept = (
        (cells if offset < CELLS else scratch).cast(c.DOUBLE).moved(offset % CELLS)
        for offset in program.offsets
    )
    if not program.is_hostile:
        constants = array(c.DOUBLE, [Real(value) for value in program.constants], writable=False)
    interpreter.globals["kept"].store(kept)
    interpreter.globals["kept_address"].store(kept.cast(c.CHAR))
    first_bias, second_bias, gain, number, scalar = slots[CELLS:]
    order = array(c.INT, program.order, writable=False)
    values = allocate(INCLUDED.types["struct value"], 2)
    fill(values, [INCLUDED.enumerators["NUMBER"], number])
    fill(values.moved(1), [INCLUDED.enumerators["POINTER"], weights])
    model = allocate(INCLUDED.types["struct model"])
    fill(model, [program.n, gain, weights, order, first_bias, second_bias, values, history])
    result = interpreter.call(program.function, [x, y, constants, model, scalar, program.n])
    after = reals(cells, model.member("bias"), model.member("gain"), values.member("as"))
    return [*after, as_real(result)]


def array(element: c.Type, values: Sequence[Value], writable: bool = True) -> Pointer:
    place = allocate(c.ArrayOf(element, len(values) * element.size))
    fill(place, values)
    place.into.writable = writable
    return place


def fill(place: Pointer, values: Sequence[Value]) -> None:
    for part, value in zip(scalars(place), values, strict=True):
        part.store(value)


def reals(*places: Pointer) -> list[Real]:
    return [as_real(part.load()) for place in places for part in scalars(place)]
