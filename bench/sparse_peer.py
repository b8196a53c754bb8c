#!/usr/bin/env python3
"""The problems of drivers/sparse_problems.h in CasADi's scalar symbols, for sparse.py.

It computes what libad's call does, the outputs and the matrix, and checks the matrix against
libad's. It times CasADi's interpreter and, if it is given a compiler, the generated C.
"""

import argparse
import hashlib
import subprocess
import time
import timeit
from pathlib import Path
from typing import Any

import casadi as ca
import numpy as np


def stencil(y: Any, diffusion: Any, _: Any, side: int) -> Any:
    cells = np.arange(side * side).reshape(side, side)
    around = [np.roll(cells, step, axis).ravel().tolist() for axis in (0, 1) for step in (1, -1)]
    u, v = y[0::2], y[1::2]
    du, dv = (sum(field[other] for other in around) - 4 * field for field in (u, v))
    rates = [1 + u * u * v - 4.4 * u + diffusion * du, 3.4 * u - u * u * v + diffusion * dv]
    return ca.vec(ca.horzcat(*rates).T)


def incidence(rows: list[int], count: int) -> Any:
    """The matrix that adds number i to row `rows[i]`."""
    return ca.DM.triplet(rows, list(range(len(rows))), ca.DM.ones(len(rows)), count, len(rows))


def mesh(u: Any, weights: Any, ends: list[int], side: int) -> Any:
    a, b = ends[0::2], ends[1::2]
    slope = u[b] - u[a]
    flux = weights * (1 + u[a] * u[b]) * slope / ca.sqrt(1 + slope * slope)
    return (incidence(a, side * side) - incidence(b, side * side)) @ flux - u


def network(c: Any, rates: Any, species: list[int], count: int) -> Any:
    first, second, third, fourth = (incidence(species[i::4], count) for i in range(4))
    return (third + fourth - first - second) @ (rates * c[species[0::4]] * c[species[1::4]])


def move(x: Any, force: Any) -> Any:
    s, c = ca.sin(x[1, :]), ca.cos(x[1, :])
    push = (force + 0.3 * s * (x[3, :] * x[3, :] + 9.81 * c)) / (1 + 0.3 * s * s)
    return ca.vertcat(x[2, :], x[3, :], push, -push * c - 9.81 * s)


def control(inputs: Any, multipliers: Any, _: Any, intervals: int) -> Any:
    nodes, step = ca.reshape(inputs, 5, intervals + 1), 0.02
    x, force = nodes[:4, :-1], nodes[4, :-1]
    gaps = x + step * move(x + step / 2 * move(x, force), force) - nodes[:4, 1:]
    return ca.sumsqr(force) + ca.sumsqr(x) + ca.dot(multipliers, ca.vec(gaps))


PROBLEMS = {problem.__name__: problem for problem in (stencil, mesh, network, control)}


def compiled(function: Any, compiler: list[str], cache: Path) -> Any:
    """The code is one huge function, which takes minutes to compile. So it is kept."""
    generator = ca.CodeGenerator("peer.c")
    generator.add(function)
    source = generator.dump()
    library = cache / f"{hashlib.sha256(f'{compiler}{source}'.encode()).hexdigest()[:16]}.so"
    if not library.exists():
        cache.mkdir(parents=True, exist_ok=True)
        command = [*compiler, "-shared", "-fPIC", "-xc", "-", "-lm", "-o", str(library)]
        subprocess.run(command, input=source.encode(), check=True)
    return ca.external(function.name(), str(library))


def check_and_time(function: Any, arguments: list[Any], wanted: Any, seconds: float) -> float:
    results = [np.zeros(function.nnz_out(i)) for i in range(function.n_out())]
    buffers, call = function.buffer()
    for i, argument in enumerate(arguments):
        buffers.set_arg(i, memoryview(argument))
    for i, result in enumerate(results):
        buffers.set_res(i, memoryview(result))
    times: list[float] = []
    end = time.monotonic() + seconds
    while len(times) < 3 or time.monotonic() < end:
        times.append(timeit.timeit(call, number=10) / 10)
    if ca.mmax(ca.fabs(ca.DM(function.sparsity_out(0), results[0]) - wanted)) > 1e-10:
        raise SystemExit("CasADi's matrix differs from libad's")
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem", choices=PROBLEMS)
    parser.add_argument("size", type=int)
    parser.add_argument("folder", type=Path, help="where drivers/sparse.c has left the problem")
    parser.add_argument("seconds", type=float)
    parser.add_argument("cache", type=Path)
    parser.add_argument("compiler", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    lines = (options.folder / "problem").read_text().splitlines()
    point, numbers, indices = (np.array(line.split(), dtype=float) for line in lines)
    x, p = ca.SX.sym("x", len(point)), ca.SX.sym("p", len(numbers))
    y = PROBLEMS[options.problem](x, p, indices.astype(int).tolist(), options.size)
    start = time.process_time()
    results = [*ca.hessian(y, x), y] if y.is_scalar() else [ca.jacobian(y, x), y]
    function = ca.Function("derive", [x, p], results)
    set_up = time.process_time() - start
    function = ca.Function("derive", [x, p], results, {"cse": True})
    wanted = ca.DM.from_file(str(options.folder / "matrix.mtx"))
    forms = {"interpreted_s": function}
    if options.compiler:
        forms["compiled_s"] = compiled(function, options.compiler, options.cache)
    print("casadi", f"set_up_s={set_up}", end="")
    for name, form in forms.items():
        print(f" {name}={check_and_time(form, [point, numbers], wanted, options.seconds)}", end="")
    print()


if __name__ == "__main__":
    main()
