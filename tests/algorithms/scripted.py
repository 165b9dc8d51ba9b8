"""One step of an algorithm with known random numbers, to compare with its equations."""

from typing import Any, NamedTuple
from unittest import mock

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np

from jaxmh.algorithms import draws
from jaxmh.engine import Population, State
from jaxmh.engine.keys import make_key
from jaxmh.engine.state import Best


class Step(NamedTuple):
    state: State
    candidates: np.ndarray  # the first batch handed to `evaluate`, before clipping
    charged: np.ndarray  # which of its rows were asked for
    draws: list[np.ndarray]  # every array of uniforms, in order; a loop reuses its own


def state_of(x, objective, *, memory: Any = None, bounds=(0, 1), progress=0.25, iteration=3):
    x = np.asarray(x, float)
    fitness = objective(x)
    best = fitness.argmin()
    return State(
        population=Population(x, fitness),
        memory=memory,
        best=Best(x[best], fitness[best], x[best]),
        lower=np.full(x.shape[1], float(bounds[0])),
        upper=np.full(x.shape[1], float(bounds[1])),
        evaluations=np.int64(1000 * progress),
        budget=np.int64(1000),
        iteration=np.int64(iteration),
        ledger=None,
    )


def scripted_step(algorithm, state, objective, seed=0):
    """Make a step, with `objective` mapping rows to values in both NumPy and JAX."""
    generator, drawn, batches, outermost = np.random.default_rng(seed), [], [], []

    def uniforms(key, shape, count):
        drawn.extend(generator.random(shape) for _ in range(count))
        return [jnp.asarray(array) for array in drawn[-count:]]

    def evaluate(state, x, where=None):
        where = jnp.ones(len(x), bool) if where is None else where
        if jax.extend.core.get_opaque_trace_state() == outermost[0]:  # not inside a loop
            batches.append((x, where))
        position = jnp.clip(x.astype(float), state.lower, state.upper)
        fitness = jnp.where(where, objective(position), jnp.inf)
        return state, Population(position, fitness)

    @jax.jit
    def step(state):
        outermost.append(jax.extend.core.get_opaque_trace_state())
        after = algorithm.step(make_key(0), state, evaluate)
        return after, batches[0] if batches else (None, None)

    with jax.enable_x64(True), mock.patch.object(draws, "uniforms", uniforms):
        after, batch = jax.tree.map(np.asarray, step(state))
    return Step(after, *batch, drawn)
