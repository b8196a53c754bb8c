# Each kind of prototype, each derivative on NumPy's arrays, and each wrong call.
# RUN: %package_python %s
import pickle
import resource
import sys
import threading
import time

import numpy as np
from models import (
    SOURCE,
    chain,
    check,
    gather,
    model,
    p,
    picks,
    plain_chain,
    plain_swing,
    push,
    raises,
    risky,
    swing,
    table,
    x,
)

import libad


def slopes(f, at):
    """By complex steps, whose comparisons go by the real part."""
    return np.stack([f(at + 1e-30j * unit).imag * 1e30 for unit in np.eye(len(at))], -1)


check(swing(p, push), plain_swing(np, p, push))
check(swing(list(p), np.repeat(push, 2)[::2]), plain_swing(np, p, push))
check(swing(p, push[:0]), np.empty(0))
by_p = slopes(lambda p: plain_swing(np, p, push), p)
by_push = slopes(lambda push: plain_swing(np, p, push), push)
check(swing.jvp((p, push), ([1, 2], None)), (swing(p, push), by_p @ [1, 2]))
check(swing.vjp(p, push)[1](push), (push @ by_p, push @ by_push))
check(swing.jacobian("push")(p, push), by_push)

gradient = slopes(lambda x: plain_chain(x, 3.0), x)
hessian = np.diag(3 * (12 * x**2 - 4 * np.roll(x, -1)) + 8) + np.diag(-12 * x[:-1], 1)
hessian[0, 0], hessian[-1, -1] = hessian[0, 0] - 6, 6
hessian += np.triu(hessian, 1).T
check(chain.value_and_grad()(x, 3), (plain_chain(x, 3.0), gradient))
check(chain.hvp()(x, x, 3.0), hessian @ x)
sparse = chain.hessian(sparse=True)(x, 3.0)
check(sparse.toarray(), hessian)
assert sparse.nnz == 16

before = table.copy()
check(gather(table, [2, 1]), (np.int32(7), np.float32([3, 20]), np.int64(1)))
check(table, before)
check(gather.vjp(table, picks)[1]((None, [1, 0], None))[0], np.float32([[3, 0, 1], [0, 0, 0]]))

decay = model.function(
    "void decay(double y[n], int n, double rate, int steps)", inout=["y"], budget=20000
)
state = np.array([0.5, 1.0])
for steps in 1, 2, 5000:
    later, slope = state, np.ones(2)
    for _ in range(steps):
        later, slope = later - 0.01 * later**2, slope * (1 - 0.02 * later)
    value, pull_back = decay.vjp(state, 0.01, steps=steps)
    check((value, decay(state, 0.01, steps=steps), pull_back([1, 1])[0]), (later, later, slope))

solver = model.function("Solver *create(int n, const char *law)")("cube", n=len(x))
respond = model.function("double respond(Solver *solver, const double x[n], int n)")
model.function("void set_gain(double value)")(5)
check(respond.value_and_grad()(solver, x), (5 * (x**3).sum(), 15 * x**2))

with raises(ValueError, "must have the shape (2,), not (3,)"):
    swing(x[:3], push)
with raises(TypeError, "'push' must hold float64, not float32"):
    swing(p, push.astype("f"))
with raises(TypeError, "'picks' must hold int32"):
    gather(table, [1, 1 << 40])
with raises(TypeError, "needs the keyword argument 'steps'"):
    decay(state, 0.1)
with raises(ValueError, "which is no 'int'"):
    decay(state, 0.1, steps=1 << 31)
with raises(TypeError, "takes 2 inputs (p, push)"):
    swing(p, push, 12)
with raises(libad.CompileError, "parameter 1 has type 'const double *', not 'const float *'"):
    model.function("double risky(const float x[n], int n)")
with raises(libad.CompileError, "it is static"):
    model.function("double cube(double x)")
with raises(ValueError, "the extent 'm' of 'x' is no integer parameter"):
    model.function("double risky(const double x[m], int n)")
with raises(libad.DerivativeError, "gave other results when its gradient ran it again"):
    model.function("double noisy(double x)").vjp(1.0)[1](1.0)

# An error ends the call, on any thread, and the next one works.
threaded = libad.build(SOURCE, flags=["-O1", "-fopenmp"])
for function in risky, threaded.function("double risky(const double x[n], int n)"):
    for _ in range(2):
        with raises(libad.DerivativeError, "models.c:"):
            function.grad()(x[::-1])
        check(function.grad()(x + 1), 2 * (x + 1))

check(pickle.loads(pickle.dumps(swing))(p, push), swing(p, push))

# Python runs meanwhile.
nap = model.function("double nap(double x)")
nap(1.0)
sleeper, ticks = threading.Thread(target=nap, args=[1.0]), 0
sleeper.start()
while sleeper.is_alive():
    ticks += 1
    time.sleep(0.001)
assert ticks > 5

peaks = []
for _ in range(2):
    for _ in range(2500):
        swing(p, push), swing.vjp(p, push), swing.vjp(p, push)[1](push)
    peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
assert peaks[1] - peaks[0] < 200, peaks
assert "jax" not in sys.modules and "torch" not in sys.modules
