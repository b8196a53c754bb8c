"""The functions of models.c, and some of them again in an array library."""

import contextlib
from pathlib import Path

import numpy as np

import libad

SOURCE = Path(__file__).with_name("models.c")
model = libad.build(SOURCE, flags=["-O1", "-fplugin-arg-ad-verify"])
swing = model.function("void swing(const double p[2], const double push[n], int n, double path[n])")
chain = model.function("double chain(const double x[links + 1], size_t links, double stiffness)")
gather = model.function(
    "int gather(int m, int n, const Real a[m][n], const int picks[m], Real sums[m], long *largest)"
)
risky = model.function("double risky(const double x[n], int n)")

p, push, x = np.array([1.3, 0.4]), np.cos(np.arange(12.0)), np.linspace(-0.5, 1.5, 6)
table, picks = np.arange(1, 7, dtype="f").reshape(2, 3), np.array([2, 1], "i")


def plain_swing(xp, p, push):
    angle, speed, path = 0.3 + 0 * p[0], 0 * p[0], []
    for force in push:
        friction = xp.where(speed > 0, p[1], 2 * p[1])
        speed = speed + 0.1 * (force - p[0] * xp.sin(angle) - friction * speed)
        angle = angle + 0.1 * speed
        path.append(angle)
    return xp.stack(path)


def plain_chain(x, stiffness):
    return (stiffness * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


def check(got, wanted, tolerance=1e-10):
    if isinstance(wanted, tuple):
        for pair in zip(got, wanted, strict=True):
            check(*pair, tolerance)
    else:
        np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance, strict=True)


@contextlib.contextmanager
def raises(kind, text):
    try:
        yield
    except kind as error:
        assert text in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__} with '{text}'")
