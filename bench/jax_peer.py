"""The tasks of drivers/jacobians.c in jitted JAX, checked against that program's results."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from common.commands import CommandError
from common.figures import Figures, least
from networks import Network

Array = Any
Layers = list[tuple[Array, Array]]
Task = Callable[[Layers, Array], Any]

TYPES = {"float": np.float32, "double": np.float64}
TOLERANCES = {"float": 1e-4, "double": 1e-10}  # relative to the largest entry

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)


def model(layers: Layers, x: Array) -> Array:
    (weights, biases), *rest = layers
    y = jnp.tanh(weights @ x + biases)
    for weights, biases in rest:
        y = weights @ y + biases
    return y


def tasks(mode: Callable[..., Task]) -> dict[str, Task]:
    jacobians = jax.vmap(mode(model, argnums=1), in_axes=(None, 0))
    gradient = jax.grad(lambda layers, x: jnp.sum(jacobians(layers, x) ** 2))
    return {"jacobians_s": jax.jit(jacobians), "gradient_s": jax.jit(gradient)}


def load(network: Network, dump: Path) -> tuple[Layers, Array, dict[str, Array]]:
    """The arguments, and libad's result for each task."""
    numbers = np.fromfile(dump, TYPES[network.real])

    def take(*shape: int) -> Array:
        nonlocal numbers
        head, numbers = np.split(numbers, [np.prod(shape)])
        return jnp.asarray(head.reshape(shape))

    shapes = [(network.hidden, network.inputs), (network.linear, network.hidden)]
    layers = [(take(m, n), take(m)) for m, n in shapes if m]
    x = take(network.batch, network.inputs)
    jacobians = take(x.size * (network.linear or network.hidden))
    return layers, x, {"jacobians_s": jacobians, "gradient_s": numbers}


def check(result: Any, expected: Array, real: str) -> None:
    found = np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(result)])
    assert found.dtype == TYPES[real]
    error = np.abs(found - expected).max() / np.abs(expected).max()
    if not error <= TOLERANCES[real]:
        raise CommandError(f"its result differs from libad's by {error:.3g} of the largest entry")


def fastest(call: Callable[[], Any], seconds: float) -> float:
    """Seconds for one call, in the fastest batch of at least 10 ms."""
    calls, times, deadline = 1, list[float](), time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        for _ in range(calls):
            result = call()
        jax.block_until_ready(result)
        if (elapsed := time.perf_counter() - start) < 0.01:
            calls *= 2
        else:
            times.append(elapsed / calls)
    return min(times)


def measure(network: Network, dump: Path, seconds: float) -> Figures:
    """Each task's time in the faster mode. Raises CommandError if a result is not libad's."""
    layers, x, expected = load(network, dump)

    def timed(name: str, task: Task) -> float:
        check(task(layers, x), expected[name], network.real)
        return fastest(partial(task, layers, x), seconds / len(expected))

    forward, backward = (
        {name: timed(name, task) for name, task in tasks(mode).items()}
        for mode in (jax.jacfwd, jax.jacrev)
    )
    return least(forward, backward)
