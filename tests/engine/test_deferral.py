import jax
import jax.numpy as jnp
import numpy as np

import jaxmh
from jaxmh.engine.deferral import defer


def both(tree):
    shared = jnp.sin(tree["x"])
    return (shared.sum(), 3), {"x": jnp.exp(shared) + tree["y"], "y": tree["y"]}


def test_each_operation_is_made_once_and_only_when_needed():
    tree = {"x": jnp.arange(3.0), "y": jnp.float32(2)}
    first_only = str(jax.make_jaxpr(lambda tree: defer(both, tree)[0])(tree))
    whole = str(jax.make_jaxpr(lambda tree: defer(both, tree)[1](tree))(tree))
    assert (first_only.count("sin"), first_only.count("exp")) == (1, 0)
    assert (whole.count("sin"), whole.count("exp")) == (1, 1)
    first, finish = defer(both, tree)
    jax.tree.map(np.testing.assert_array_equal, (first, finish(tree)), both(tree))


class Unusual(jaxmh.Algorithm):
    """Its memory has Python numbers, of which JAX's loops widen one, and it writes to a Ref."""

    def init(self, key, state, evaluate):
        return state._replace(memory=(1, jnp.int32(0), 2))

    def step(self, key, state, evaluate):
        scale, count, stride = state.memory
        noise = jax.random.normal(key, state.population.position.shape)
        x = jax.new_ref(state.best.position + scale * noise)
        x[...] *= 0.5
        state, _ = evaluate(state, x[...])
        return state._replace(memory=((scale + 1) * 0.3, count + stride, stride))


def test_an_unusual_step_is_the_same_in_both_loops():
    def fun(x):
        return x @ x

    host, device = (
        jaxmh.minimize(f, [(-4, 6)] * 2, algorithm=Unusual(), budget=300)
        for f in (fun, jax.jit(fun))
    )
    np.testing.assert_allclose(host.x, device.x, rtol=1e-9)
