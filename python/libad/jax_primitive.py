"""One primitive of JAX runs any kernel, through XLA's foreign function interface.

Its tangent is the tangent kernel, and the transpose of that is the adjoint kernel. Under `vmap`
each operand gets a leading axis, of length 1 where it is not mapped.
"""

import ctypes
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from libad import plans, toolchain
from libad.arguments import as_numpy, bind
from libad.function import spread
from libad.kernels import Kernel, Primal, Tangent, chosen, find
from libad.plans import Constants

primitive = Primitive("libad")
primitive.multiple_results = True

# Compiled programs hold their addresses.
lasting_plan = functools.cache(plans.Plan)


@functools.cache
def target() -> str:
    source, include = toolchain.PACKAGE / "xla.c", jax.ffi.include_dir()
    files = [source, toolchain.PACKAGE / "plan.h", Path(include, "xla/ffi/api/c_api.h")]
    path = toolchain.cached(
        [toolchain.digest_of_file(file) for file in files],
        ".so",
        lambda to: toolchain.run_clang(
            "-O2", "-w", "-shared", "-fPIC", "-I", include, source, "-o", to
        ),
    )
    handler = ctypes.CDLL(str(path)).libad_handler
    jax.ffi.register_ffi_target("libad", jax.ffi.pycapsule(handler), platform="cpu")
    return "libad"


def apply(kernel: Kernel, constants: Constants, operands: Sequence[Any]) -> list[Any]:
    return list(primitive.bind(*operands, path=kernel.path, constants=constants))


def output_types(*operands: Any, path: str, constants: Constants) -> list[Any]:
    kernel = find(path)
    shapes = plans.output_shapes(kernel, constants, [each.shape for each in operands])
    pairs = zip(shapes, kernel.outputs, strict=True)
    return [jax.core.ShapedArray(shape, checked(each.dtype)) for shape, each in pairs]


def lower(*operands: Any, path: str, constants: Constants) -> Any:
    plan = lasting_plan(find(path), constants, tuple(each.shape for each in operands))
    types = [jax.ShapeDtypeStruct(*output) for output in plan.outputs]
    return jax.ffi.ffi_call(target(), types)(*operands, plan=np.uint64(plan.address))


def evaluate(*operands: Any, path: str, constants: Constants) -> list[Any]:
    outputs = plans.run(find(path), constants, [np.asarray(each) for each in operands])
    return [jnp.asarray(each, checked(each.dtype)) for each in outputs]


def push_forward(primals: Any, tangents: Any, *, path: str, constants: Constants) -> Any:
    kernel = find(path)
    outputs = apply(kernel, constants, primals)
    mask = [
        o.is_real and type(t) is not ad.Zero for t, o in zip(tangents, kernel.inputs, strict=True)
    ]
    found = [None] * len(outputs)
    if any(mask) and any(kernel.real_outputs):
        operands = [*primals, *chosen(tangents, mask)]
        found = spread(
            apply(kernel.derive("tangent", mask), constants, operands), kernel.real_outputs
        )
    zeros = [ad.Zero(jax.typeof(output).to_tangent_aval()) for output in outputs]
    return outputs, [zero if t is None else t for t, zero in zip(found, zeros, strict=True)]


def transpose(adjoints: Any, *operands: Any, path: str, constants: Constants) -> list[Any]:
    """A kernel that is linear in some operands has the same adjoint at any value of them."""
    kernel = find(path)
    is_linear = [ad.is_undefined_primal(each) for each in operands]
    values = [
        jnp.zeros(o.aval.shape, o.aval.dtype) if ad.is_undefined_primal(o) else o for o in operands
    ]
    seeds = [ad.instantiate_zeros(each) for each in chosen(adjoints, kernel.real_outputs)]
    if isinstance(kernel, Tangent) and not any(is_linear[: len(kernel.mask)]):
        count = len(kernel.mask)
        mask = [bool(bit) for bit in spread(is_linear[count:], kernel.mask)]
        found = apply(kernel.parent.derive("adjoint", mask), constants, values[:count] + seeds)
    else:
        found = apply(kernel.derive("adjoint", is_linear), constants, values + seeds)
    sums = []
    for adjoint, value in zip(found, chosen(values, is_linear), strict=True):
        axes = [i for i, length in enumerate(value.shape) if length != adjoint.shape[i]]
        sums.append(adjoint.sum(axes, keepdims=True) if axes else adjoint)
    return spread(sums, is_linear)


def batch(operands: Any, axes: Any, *, path: str, constants: Constants) -> Any:
    pairs = zip(operands, axes, strict=True)
    moved = [
        jnp.expand_dims(o, 0) if axis is None else jnp.moveaxis(o, axis, 0) for o, axis in pairs
    ]
    outputs = apply(find(path), constants, moved)
    return outputs, [0] * len(outputs)


primitive.def_impl(evaluate)
primitive.def_abstract_eval(output_types)
mlir.register_lowering(primitive, mlir.lower_fun(lower, multiple_results=True), platform="cpu")
ad.primitive_jvps[primitive] = push_forward
ad.primitive_transposes[primitive] = transpose
batching.primitive_batchers[primitive] = batch


def checked(dtype: Any) -> Any:
    if jax.dtypes.canonicalize_dtype(dtype) != dtype:
        raise TypeError(
            f"this function needs {dtype}; call jax.config.update('jax_enable_x64', True) first"
        )
    return dtype


def as_jax(value: Any, dtype: Any, name: str) -> Any:
    checked(dtype)
    if not isinstance(value, jax.Array):
        return jnp.asarray(as_numpy(value, dtype, name))
    if value.dtype != dtype and not (
        value.aval.weak_type and dtype.kind in ("f", value.dtype.kind)
    ):
        raise TypeError(f"'{name}' must hold {dtype}, not {value.dtype}")
    return value if value.dtype == dtype else value.astype(dtype)


def call(primal: Primal, inputs: Sequence[Any], sizes: Mapping[str, int]) -> list[Any]:
    constants, operands = bind(primal, inputs, sizes, as_jax)
    return apply(primal, constants, operands)
