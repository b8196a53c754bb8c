"""The functions of libc and libm that programs call."""

import itertools
from collections.abc import Callable

from . import syntax as c
from .errors import require
from .memory import Pointer, Value, allocate, as_int, as_pointer, as_real
from .reals import OPERATIONS, Real, Record


def malloc(size: Value) -> Pointer:
    require(as_int(size) > 0, "an empty allocation")
    block = allocate(c.VOID, as_int(size))
    block.into.on_heap = True
    return block


def calloc(count: Value, size: Value) -> Pointer:
    total = as_int(count) * as_int(size)
    return memset(malloc(total), 0, total)


def realloc(old: Value, size: Value) -> Pointer:
    new = malloc(size)
    if isinstance(old, Pointer):
        memmove(new, old, min(as_int(size), len(old.into.bytes)))
        free(old)
    return new


def free(block: Value) -> int:
    if isinstance(block, Pointer):
        require(block.into.on_heap and block.into.alive and block.offset == 0, "a bad free")
        block.into.alive = False
    return 0


def memset(to: Value, byte: Value, size: Value) -> Pointer:
    assert byte == 0
    as_pointer(to).write(bytes(as_int(size)))
    return as_pointer(to)


def memmove(to: Value, source: Value, size: Value) -> Pointer:
    as_pointer(to).write(as_pointer(source).read(as_int(size)))
    return as_pointer(to)


def memcpy(to: Value, source: Value, size: Value) -> Pointer:
    a, b = as_pointer(to), as_pointer(source)
    require(a.into is not b.into or abs(a.offset - b.offset) >= as_int(size), "memcpy overlaps")
    return memmove(a, b, size)


def snprintf(to: Value, size: Value, form: Value, *integers: Value) -> int:
    text = (str(form) % tuple(map(as_int, integers))).encode()
    as_pointer(to).write(text[: as_int(size) - 1] + b"\0")
    return len(text)


def strlen(text: Value) -> int:
    characters = as_pointer(text).cast(c.CHAR)
    return next(k for k in itertools.count() if as_int(characters.moved(k).load()) == 0)


def fmax(record: Record, a: Real, b: Real) -> Real:
    return a if record.difference(a, b) > 0 else b


def fmin(record: Record, a: Real, b: Real) -> Real:
    return a if record.difference(a, b) < 0 else b


def fabs(record: Record, a: Real) -> Real:
    return a if record.difference(a, Real(0)) > 0 else record.apply("-", Real(0), a)


def stop(_: Record, a: Real) -> Real:
    return Real(a.value, a.noise)


LIBC: dict[str, Callable[..., Value]] = {
    "malloc": malloc,
    "calloc": calloc,
    "realloc": realloc,
    "free": free,
    "memset": memset,
    "memmove": memmove,
    "memcpy": memcpy,
    "snprintf": snprintf,
    "strlen": strlen,
}
PIECEWISE: dict[str, Callable[..., Real]] = {
    "fmax": fmax,
    "fmin": fmin,
    "fabs": fabs,
    "__ad_stop": stop,
}
SINGLE_PRECISION = {"sinf": "sin", "cosf": "cos", "tanhf": "tanh", "sqrtf": "sqrt"}
# These have no slope where so many arguments are 0, and need none if that 0 depends on no input.
SINGULAR_AT_ZERO = {"sqrt": 1, "pow": 1, "hypot": 2}
NAMES = {*LIBC, *PIECEWISE, *SINGLE_PRECISION, *OPERATIONS}


def call(record: Record, name: str, arguments: list[Value]) -> Value:
    if name in LIBC:
        return LIBC[name](*arguments)
    reals = [as_real(argument) for argument in arguments]
    critical = reals[: SINGULAR_AT_ZERO.get(name, 0)]
    if critical and all(a.value == a.noise == 0 for a in critical):
        return Real(0)
    if name in PIECEWISE:
        return PIECEWISE[name](record, *reals)
    if name in SINGLE_PRECISION:
        return record.apply(SINGLE_PRECISION[name], record.apply("(float)", *reals))
    return record.apply(name, *reals)
