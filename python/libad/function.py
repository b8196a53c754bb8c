"""A C function as Python calls it, and its derivatives on NumPy's arrays."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from libad import _native, plans
from libad.arguments import as_numpy, bind
from libad.kernels import Kernel, Operand, Primal, chosen
from libad.matrices import SparseMatrices

Choice = int | str


def bare(outputs: Sequence[Any]) -> Any:
    return outputs[0] if len(outputs) == 1 else tuple(outputs) or None


def numbers(outputs: Sequence[Any]) -> list[Any]:
    return [output if output is None or output.ndim else output[()] for output in outputs]


def spread(values: Sequence[Any], mask: Sequence[bool]) -> list[Any]:
    """With None where the mask is false."""
    rest = iter(values)
    return [next(rest) if is_chosen else None for is_chosen in mask]


def like(value: Any, array: Any, what: str) -> Any:
    """A derivative of that array. None is zero."""
    if value is None:
        return np.zeros_like(array)
    converted = as_numpy(value, array.dtype, what)
    if converted.shape != array.shape:
        raise ValueError(f"'{what}' must have the shape {array.shape}, not {converted.shape}")
    return converted


class Function:
    """Takes the inputs in their order, and as keywords the integers that no shape fixes.

    Its arrays may be NumPy's, JAX's or PyTorch's. Those two differentiate it by their own means;
    the methods do so for NumPy. In them, `wrt` is an input's name or position, and `of` an
    output's.
    """

    def __init__(self, primal: Primal) -> None:
        self._primal, self._path = primal, primal.path
        self._inputs = [each for each in primal.signature.parameters if each.is_input]
        self._gives_handle = primal.signature.result.is_pointer
        self._form: tuple[Any, ...] = ()
        self.__name__ = self.__qualname__ = primal.signature.name

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, (self._primal,)

    def __repr__(self) -> str:
        return f"<libad function {self.__name__}({', '.join(p.name for p in self._inputs)})>"

    def __call__(self, /, *inputs: Any, **sizes: int) -> Any:
        for value in inputs:
            if type(value) is np.ndarray or type(value) is float:
                continue
            if hasattr(value, "__torch_function__"):
                from libad import torch_operator

                return bare(torch_operator.call(self._path, *inputs, **sizes))
            if hasattr(value, "aval"):
                from libad import jax_primitive

                return bare(jax_primitive.call(self._primal, inputs, sizes))
        outputs = _native.call(self._form, inputs, sizes)
        if outputs is None:
            outputs = self._call_anew(inputs, sizes)
        if self._gives_handle:
            return bare([int(outputs[0]) or None, *numbers(outputs[1:])])
        if len(outputs) == 1:
            return outputs[0] if outputs[0].ndim else outputs[0][()]
        return bare(numbers(outputs))

    def _call_anew(self, inputs: Sequence[Any], sizes: dict[str, int]) -> tuple[Any, ...]:
        constants, arrays = bind(self._primal, inputs, sizes)
        plan = plans.plan_for(self._primal, constants, tuple(array.shape for array in arrays))
        wanted = iter(plan.inputs)
        # A pointer of ctypes may change, so it fits no form.
        fixed = [value if isinstance(value, int | str | bytes | None) else ... for value in inputs]
        pairs = zip(fixed, self._inputs, strict=True)
        form = tuple(value if each.is_handle else next(wanted) for value, each in pairs)
        self._form = (plan.address, form, plan.outputs, {k: int(v) for k, v in sizes.items()}, plan)
        return plans.run(self._primal, constants, arrays)

    def _mask(self, wrt: Choice | Sequence[Choice] | None) -> list[bool]:
        """Over the arrays among the inputs. By default it has the first floating one."""
        real = [each for each in self._inputs if each.type.element in ("float", "double")]
        names = [each.name for each in self._inputs]
        choices = [] if wrt is None else [wrt] if isinstance(wrt, int | str) else list(wrt)
        wanted = [names[c] if isinstance(c, int) else c for c in choices] or [
            p.name for p in real[:1]
        ]
        if not wanted or not set(wanted) <= {each.name for each in real}:
            raise ValueError(f"`wrt` must name floating inputs of {self!r}, not {wrt!r}")
        if wanted != [name for name in names if name in wanted]:
            raise ValueError(f"`wrt` must name the inputs of {self!r} in their order, not {wrt!r}")
        return [each.name in wanted for each in self._primal.arrays]

    def _output(self, of: Choice | None, is_scalar: bool = False) -> int:
        """By default the first floating one."""
        primal = self._primal
        names = ["return"] * primal.has_result + [each.name for each in primal.written]
        real = chosen(range(len(names)), primal.real_outputs)
        found = [i for i in real if of in (None, i, names[i])]
        if not found:
            choices = ", ".join(names[i] for i in real) or "none"
            raise ValueError(f"`of` must name a floating output of {self!r}, which has {choices}")
        if is_scalar and set(primal.outputs[found[0]].extents) - {"1"}:
            raise ValueError(
                f"this derivative needs one floating number, but `{names[found[0]]}` of {self!r} "
                "is an array; choose another output with `of`, or use `jacobian` or `vjp`"
            )
        return int(found[0])

    def _among_inputs(self, derivatives: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(spread(numbers(derivatives), [not each.is_handle for each in self._inputs]))

    def jvp(
        self, inputs: Sequence[Any], tangents: Sequence[Any], /, **sizes: int
    ) -> tuple[Any, Any]:
        """The outputs and their tangents. None stands for the tangent of a constant."""
        primal = self._primal
        constants, arrays = bind(primal, inputs, sizes)
        if len(tangents) != len(inputs):
            raise TypeError(
                f"{self!r} takes a tangent or None for each of its {len(inputs)} inputs"
            )
        mask = self._mask([i for i, tangent in enumerate(tangents) if tangent is not None])
        given = chosen(chosen(tangents, [not each.is_handle for each in self._inputs]), mask)
        seeds = [like(*pair, "tangent") for pair in zip(given, chosen(arrays, mask), strict=True)]
        outputs = plans.run(primal.derive("tangent_values", mask), constants, arrays + seeds)
        count = sum(primal.real_outputs)
        return bare(numbers(outputs[count:])), bare(
            numbers(spread(outputs[:count], primal.real_outputs))
        )

    def vjp(self, /, *inputs: Any, **sizes: int) -> tuple[Any, Callable[[Any], tuple[Any, ...]]]:
        """The outputs, and a function from their adjoints to those of the inputs, or None there."""
        primal = self._primal
        constants, given = bind(primal, inputs, sizes)
        arrays = [array.copy() for array in given]
        outputs = plans.run(primal, constants, arrays)
        results = [output.copy() for output in chosen(outputs, primal.real_outputs)]
        mask = [each.is_real for each in primal.inputs]

        def pull_back(adjoints: Any) -> tuple[Any, ...]:
            real = chosen([adjoints] if len(outputs) == 1 else adjoints, primal.real_outputs)
            seeds = [like(*pair, "adjoint") for pair in zip(real, results, strict=True)]
            found = plans.run(primal.derive("checked", mask), constants, arrays + seeds + results)
            return self._among_inputs(spread(found, mask))

        return bare(numbers(outputs)), pull_back

    def _unit_seeds(self, output: int, constants: plans.Constants) -> list[Any]:
        def seed(each: Operand, value: bool) -> Any:
            return np.full(plans.shape_of(self._primal, constants, each.extents), value, each.dtype)

        return [
            seed(each, i == output) for i, each in enumerate(self._primal.outputs) if each.is_real
        ]

    def value_and_grad(
        self, wrt: Choice | Sequence[Choice] | None = None, of: Choice | None = None
    ) -> Callable[..., tuple[Any, Any]]:
        """A function of the same arguments, as `minimize(..., jac=True)` takes it."""
        mask, output = self._mask(wrt), self._output(of, is_scalar=True)
        kernel, count = self._primal.derive("adjoint_values", mask), sum(mask)

        def value_and_grad(*inputs: Any, **sizes: int) -> tuple[Any, Any]:
            constants, arrays = bind(self._primal, inputs, sizes)
            found = plans.run(kernel, constants, arrays + self._unit_seeds(output, constants))
            return found[count + output].ravel()[0], bare(numbers(found[:count]))

        return value_and_grad

    def grad(
        self, wrt: Choice | Sequence[Choice] | None = None, of: Choice | None = None
    ) -> Callable[..., Any]:
        """A function of the same arguments that gives the gradient."""
        both = self.value_and_grad(wrt, of)
        return lambda *inputs, **sizes: both(*inputs, **sizes)[1]

    def hvp(self, wrt: Choice | None = None, of: Choice | None = None) -> Callable[..., Any]:
        """The Hessian times a vector, which follows its input among the arguments, as for
        `hessp`."""
        mask, output = self._mask(wrt), self._output(of, is_scalar=True)
        adjoint = self._primal.derive("adjoint", mask)
        kernel = adjoint.derive("tangent", mask + [False] * (len(adjoint.inputs) - len(mask)))
        after = self._inputs.index(chosen(self._primal.arrays, mask)[0]) + 1

        def hvp(*inputs: Any, **sizes: int) -> Any:
            constants, arrays = bind(self._primal, inputs[:after] + inputs[after + 1 :], sizes)
            vector = like(inputs[after], arrays[mask.index(True)], "vector")
            seeds = self._unit_seeds(output, constants)
            return bare(numbers(plans.run(kernel, constants, [*arrays, *seeds, vector])))

        return hvp

    def _matrix(
        self, step: str, wrt: Choice | None, output: int, sparse: bool
    ) -> Callable[..., Any]:
        mask = self._mask(wrt) + [i == output for i in range(len(self._primal.outputs))]
        kernel: Kernel = self._primal.derive("sparse_" * sparse + step, mask)
        if sparse:
            matrices = SparseMatrices(kernel)
            return lambda *inputs, **sizes: matrices(*bind(self._primal, inputs, sizes))
        return lambda *inputs, **sizes: plans.run(kernel, *bind(self._primal, inputs, sizes))[0]

    def jacobian(
        self, wrt: Choice | None = None, of: Choice | None = None, *, sparse: bool = False
    ) -> Callable[..., Any]:
        """A function of the same arguments. Its array has the output's axes and then the input's;
        a `scipy.sparse.csr_array` has one axis for each."""
        return self._matrix("jacobian", wrt, self._output(of), sparse)

    def hessian(
        self, wrt: Choice | None = None, of: Choice | None = None, *, sparse: bool = False
    ) -> Callable[..., Any]:
        """The same for the second derivatives of one number."""
        return self._matrix("hessian", wrt, self._output(of, is_scalar=True), sparse)
