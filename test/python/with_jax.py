# Each transformation of JAX gives what it gives for the same model in JAX.
# RUN: %package_python %s
import jax
import jax.numpy as jnp
import numpy as np
from models import (
    chain,
    check,
    gather,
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

with raises(TypeError, "jax_enable_x64"):
    swing(jnp.asarray(p), push)
jax.config.update("jax_enable_x64", True)


def scanned(f):
    def run(p, push):
        return jax.lax.scan(
            lambda q, force: (q + 0.1 * f(q, force)[-2:], q), p, push.reshape(3, 4)
        )[0].sum()

    return run


def last(f):
    return lambda p, push: f(p, push)[-1] ** 2


def over_both(f):
    pairs = jax.vmap(jax.vmap(f, (None, 1)), (0, None))
    return lambda p, push: pairs(jnp.outer(p, p), jnp.outer(push, x))


for transform in [
    lambda f: f,
    lambda f: jax.grad(last(f), (0, 1)),
    lambda f: lambda p, push: jax.jvp(f, (p, push), (p, push)),
    lambda f: jax.grad(lambda p, push: (over_both(f)(p, push) ** 2).sum(), (0, 1)),
    lambda f: jax.hessian(last(f)),
    lambda f: jax.jacrev(jax.grad(last(f))),
    lambda f: jax.grad(scanned(jax.checkpoint(f)), (0, 1)),
]:
    arguments = jnp.asarray(p), jnp.asarray(push)
    wanted = jax.jit(transform(lambda *inputs: plain_swing(jnp, *inputs)))(*arguments)
    check(transform(swing)(*arguments), wanted)
    check(jax.jit(transform(swing))(*arguments), wanted)

assert isinstance(swing(jnp.asarray(p), push), jax.Array)
assert "callback" not in jax.jit(swing).lower(p, push).as_text()
check(jax.jit(jax.grad(chain, (0, 1)))(x, 3.0), jax.grad(plain_chain, (0, 1))(x, 3.0))
check(jax.grad(lambda a: gather(a, picks)[1][0])(table), np.float32([[3, 0, 1], [0, 0, 0]]))
with raises(ValueError, "must have the shape (2,)"):
    jax.jit(swing)(x, push)
with raises(Exception, "which AD_UNREACHED marks"):
    jax.jit(jax.grad(risky))(x).block_until_ready()
