# The cache follows sources, headers and flags; odd names stay text; errors are the compiler's.
# RUN: rm -rf %t && mkdir %t && cd %t && %package_python %s
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from models import check, raises

import libad
from libad import toolchain

folder = Path("a b;$(touch x) #'\"")
folder.mkdir()
header, first, second = folder / "law.h", folder / "-first.c", folder / "second.cpp"
header.write_text("#define POWER 2\n")
first.write_text("""#include "law.h"
#include <math.h>
static int calls;
int step(void) { return ++calls; }
double law(double x) { return SCALE * pow(x, POWER); }
""")
second.write_text("""#include <vector>
extern "C" double law(double);
static int calls;
static std::vector<double> weights = {1, 10};
double total(const double *x, double &first) {
    first = weights[0] * law(x[0]) + 0 * calls++;
    return first + weights[1] * law(x[1]);
}
""")


def slopes(scale):
    model = libad.build(first, second, flags=["-O1", f"-DSCALE={scale}"])
    total = model.function("double total(const double x[2], double *first)")
    return total.grad()(np.array([1.0, 2.0]))


check(slopes(1), np.array([2.0, 40]))
run_clang, toolchain.run_clang = toolchain.run_clang, None
check(slopes(1), np.array([2.0, 40]))
toolchain.run_clang = run_clang
header.write_text("#define POWER 3\n")
check(slopes(2), np.array([6.0, 240]))

# The C library has a `step` too.
program = """import libad, sys
assert libad.build(sys.argv[1], flags=["-DSCALE=4"]).function("int step(void)")() == 1"""
processes = [subprocess.Popen([sys.executable, "-c", program, first]) for _ in range(2)]
assert [process.wait() for process in processes] == [0, 0]
assert not Path("x").exists()

with raises(libad.CompileError, "-first.c:5:31: error: use of undeclared identifier 'SCALE'"):
    libad.build(first)
with raises(libad.CompileError, "undefined symbol: law"):
    libad.build(second)
first.write_text("""#include <stdlib.h>
double strange(double x) { char text[40]; return atof(gcvt(x, 17, text)); }
""")
with raises(libad.CompileError, "-first.c:2:"):
    libad.build(first).function("double strange(double x)").grad()(1.0)
missing = subprocess.run(
    [sys.executable, "-c", program, first],
    env={**os.environ, "LIBAD_CLANG": "no-clang"},
    capture_output=True,
    text=True,
)
assert "finds no no-clang. Install the packages clang-" in missing.stderr
