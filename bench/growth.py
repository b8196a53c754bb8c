#!/usr/bin/env python3
"""Measures how the time to compile a gradient grows with the program: with the length of one
function of several kinds, the number of functions and the depth of calls."""

import random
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


def as_model(body: str) -> str:
    return f"double model({PARAMETERS}) {{\n    double a = x[0];\n{body}    return a;\n}}\n"


def long_function(instructions: int) -> str:
    return as_model(
        "".join(
            f"    a = sin(a) * x[{k % 61}] + w[{7 * k % 16}];\n"
            f"    if (a > {k % 9}) w[{k % 16}] *= a;\n"
            for k in range(instructions // INSTRUCTIONS_PER_STEP)
        )
    )


def recurrence(statements: int) -> str:
    return "".join(
        f"    w[{k % 7}] = sin(w[{(k + 3) % 7}]) * x[{k % 8}] + {1 / (k + 2)} * w[{k % 7}];\n"
        for k in range(statements)
    )


def straight_line(statements: int) -> str:
    return as_model(recurrence(statements))


def time_loop(statements: int) -> str:
    return as_model(f"    for (int t = 0; t < x[8]; t++) {{\n{recurrence(statements)}    }}\n")


def reactions(count: int) -> str:
    """The rates of a chemical mechanism with a fifth as many species."""
    draw = random.Random(1)
    lines = []
    for _ in range(count):
        i, j, k, m = (draw.randrange(count // 5) for _ in range(4))
        lines.append(f"    a = exp(-{draw.random():.4f} / x[0]) * x[{i}] * x[{j}];\n")
        lines.append(f"    w[{i}] -= a; w[{j}] -= a; w[{k}] += a; w[{m}] += a;\n")
    return as_model("".join(lines))


def temporaries(count: int) -> str:
    """As from a symbolic tool: each may be used long after its definition."""
    draw = random.Random(1)
    lines = [f"    double t{k} = x[{k}];\n" for k in range(20)]
    for k in range(20, count):
        i, j, m = (draw.randrange(k) for _ in range(3))
        lines.append(f"    double t{k} = t{i} * t{j} - t{m};\n")
    lines += [f"    w[{k}] = t{count - 1 - k};\n" for k in range(count // 5)]
    return as_model("".join(lines))


def wide_switch(cases: int) -> str:
    arms = "".join(
        f"        case {k}: a = sin(a * x[{k % 61}]) + {1 / (k + 2)}; break;\n"
        for k in range(cases)
    )
    return as_model(
        f"    for (int t = 0; t < x[8]; t++) switch (t * 37 % {cases}) {{\n{arms}    }}\n"
    )


def many_loops(count: int) -> str:
    return as_model(
        "    int n = (int)x[8];\n"
        + "".join(
            f"    for (int i = 0; i < n; i++) a = sin(a) * x[i + {k % 61}] + {1 / (k + 2)};\n"
            for k in range(count)
        )
    )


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
    "statements": (straight_line, [500, 5000]),
    "time-loop": (time_loop, [500, 5000]),
    "reactions": (reactions, [200, 2000]),
    "temporaries": (temporaries, [500, 5000]),
    "cases": (wide_switch, [200, 2000]),
    "loops": (many_loops, [100, 1000]),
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
