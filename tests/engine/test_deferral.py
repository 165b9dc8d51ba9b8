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


class Widening(jaxmh.Algorithm):
    """Its memory starts as a Python int, which JAX's loops promote."""

    def init(self, key, state, evaluate):
        return state._replace(memory=1)

    def step(self, key, state, evaluate):
        noise = jax.random.normal(key, state.population.position.shape)
        state, _ = evaluate(state, state.best.position + state.memory * noise)
        return state._replace(memory=(state.memory + 1) * 0.3)


def test_both_loops_promote_a_python_number_in_the_memory():
    def fun(x):
        return x @ x

    host, device = (
        jaxmh.minimize(f, [(-4, 6)] * 2, algorithm=Widening(), budget=300, runs=2)
        for f in (fun, jax.jit(fun))
    )
    np.testing.assert_allclose(host.x, device.x, rtol=1e-9)
