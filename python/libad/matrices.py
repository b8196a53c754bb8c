"""Kernels of Jacobians and Hessians. Their mask has the one input, and then the one output."""

import ctypes
import threading
import weakref
from typing import Any

import numpy as np

from libad import plans
from libad.kernels import STEPS, Body, Derivative, Kernel, Mask, Operand


class Matrix(Derivative):
    """Gives the dense matrix."""

    is_hessian = is_sparse = False

    def __init__(self, path: str, parent: Kernel, mask: Mask) -> None:
        super().__init__(path, parent, mask[: len(parent.inputs)])
        self.column, self.row = mask.index(True), mask[len(parent.inputs) :].index(True)
        self.x = parent.inputs[self.column]
        self.y = self.x if self.is_hessian else parent.outputs[self.row]
        self.inputs, self.outputs = (
            parent.inputs,
            (Operand(self.x.element, self.y.extents + self.x.extents),),
        )
        if self.is_sparse:  # the address of the `ad_sparse`
            self.inputs, self.outputs = (*parent.inputs, Operand("unsigned long")), ()

    def definitions(self) -> str:
        """A function of the one output stands between it and its parent."""
        parent, body = self.parent, Body(self.primal)
        sizes = [(kind, f"s{i}") for i, kind in enumerate(self.primal.size_types)]
        inputs = [
            (f"const {each.element} *restrict", f"i{i}") for i, each in enumerate(parent.inputs)
        ]
        values = [
            "y" if i == self.row and not self.is_hessian else body.array(f"y{i}", each)
            for i, each in enumerate(parent.outputs)
        ]
        parameters = [f"{kind} {name}" for kind, name in sizes + inputs]
        parameters += [] if self.is_hessian else [f"{self.y.element} *restrict y"]
        arguments = [name for _, name in sizes + inputs] + values[parent.returns :]
        store = f"*{values[0]} = " if parent.returns else ""
        body.add(f"{store}{parent.name}({', '.join(arguments)});")
        body.add(f"double result = {f'*{values[self.row]}' if self.is_hessian else 0};")
        head = f"static double libad_part({', '.join(parameters)})"
        own = super().definitions().removeprefix(parent.definitions())
        free = "void libad_free(ad_sparse *own) { ad_sparse_free(own); }\n" * self.is_sparse
        return f"{parent.definitions()}{head} {{\n{body.text('return result;')}}}\n{free}{own}"

    def body(self) -> str:
        body, count = Body(self.primal), self.primal.count
        groups = self.primal.size_groups()
        groups += [f"ad_const, i{i}" for i in range(len(self.parent.inputs))]
        groups[len(self.primal.size_types) + self.column] = (
            f"ad_input, i{self.column}, {count(self.x)}"
        )
        if not self.is_hessian:
            groups.append(f"ad_output, {body.array('y', self.y)}, {count(self.y)}")
        into = f"(ad_sparse *)*i{len(self.parent.inputs)}" if self.is_sparse else "o0"
        entry = "__ad_hessian" if self.is_hessian else "__ad_jacobian"
        body.add(f"{entry}(libad_part, ad_into, {into}, {', '.join(groups)});")
        return body.text()


class Hessian(Matrix):
    is_hessian = True


class SparseJacobian(Matrix):
    is_sparse = True


class SparseHessian(Matrix):
    is_hessian = is_sparse = True


STEPS.update(
    jacobian=Matrix, hessian=Hessian, sparse_jacobian=SparseJacobian, sparse_hessian=SparseHessian
)


class AdSparse(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_bool) for name in ("by_columns", "lower", "frozen")),
        *((name, ctypes.c_int64) for name in ("rows", "columns", "count")),
        *((name, ctypes.POINTER(ctypes.c_int64)) for name in ("starts", "indices")),
        ("values", ctypes.POINTER(ctypes.c_double)),
        ("directions", ctypes.c_int),
        ("grew", ctypes.c_bool),
        ("state", ctypes.c_void_p),
    ]


class SparseMatrices:
    """Keeps the pattern and the colours of one kernel from call to call."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.matrix, self.lock = kernel, AdSparse(), threading.Lock()
        weakref.finalize(self, kernel.library.libad_free, ctypes.byref(self.matrix))

    def __call__(self, constants: plans.Constants, arrays: list[Any]) -> Any:
        import scipy.sparse

        own = self.matrix
        with self.lock:
            plans.run(self.kernel, constants, [*arrays, np.array(ctypes.addressof(own), "L")])
            lengths = [
                (own.values, own.count),
                (own.indices, own.count),
                (own.starts, own.rows + 1),
            ]
            parts = tuple(np.ctypeslib.as_array(start, (length,)) for start, length in lengths)
            return scipy.sparse.csr_array(parts, shape=(own.rows, own.columns), copy=True)
