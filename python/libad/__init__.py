"""C functions and their derivatives, for NumPy, JAX and PyTorch.

model = libad.build("swing.c")
swing = model.function("void swing(const double p[2], int n, double path[n])")
path = swing(p, n=100)
"""

from libad._native import DerivativeError
from libad.function import Function
from libad.model import Model, build
from libad.toolchain import CompileError

__all__ = ["CompileError", "DerivativeError", "Function", "Model", "build"]
