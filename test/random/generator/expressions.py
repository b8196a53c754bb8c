"""Expressions without side effects. Constants are multiples of 1/8, exact in every type."""

from functools import partial

from .builder import Builder, Vector, need

# In these forms {a}, {b} and {c} are expressions, {v} is a variable and {k} a positive constant.
ARITHMETIC = [
    "({a} + {b})",
    "({a} - {b})",
    "{a} * {b}",
    "{v} * {a}",
    "{v} * {v}",
    "{k} * {a}",
    "(-{v})",
    "{a} / (1 + {v} * {v})",
]
LIBM = [
    "sin({a})",
    "cos({a})",
    "tanh({a})",
    "atan({a})",
    "erf({a})",
    "exp(-{v} * {v})",
    "log({k} + {v} * {v})",
    "sqrt({k} + {v} * {v})",
    "hypot({a}, {k})",
    "atan2({a}, {k} + {v} * {v})",
    "pow(2 + sin({a}), cos({b}))",
    "fma({a}, {b}, {c})",
    "fabs({a})",
    "fmax({a}, {b})",
    "fmin({a}, {k})",
    "{v} * __ad_stop({a})",
]
SINGLE_PRECISION = ["(float)({a})", "sinf({a})", "tanhf({a})", "{k}f * cosf({a})"]
BOUNDED = ["sin({a})", "atan({a})", "tanh({a})", "cos({a})", "0.5 * {a}", "{a}", "{a}"]


def constant(b: Builder) -> str:
    return str(b.rng.randint(2, 11) / 8)


def index(b: Builder) -> str:
    if not b.scope.indices or b.chance(0.15):
        return b.pick(["0", "1", "2", "n - 1", *(f"{k} % n" for k in b.scope.counters)])
    i, j = b.scope.indices[-1], b.pick(b.scope.indices)
    shuffled = [f"{table}[{i}]" for table in b.scope.tables]
    return b.pick([i, i, i, j, f"n - 1 - {i}", f"({i} + 1) % n", f"({i} + {j}) % n", *shuffled])


def integer(b: Builder) -> str:
    return b.pick(["n", *b.scope.counters, *b.scope.indices, *b.scope.indices])


def vector(b: Builder, writable: bool = False, outliving: int | None = None) -> Vector:
    """Prefers recent vectors, so that what was just declared gets used."""
    depth = b.scope.depth if outliving is None else outliving
    fitting = [v for v in b.scope.vectors if v.depth <= depth and (v.writable or not writable)]
    return b.pick(fitting + fitting[-2:])


def element(b: Builder, writable: bool = False) -> str:
    if b.scope.float_arrays and b.chance(0.3):
        return f"{b.pick(b.scope.float_arrays)}[{index(b)}]"
    return f"{vector(b, writable).text}[{index(b)}]"


def scalar(b: Builder) -> str:
    return b.pick(b.scope.reals + b.scope.reals[-2:])


def variable(b: Builder) -> str:
    return element(b) if b.chance(0.65) else scalar(b)


def place(b: Builder) -> str:
    return element(b, writable=True) if b.scope.can_store() and b.chance(0.6) else scalar(b)


def condition(b: Builder) -> str:
    if b.chance(0.15):
        return f"{comparison(b)} {b.pick(['&&', '||'])} {comparison(b)}"
    return comparison(b)


def comparison(b: Builder) -> str:
    if b.chance(0.35):
        return f"{integer(b)} {b.pick(['% 2 == 0', '% 2 == 1', '% 3 != 1', '< 2', '> 3'])}"
    bound = variable(b) if b.chance(0.5) else f"{constant(b)} - 0.5"
    return f"{real(b, b.pick([0, 0, 1]))} {b.pick(['<', '>', '<=', '>='])} {bound}"


def fill_in(b: Builder, form: str, depth: int) -> str:
    operands = {name: real(b, depth) for name in "abc" if f"{{{name}}}" in form}
    return form.format(v=variable(b), k=constant(b), **operands)


def arithmetic(b: Builder, depth: int) -> str:
    return fill_in(b, b.pick(ARITHMETIC), depth)


def libm(b: Builder, depth: int) -> str:
    return fill_in(b, b.pick(SINGLE_PRECISION if b.uses_float and b.chance(0.4) else LIBM), depth)


def ternary(b: Builder, depth: int) -> str:
    need(b.chance(0.5))
    return f"({comparison(b)} ? {real(b, depth)} : {real(b, depth)})"


def scaled_by_integer(b: Builder, depth: int) -> str:
    need(b.chance(0.4))
    return f"{real(b, depth)} / (1 + {integer(b)})"


def pure_call(b: Builder, depth: int) -> str:
    if b.chance(0.5):
        return f"{b.helper('kernel')}({argument(b)}, {real(b, depth)}, n)"
    return f"{b.helper('reader')}({vector(b).text}, {argument(b)}, n)"


def argument(b: Builder) -> str:
    return constant(b) if b.chance(0.25) else variable(b)


OPERATORS = [
    *[arithmetic] * 6,
    *[libm] * 2,
    ternary,
    scaled_by_integer,
    pure_call,
]


def real(b: Builder, depth: int = 2) -> str:
    if depth == 0:
        return variable(b)
    operand_depth = b.rng.randrange(depth)
    return b.first_that_fits([partial(form, depth=operand_depth) for form in OPERATORS])


def bounded(b: Builder, depth: int = 2) -> str:
    """A value that is fit to be stored, and fed back in a loop."""
    return b.pick(BOUNDED).format(a=real(b, depth))
