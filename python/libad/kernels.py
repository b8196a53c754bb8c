"""A kernel is a C function from arrays to arrays that start as zeros. The tangent and the adjoint
of a kernel are kernels again, so every order of derivative, and each rule that JAX or PyTorch asks
for, is a chain of them. An adjoint runs the function and its reverse sweep in one call, so no tape
outlasts it.

A kernel's C function takes the sizes, the inputs and the outputs. If its first output is the
floating result of the user's function, it returns that, so that a sum's terms are reversed at once.
"""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from libad import toolchain
from libad.prototypes import Parameter, Signature, dtype_of

if TYPE_CHECKING:
    from libad.model import Model

PRELUDE = """#include <ad/rules.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
const char __ad_uses_exports __attribute__((used)) = 1;
ad_error_handler *libad_set_handler(ad_error_handler *own) { return ad_set_error_handler(own); }
"""
NO_MEMORY = '"libad: error: no memory for the arrays of this call"'
NOT_REPEATABLE = (
    '"libad: error: the function gave other results when its gradient ran it again\\n"'
    '"  way out: let it start from its arguments alone; pass random numbers or a seed as inputs"'
)
LARGEST_LOCAL_ARRAY = 256

Mask = tuple[bool, ...]


@dataclass(frozen=True)
class Operand:
    element: str
    extents: tuple[str, ...] = ()

    @property
    def dtype(self) -> Any:
        return dtype_of(self.element)

    @property
    def is_real(self) -> bool:
        return self.element in ("float", "double")


def chosen(items: Sequence[Any], mask: Sequence[bool]) -> list[Any]:
    return [item for item, is_chosen in zip(items, mask, strict=True) if is_chosen]


class Body:
    """The statements of a C function, and the arrays that it needs meanwhile."""

    def __init__(self, primal: Primal) -> None:
        self.primal = primal
        self.lines: list[str] = []
        self.releases: list[str] = []

    def add(self, line: str) -> None:
        self.lines.append(line)

    def for_each(self, operand: Operand, statement: str) -> None:
        self.add(f"for (int64_t k = 0; k < {self.primal.count(operand)}; k++) {statement};")

    def array(self, name: str, operand: Operand, like: str | None = None) -> str:
        """Of zeros, or a copy."""
        count = self.primal.count(operand)
        if count.isdigit() and 0 < int(count) <= LARGEST_LOCAL_ARRAY:
            self.add(f"{operand.element} {name}[{count}];")
        else:
            self.add(f"{operand.element} *{name} = malloc(({count} + 1) * sizeof *{name});")
            self.add(f"__ad_fail_if(!{name}, {NO_MEMORY});")
            self.releases.append(f"free({name});")
        self.for_each(operand, f"{name}[k] = {f'{like}[k]' if like else 0}")
        return name

    def text(self, *last: str) -> str:
        return "".join(f"    {line}\n" for line in [*self.lines, *self.releases, *last])


class Kernel:
    """`path` names it among all kernels, in every process."""

    path: str
    primal: Primal
    parent: Kernel | None = None
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]
    returns = False

    def body(self) -> str:
        raise NotImplementedError

    @property
    def name(self) -> str:
        return f"libad_order_{self.path.count('/')}"

    def definitions(self) -> str:
        parameters = [f"{kind} s{i}" for i, kind in enumerate(self.primal.size_types)]
        parameters += [f"const {o.element} *restrict i{i}" for i, o in enumerate(self.inputs)]
        outputs = [f"{o.element} *restrict o{i}" for i, o in enumerate(self.outputs)]
        result = self.outputs[0].element if self.returns else "void"
        head = f"{result} {self.name}({', '.join(parameters + outputs[self.returns :]) or 'void'})"
        before = self.parent.definitions() if self.parent else self.primal.declaration()
        return f"{before}static {head} {{\n{self.body()}}}\n"

    def source(self) -> str:
        arguments = [f"({kind})sizes[{i}]" for i, kind in enumerate(self.primal.size_types)]
        operands = [f"(void *)operands[{i}]" for i in range(len(self.inputs) + len(self.outputs))]
        store = (
            f"*({self.outputs[0].element} *){operands.pop(len(self.inputs))} = "
            if self.returns
            else ""
        )
        return (
            f"{PRELUDE}{self.definitions()}"
            "void libad_kernel(const int64_t *sizes, char *const *operands) {\n"
            f"    {store}{self.name}({', '.join(arguments + operands)});\n}}\n"
        )

    @functools.cached_property
    def library(self) -> ctypes.CDLL:
        return self.primal.model.link_kernel(self.source())

    @property
    def real_outputs(self) -> Mask:
        return tuple(output.is_real for output in self.outputs)

    def derive(self, step: str, mask: Sequence[bool]) -> Kernel:
        return find(f"{self.path}/{step}:{''.join(str(int(bit)) for bit in mask)}")


class Primal(Kernel):
    """The user's function. Its sizes are its integers and handles, and then the count of each
    shape."""

    def __init__(self, path: str, model: Model, signature: Signature, budget: int | None) -> None:
        self.path, self.primal = path, self
        self.model, self.signature, self.budget = model, signature, budget
        parameters, result = signature.parameters, signature.result
        self.constants = [each for each in parameters if each.is_size or each.is_handle]
        self.arrays = [each for each in parameters if each.is_input and not each.is_handle]
        self.written = [each for each in parameters if each.is_output]
        self.has_result = result.is_pointer or result.element != "void"
        value = [Operand("unsigned long" if result.is_pointer else result.element)]
        self.inputs = tuple(map(operand_of, self.arrays))
        self.outputs = (*value * self.has_result, *map(operand_of, self.written))
        self.returns = self.has_result and self.outputs[0].is_real
        self.shapes = sorted({each.extents for each in self.inputs + self.outputs})
        self.size_types = ["void *" if each.is_handle else "int64_t" for each in self.constants]
        self.size_types += ["int64_t"] * len(self.shapes)
        self.has_handles = any(each.is_handle for each in parameters)

    @staticmethod
    def of(model: Model, signature: Signature, budget: int | None) -> Primal:
        path = f"{signature.name}-{toolchain.digest(model.key, signature, budget)[:16]}"
        kernel = KERNELS.setdefault(path, Primal(path, model, signature, budget))
        return kernel.primal

    def __reduce__(self) -> tuple[Any, ...]:
        return Primal.of, (self.model, self.signature, self.budget)

    def count(self, operand: Operand) -> str:
        if all(extent.isdigit() for extent in operand.extents):
            return str(functools.reduce(lambda a, b: a * int(b), operand.extents, 1))
        return f"s{len(self.constants) + self.shapes.index(operand.extents)}"

    def size_groups(self) -> list[str]:
        """For an entry call."""
        handles = {i for i, each in enumerate(self.constants) if each.type.is_handle}
        markers = [
            "ad_context" if i in handles else "ad_const" for i in range(len(self.size_types))
        ]
        return [f"{marker}, s{i}" for i, marker in enumerate(markers)]

    def declaration(self) -> str:
        signature = self.signature
        result, *types = [
            "void *" if each.is_pointer else each.element
            for each in [signature.result, *(each.type for each in signature.parameters)]
        ]
        return (
            f"{result} libad_function({', '.join(types) or 'void'}) "
            f'__asm__("{signature.symbol}");\n#line 1 "{signature.name}, called from Python"\n'
        )

    def argument(self, body: Body, each: Parameter) -> str:
        if each in self.constants:
            return f"s{self.constants.index(each)}"
        own = f"i{self.arrays.index(each)}" if each.is_input else ""
        if each.is_output:
            output = f"o{self.has_result + self.written.index(each)}"
            if own:
                body.for_each(operand_of(each), f"{output}[k] = {own}[k]")
            return output
        if each.may_be_written:
            return body.array(f"copy_{own}", operand_of(each), own)
        return f"(void *){own}" if each.type.is_pointer else f"*{own}"

    def body(self) -> str:
        body = Body(self)
        arguments = [self.argument(body, each) for each in self.signature.parameters]
        call = f"libad_function({', '.join(arguments)});"
        element = self.outputs[0].element if self.has_result else ""
        store = f"{element} result = " if self.returns else f"*o0 = ({element})" if element else ""
        body.add(store + call)
        return body.text("return result;" if self.returns else "")


def operand_of(parameter: Parameter) -> Operand:
    return Operand(parameter.type.element, parameter.extents)


class Derivative(Kernel):
    """Of its parent, by the inputs in `mask`. It takes the parent's inputs first."""

    parent: Kernel

    def __init__(self, path: str, parent: Kernel, mask: Mask) -> None:
        self.path, self.parent, self.primal, self.mask = path, parent, parent.primal, mask
        self.varied = tuple(chosen(parent.inputs, mask))
        self.results = tuple(chosen(parent.outputs, parent.real_outputs))

    def entry_call(self, shadows: list[str], values: list[str], seeds: list[str]) -> list[str]:
        """The groups of the parent: a shadow for each varied input, and for each floating
        output."""
        parent, shadow, seed = self.parent, iter(shadows), iter(seeds[self.parent.returns :])
        groups = self.primal.size_groups()
        for i, is_varied in enumerate(self.mask):
            groups.append(f"ad_dup, i{i}, {next(shadow)}" if is_varied else f"ad_const, i{i}")
        for value, output in list(zip(values, parent.outputs, strict=True))[parent.returns :]:
            groups.append(
                f"ad_dup, {value}, {next(seed)}" if output.is_real else f"ad_const, {value}"
            )
        return groups

    def sweep(self, body: Body, values: list[str]) -> None:
        """Adds the entry call, which leaves the parent's outputs in those arrays."""
        raise NotImplementedError

    def body(self) -> str:
        body = Body(self.primal)
        self.sweep(body, [body.array(f"y{i}", each) for i, each in enumerate(self.parent.outputs)])
        return body.text()


class Tangent(Derivative):
    """Also takes the tangents of the varied inputs, and gives those of the floating outputs."""

    def __init__(self, path: str, parent: Kernel, mask: Mask) -> None:
        super().__init__(path, parent, mask)
        self.inputs, self.outputs = parent.inputs + self.varied, self.results

    def sweep(self, body: Body, values: list[str]) -> None:
        parent, first = self.parent, len(self.parent.inputs)
        # The caller may pass one array as an input and as a tangent.
        tangents = [
            body.array(f"v{i}", each, f"i{first + i}") for i, each in enumerate(self.varied)
        ]
        groups = self.entry_call(tangents, values, [f"o{i}" for i in range(len(self.results))])
        options = [f"ad_primal, {values[0]}, ad_tangent, o0"] if parent.returns else []
        body.add(f"__ad_fwddiff({', '.join([parent.name, *options, *groups])});")


class Adjoint(Derivative):
    """Also takes the adjoints of the floating outputs, and gives those of the varied inputs."""

    def __init__(self, path: str, parent: Kernel, mask: Mask) -> None:
        super().__init__(path, parent, mask)
        self.inputs, self.outputs = parent.inputs + self.results, self.varied

    def sweep(self, body: Body, values: list[str]) -> None:
        parent, first = self.parent, len(self.parent.inputs)
        seeds = [body.array(f"w{i}", each, f"i{first + i}") for i, each in enumerate(self.results)]
        groups = self.entry_call([f"o{i}" for i in range(len(self.varied))], values, seeds)
        options = [f"ad_primal, {values[0]}, ad_seed, *w0"] if parent.returns else []
        if self.primal.budget is not None and parent is self.primal:
            options.append(f"ad_budget, {self.primal.budget}")
        body.add(f"__ad_autodiff({', '.join([parent.name, *options, *groups])});")


class WithValues(Derivative):
    """Gives the parent's outputs too, last."""

    def __init__(self, path: str, parent: Kernel, mask: Mask) -> None:
        super().__init__(path, parent, mask)
        self.outputs += parent.outputs

    def body(self) -> str:
        body, count = Body(self.primal), len(self.outputs)
        self.sweep(body, [f"o{i}" for i in range(count - len(self.parent.outputs), count)])
        return body.text()


class TangentWithValues(WithValues, Tangent):
    pass


class AdjointWithValues(WithValues, Adjoint):
    pass


class CheckedAdjoint(Adjoint):
    """Last takes the floating outputs of an earlier call, and fails if they have not come out
    again."""

    def __init__(self, path: str, parent: Kernel, mask: Mask) -> None:
        super().__init__(path, parent, mask)
        self.inputs += self.results

    def body(self) -> str:
        body, parent = Body(self.primal), self.parent
        values = [body.array(f"y{i}", each) for i, each in enumerate(parent.outputs)]
        self.sweep(body, values)
        body.add("int differs = 0;")
        for i, value in enumerate(chosen(values, parent.real_outputs)):
            output, old = self.results[i], f"i{len(self.inputs) - len(self.results) + i}"
            share = 1e-6 if output.element == "double" else 1e-2
            body.add(f"double size{i} = 1e-9, error{i} = 0;")
            body.for_each(output, f"size{i} = fmax(size{i}, fabs({old}[k]))")
            body.for_each(output, f"error{i} = fmax(error{i}, fabs({value}[k] - {old}[k]))")
            body.add(f"differs |= error{i} > {share} * size{i};")
        return body.text(f"__ad_fail_if(differs, {NOT_REPEATABLE});")


STEPS: dict[str, type[Derivative]] = {
    "tangent": Tangent,
    "adjoint": Adjoint,
    "tangent_values": TangentWithValues,
    "adjoint_values": AdjointWithValues,
    "checked": CheckedAdjoint,
}
KERNELS: dict[str, Kernel] = {}


def find(path: str) -> Kernel:
    if path not in KERNELS:
        parent, _, last = path.rpartition("/")
        step, _, bits = last.partition(":")
        mask = tuple(bit == "1" for bit in bits)
        KERNELS.setdefault(path, STEPS[step](path, find(parent), mask))
    return KERNELS[path]
