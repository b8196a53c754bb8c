"""A plan is a kernel at fixed sizes, laid out as plan.h has it. Axes before an operand's own are
samples, for `vmap`; an input of length 1 along one serves all of its samples."""

import ctypes
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from libad import _native, extents
from libad.kernels import Kernel, Operand

Shape = tuple[int, ...]
Constants = tuple[int, ...]  # the integers and handles of the user's function


class Layout(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_uint64)
        for name in [
            "run",
            "kernel",
            "set_handler",
            "sizes",
            "inputs",
            "operands",
            "bytes",
            "rank",
            "samples",
            "strides",
            "lock",
            "has_threads",
        ]
    ]


@functools.lru_cache(maxsize=4096)
def shape_of(kernel: Kernel, constants: Constants, own: tuple[str, ...]) -> Shape:
    sizes = {each.name: size for each, size in zip(kernel.primal.constants, constants, strict=True)}
    return tuple(extents.evaluate(extent, sizes) for extent in own)


def samples_of(kernel: Kernel, shapes: Sequence[Shape]) -> list[Shape]:
    """Of each input."""
    pairs = zip(shapes, kernel.inputs, strict=True)
    return [tuple(shape[: len(shape) - len(operand.extents)]) for shape, operand in pairs]


def output_shapes(kernel: Kernel, constants: Constants, shapes: Sequence[Shape]) -> list[Shape]:
    samples = np.broadcast_shapes(*samples_of(kernel, shapes))
    return [samples + shape_of(kernel, constants, output.extents) for output in kernel.outputs]


def address_of(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def format_of(operand: Operand) -> bytes:
    return str(operand.dtype.char).encode()


class Plan:
    """Its address is valid for as long as it lives."""

    def __init__(self, kernel: Kernel, constants: Constants, shapes: tuple[Shape, ...]) -> None:
        primal, model = kernel.primal, kernel.primal.model
        results = output_shapes(kernel, constants, shapes)
        samples = np.broadcast_shapes(*samples_of(kernel, shapes))
        operands = list(zip([*shapes, *results], kernel.inputs + kernel.outputs, strict=True))
        for shape, operand in operands:
            if shape[len(samples) :] != shape_of(kernel, constants, operand.extents):
                raise ValueError(f"{primal.signature.name} is given an array of shape {shape}")
        counts = [math.prod(shape_of(kernel, constants, own)) for own in primal.shapes]
        strides = [
            math.prod(shape[axis + 1 :]) * operand.dtype.itemsize * (shape[axis] > 1)
            for axis in range(len(samples))
            for shape, operand in operands
        ]
        lengths = [math.prod(shape) * operand.dtype.itemsize for shape, operand in operands]
        lists = {
            "sizes": [*constants, *counts],
            "bytes": lengths,
            "samples": samples,
            "strides": strides,
        }
        self._lists = {name: (ctypes.c_int64 * len(words))(*words) for name, words in lists.items()}
        self._layout = Layout(
            run=_native.run_address,
            kernel=address_of(kernel.library.libad_kernel),
            set_handler=address_of(kernel.library.libad_set_handler),
            inputs=len(shapes),
            operands=len(operands),
            rank=len(samples),
            lock=model.lock if model.has_state or primal.has_handles else 0,
            has_threads=model.has_threads and kernel is not primal,
            **{name: ctypes.addressof(words) for name, words in self._lists.items()},
        )
        self.address = ctypes.addressof(self._layout)
        self.inputs = tuple((format_of(each), shape) for shape, each in operands[: len(shapes)])
        self.outputs = tuple((shape, each.dtype) for shape, each in operands[len(shapes) :])


plan_for = functools.lru_cache(maxsize=4096)(Plan)


def run(kernel: Kernel, constants: Constants, arrays: Sequence[Any]) -> tuple[Any, ...]:
    """The arrays are NumPy's, and of the inputs' types."""
    plan = plan_for(kernel, constants, tuple(array.shape for array in arrays))
    form: tuple[Any, ...] = (plan.address, plan.inputs, plan.outputs, {})
    outputs = _native.call(form, tuple(arrays), {})
    if outputs is None:
        pairs = zip(arrays, kernel.inputs, strict=True)
        copies = [np.asarray(a).astype(o.dtype, "C", "equiv").view(o.dtype) for a, o in pairs]
        outputs = _native.call(form, tuple(copies), {})
    return tuple(outputs)
