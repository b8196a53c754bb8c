#!/usr/bin/env python3
"""Times the Python package: what a call costs beyond the C call, and three gradients under `jit`
beside the same models in JAX, on one core. docs/python.md explains the columns."""

import os
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

from common.options import argument_parser
from common.table import Table
from common.toolchain import BENCH

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # JAX sizes its pools when it starts
options = argument_parser(__doc__, rounds=5, seconds=0.3).parse_args()
sys.path.insert(0, str(options.plugin.with_name("python")))

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402

import libad  # noqa: E402

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)

SOURCE = BENCH / "drivers" / "package.c"


def microseconds(call: Callable[[], object]) -> float:
    call()
    count = 1 + int(options.seconds / timeit.timeit(call, number=1))
    return 1e6 * min(timeit.repeat(call, number=count, repeat=options.rounds)) / count


def oscillator(p: Any, push: Any) -> Any:
    def step(state: Any, force: Any) -> Any:
        angle, speed, total = state
        speed += 0.01 * (force - p[0] * jnp.sin(angle) - jnp.where(speed > 0, 1, 2) * p[1] * speed)
        angle += 0.01 * speed
        return (angle, speed, total + angle**2), None

    return jax.lax.scan(step, (0.3, 0.0, 0.0), push)[0][2]


def reaction(start: Any, steps: int) -> Any:
    def step(u: Any, _: None) -> Any:
        c = u[1:-1, 1:-1]
        around = u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1]
        return u.at[1:-1, 1:-1].set(c + 0.2 * (around - 4 * c) + 0.05 * c * (1 - c * c)), None

    return jnp.sum(jax.lax.scan(step, start, length=steps)[0] ** 2)


def particles(start: Any, steps: int) -> Any:
    def step(state: Any, _: None) -> Any:
        x, v = state
        apart = x[:, None, :] - x[:, :, None]
        r2 = jnp.sum(apart**2, 0) + 0.1
        v += 0.01 * jnp.sum(apart / (r2 * jnp.sqrt(r2)), 2)
        return (x + 0.01 * v, v), None

    return jnp.sum(jax.lax.scan(step, (start, 0 * start), length=steps)[0][0] ** 2)


def time_overheads(model: libad.Model) -> None:
    nothing, x = model.function("double nothing(const double x[3])"), np.ones(3)
    jitted, own, on_device = jax.jit(nothing), jax.jit(lambda x: x[0]), jnp.asarray(x)
    jitted(on_device)
    start = time.perf_counter()
    libad.build(SOURCE).function("double nothing(const double x[3])")(x)
    rebuild = time.perf_counter() - start
    table = Table("overhead", ["us"], label_width=16)
    table.add("from NumPy", {"us": microseconds(lambda: nothing(x))})
    table.add("under jit", {"us": microseconds(lambda: jitted(on_device).block_until_ready())})
    table.add("jit alone", {"us": microseconds(lambda: own(on_device).block_until_ready())})
    table.add("second build", {"us": 1e6 * rebuild})


def time_gradients(model: libad.Model) -> None:
    random = np.random.default_rng(0).uniform
    models: list[tuple[Any, str, list[Any], dict[str, int]]] = [
        (
            oscillator,
            "const double p[2], const double push[n], int n",
            [random(size=2), random(size=10000)],
            {},
        ),
        (
            reaction,
            "const double start[n][n], int n, int steps",
            [random(size=(64, 64))],
            {"steps": 100},
        ),
        (
            particles,
            "const double start[3][n], int n, int steps",
            [random(size=(3, 100))],
            {"steps": 20},
        ),
    ]
    table = Table("gradient", ["libad us", "jax us", "jax/libad"], label_width=16)
    for peer, parameters, arrays, sizes in models:
        ours = model.function(f"double {peer.__name__}({parameters})")
        inputs = [jnp.asarray(array) for array in arrays]
        calls = [partial(jax.jit(jax.grad(partial(f, **sizes))), *inputs) for f in (ours, peer)]
        np.testing.assert_allclose(calls[0](), calls[1](), rtol=1e-9, atol=1e-10)
        times = [microseconds(lambda c=call: c().block_until_ready()) for call in calls]  # type: ignore[misc]
        row = {"libad us": times[0], "jax us": times[1], "jax/libad": times[1] / times[0]}
        table.add(peer.__name__, row)
    table.print_geometric_means(["jax/libad"])


if __name__ == "__main__":
    built = libad.build(SOURCE)
    time_overheads(built)
    time_gradients(built)
