"""Checks the arguments of a call, and finds the sizes that their shapes fix."""

import ctypes
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from libad import extents
from libad.kernels import Primal
from libad.plans import Constants, shape_of
from libad.prototypes import Parameter, dtype_of

# A compiled function may keep the address of a text.
TEXTS: dict[bytes, Any] = {}

Converter = Callable[[Any, Any, str], Any]


def as_numpy(value: Any, dtype: Any, name: str) -> Any:
    """An array must have the type already, but integers and Python's numbers are converted."""
    array = np.asarray(value)
    if array.dtype == dtype:
        return array
    is_typed = hasattr(value, "dtype") and not isinstance(value, float)
    if dtype.kind == "f":
        fits = array.dtype.kind in "fiub" and not is_typed
    else:
        fits = (array.dtype.kind in "iub" or not array.size) and (
            array.astype(dtype) == array
        ).all()
    if not fits:
        raise TypeError(f"'{name}' must hold {dtype}, not {array.dtype}")
    return array.astype(dtype)


def as_handle(value: Any, parameter: Parameter) -> int:
    if parameter.is_text and isinstance(value, str | bytes | os.PathLike):
        text = os.fsencode(value)
        return ctypes.addressof(TEXTS.setdefault(text, ctypes.create_string_buffer(text)))
    if value is None or (type(value) is int and 0 <= value < 1 << 64):
        return value or 0
    if isinstance(value, ctypes.c_void_p | ctypes._Pointer):
        return ctypes.cast(value, ctypes.c_void_p).value or 0
    raise TypeError(
        f"'{parameter.name}' must be a text, or a pointer as C or ctypes has given it, "
        f"not {type(value).__name__}"
    )


def as_size(value: Any, parameter: Parameter) -> int:
    try:
        size = operator.index(value)
    except TypeError:
        raise TypeError(
            f"'{parameter.name}' must be a plain integer, not {type(value).__name__}"
        ) from None
    dtype = dtype_of(parameter.type.element)
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not low <= size <= high:
        raise ValueError(f"'{parameter.name}' is {size}, which is no '{parameter.type}'")
    return size


def find_sizes(primal: Primal, arrays: Sequence[Any], given: Mapping[str, Any]) -> dict[str, int]:
    name = primal.signature.name
    parameters = {each.name: each for each in primal.constants if each.is_size}
    if unknown := given.keys() - parameters.keys():
        raise TypeError(f"{name} has no integer parameter '{min(unknown)}'")
    sizes = {word: as_size(value, parameters[word]) for word, value in given.items()}
    axes: list[tuple[str, int]] = []
    for array, each in zip(arrays, primal.arrays, strict=True):
        if len(array.shape) != len(each.extents):
            declared = each.name + "".join(f"[{extent}]" for extent in each.extents)
            raise ValueError(f"'{declared}' of {name} is given the shape {tuple(array.shape)}")
        axes += zip(each.extents, map(int, array.shape), strict=True)
    known = -1
    while known < len(sizes) < len(parameters):
        known = len(sizes)
        for extent, length in axes:
            sizes |= extents.solve(extent, length, sizes)
    if missing := parameters.keys() - sizes.keys():
        raise TypeError(f"{name} needs the keyword argument '{min(missing)}'")
    return {word: as_size(size, parameters[word]) for word, size in sizes.items()}


def bind(
    primal: Primal, inputs: Sequence[Any], given: Mapping[str, Any], convert: Converter = as_numpy
) -> tuple[Constants, list[Any]]:
    name = primal.signature.name
    parameters = [each for each in primal.signature.parameters if each.is_input]
    if len(inputs) != len(parameters):
        listed = ", ".join(each.name for each in parameters)
        raise TypeError(
            f"{name} takes {len(parameters)} inputs ({listed}), not {len(inputs)}; "
            "integers are keyword arguments"
        )
    pairs = list(zip(inputs, parameters, strict=True))
    arrays = [convert(v, dtype_of(p.type.element), p.name) for v, p in pairs if not p.is_handle]
    values = find_sizes(primal, arrays, given)
    values |= {each.name: as_handle(value, each) for value, each in pairs if each.is_handle}
    constants = tuple(values[each.name] for each in primal.constants)
    for array, each in zip(arrays, primal.arrays, strict=True):
        if tuple(array.shape) != (wanted := shape_of(primal, constants, each.extents)):
            raise ValueError(
                f"'{each.name}' of {name} must have the shape {wanted}, not {tuple(array.shape)}"
            )
    return constants, arrays
