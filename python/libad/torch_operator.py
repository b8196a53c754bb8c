"""One custom operator of PyTorch runs any kernel, and an autograd function around it has the rules.

The operator alone could not be differentiated under `torch.func`. `torch.compile` puts a whole call
into its graph, and traces through it there.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from libad import plans
from libad.arguments import as_numpy, bind
from libad.function import spread
from libad.kernels import Kernel, chosen, find


def torch_type(dtype: Any) -> Any:
    return getattr(torch, dtype.name)


def run(path: str, constants: Sequence[int], operands: Sequence[Any]) -> list[Any]:
    arrays = [each.detach().resolve_neg().numpy() for each in operands]
    return [torch.from_numpy(each) for each in plans.run(find(path), tuple(constants), arrays)]


def run_on_shapes(path: str, constants: Sequence[int], operands: Sequence[Any]) -> list[Any]:
    kernel = find(path)
    shapes = plans.output_shapes(
        kernel, tuple(constants), [tuple(map(int, o.shape)) for o in operands]
    )
    pairs = zip(shapes, kernel.outputs, strict=True)
    return [operands[0].new_empty(shape, dtype=torch_type(each.dtype)) for shape, each in pairs]


torch.library.define("libad::run", "(str path, int[] constants, Tensor[] operands) -> Tensor[]")
torch.library.impl("libad::run", "cpu", run)
torch.library.register_fake("libad::run", run_on_shapes)


class Call:
    """A kernel and its constants. To autograd it is one argument, which a tuple would not be."""

    def __init__(self, kernel: Kernel, constants: plans.Constants) -> None:
        self.kernel, self.constants = kernel, constants

    def derive(self, step: str, mask: Sequence[bool], operands: Sequence[Any]) -> Any:
        return Rules.apply(Call(self.kernel.derive(step, mask), self.constants), *operands)


class Rules(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(call: Call, *operands: Any) -> tuple[Any, ...]:
        return tuple(torch.ops.libad.run(call.kernel.path, call.constants, operands))

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], outputs: tuple[Any, ...]) -> None:
        context.call, *operands = inputs
        kernel = context.call.kernel
        context.mark_non_differentiable(*(o for o in outputs if not o.is_floating_point()))
        # The caller may change the outputs in place.
        results = chosen(outputs, kernel.real_outputs) if kernel is kernel.primal else []
        context.save_for_backward(*operands, *(each.detach().clone() for each in results))
        context.save_for_forward(*operands)

    @staticmethod
    def backward(context: Any, *adjoints: Any) -> tuple[Any, ...]:
        kernel, mask = context.call.kernel, context.needs_input_grad[1:]
        saved = context.saved_tensors
        operands, results = saved[: len(mask)], saved[len(mask) :]
        seeds = chosen(adjoints, kernel.real_outputs)
        found = context.call.derive(
            "checked" if results else "adjoint", mask, [*operands, *seeds, *results]
        )
        pairs = zip(found, chosen(operands, mask), strict=True)
        return None, *spread([adjoint.sum_to_size(each.shape) for adjoint, each in pairs], mask)

    @staticmethod
    def jvp(context: Any, _: Any, *tangents: Any) -> tuple[Any, ...]:
        kernel = context.call.kernel
        mask = [o.is_real and t is not None for t, o in zip(tangents, kernel.inputs, strict=True)]
        found = context.call.derive(
            "tangent", mask, [*context.saved_tensors, *chosen(tangents, mask)]
        )
        return tuple(spread(found, kernel.real_outputs))

    @staticmethod
    def vmap(_: Any, axes: Sequence[int | None], call: Call, *operands: Any) -> Any:
        pairs = zip(operands, axes[1:], strict=True)
        moved = [o.unsqueeze(0) if axis is None else o.movedim(axis, 0) for o, axis in pairs]
        outputs = Rules.apply(call, *moved)
        return outputs, (0,) * len(outputs)


def as_tensor(value: Any, dtype: Any, name: str) -> Any:
    if not isinstance(value, torch.Tensor):
        return torch.tensor(np.array(as_numpy(value, dtype, name)))
    if value.dtype != torch_type(dtype) or value.device.type != "cpu":
        raise TypeError(
            f"'{name}' must hold {dtype} on the CPU, not {value.dtype} on {value.device}"
        )
    return value


def call(path: str, /, *inputs: Any, **sizes: int) -> tuple[Any, ...]:
    primal = find(path).primal
    constants, operands = bind(primal, inputs, sizes, as_tensor)
    return tuple(Rules.apply(Call(primal, constants), *operands))


torch.compiler.allow_in_graph(call)
