#!/usr/bin/env python3
"""Measures how the time to compile a gradient grows with the program: with the length of one
function, the number of functions and the depth of calls."""

import sys
import tempfile
from collections.abc import Callable
from math import log
from pathlib import Path

from common.commands import CommandError, fastest_in_turns
from common.options import argument_parser
from common.table import Table
from common.toolchain import CLANG, libad

# Each generator below defines `double model(const double *x, double *w)`.
DRIVER = """
#ifdef GRADIENT
#include <ad.h>
void gradient(const double *x, double *dx, double *w, double *dw) {
    __ad_autodiff(model, ad_dup, x, dx, ad_dup, w, dw);
}
#endif
"""
PARAMETERS = "const double *x, double *w"
INSTRUCTIONS_PER_STEP = 10  # in the IR that clang makes of a step of long_function at -O2


def long_function(instructions: int) -> str:
    steps = "".join(
        f"    a = sin(a) * x[{k % 61}] + w[{7 * k % 16}];\n    if (a > {k % 9}) w[{k % 16}] *= a;\n"
        for k in range(instructions // INSTRUCTIONS_PER_STEP)
    )
    return f"double model({PARAMETERS}) {{\n    double a = x[0];\n{steps}    return a;\n}}\n"


def many_functions(count: int) -> str:
    functions = "".join(
        f"__attribute__((noinline)) static double f{k}({PARAMETERS}, double a) {{\n"
        f"    for (int i = 0; a < {k + 1} && i < 16; i++) w[i] = a += sin(x[i] * w[i]);\n"
        f"    return a;\n}}\n"
        for k in range(count)
    )
    calls = "".join(f"    a = f{k}(x, w, a);\n" for k in range(count))
    return (
        f"{functions}double model({PARAMETERS}) {{\n    double a = 0;\n{calls}    return a;\n}}\n"
    )


def deep_calls(depth: int) -> str:
    """Two calls at each level: whatever visits every call path takes 2^depth steps."""
    leaf = f"static double f0({PARAMETERS}) {{ return *w = sin(*x * *w); }}\n"
    levels = "".join(
        f"static double f{k}({PARAMETERS}) {{\n"
        f"    double a = f{k - 1}(x, w);\n"
        f"    return a * f{k - 1}(x + 1, w + 1);\n}}\n"
        for k in range(1, depth + 1)
    )
    return f"{leaf}{levels}double model({PARAMETERS}) {{ return f{depth}(x, w); }}\n"


SHAPES: dict[str, tuple[Callable[[int], str], list[int]]] = {
    "instructions": (long_function, [2000, 6000, 20000]),
    "functions": (many_functions, [100, 300, 1000]),
    "depth": (deep_calls, [5, 15, 50]),
}


def measure(plugin: Path, model: str, rounds: int) -> list[float]:
    """Returns the seconds to compile the model alone, and with its gradient."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "model.c")
        source.write_text(f"#include <math.h>\n{model}{DRIVER}")
        flags = ["-O2", "-fno-math-errno", "-c", str(source), "-o", f"{folder}/model.o"]
        return fastest_in_turns([[CLANG, *flags], [*libad(plugin), "-DGRADIENT", *flags]], rounds)


def report(shape: str, plugin: Path, rounds: int) -> None:
    generate, sizes = SHAPES[shape]
    table = Table(shape, ["primal s", "gradient s", "/primal", "growth", "exponent"])
    for size in sizes:
        primal_s, gradient_s = measure(plugin, generate(size), rounds)
        row = {"primal s": primal_s, "gradient s": gradient_s, "/primal": gradient_s / primal_s}
        if table.rows:
            row["growth"] = gradient_s / table.rows[0]["gradient s"]
            row["exponent"] = log(row["growth"], size / sizes[0])
        table.add(str(size), row)


def main() -> int:
    parser = argument_parser(__doc__, rounds=3)
    parser.add_argument("--only", choices=SHAPES, help="measure one kind of growth")
    options = parser.parse_args()
    status = 0
    for shape in [options.only] if options.only else SHAPES:
        try:
            report(shape, options.plugin, options.rounds)
        except CommandError as error:
            print(error, file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
