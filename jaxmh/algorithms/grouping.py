"""Finding the groups of variables that can be optimised apart.

Differential grouping: Omidvar, Yang, Mei, Li and Yao (2017), doi:10.1109/TEVC.2017.2694221.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.engine import Evaluate, State
from jaxmh.engine.arrays import pick

_ROUNDING = 1e-14  # relative; a smaller interaction is taken for none


def probes(dim: int) -> int:
    """Return how many evaluations `find_groups` takes."""
    return dim * (dim + 1) // 2


def find_groups(
    key: jax.Array, state: State, evaluate: Evaluate, alive: jax.Array, wanted: jax.Array
) -> tuple[State, jax.Array]:
    """Evaluate the `alive` rows of the population, then probe around the best of them.

    One loop does both, so that the objective is compiled once. Each variable's label is the first
    variable of its group. Two variables interact unless moving both changes the fitness by the sum
    of moving each. Noise, values that are not finite, and a probe that is not `wanted` all give
    one group.
    """
    sample, span = state.population.position, state.upper - state.lower
    batch, dim = sample.shape
    # About half the range, so that even a variable with two integer values changes.
    leap = span * (0.48 + 0.04 * jax.random.uniform(key, (dim,)))

    first, second = np.triu_indices(dim)
    pairs = np.full((2, (1 + math.ceil(len(first) / batch)) * batch), -1, np.int32)
    pairs[:, batch : batch + len(first)] = first, second

    def probe(carry: tuple[State, Any], pair: Any) -> tuple[tuple[State, Any], jax.Array]:
        state, base = carry
        is_sample, leapt = pair[0, 0] < 0, base.position + leap
        moves = (jnp.arange(dim) == pair[0, :, None]) | (jnp.arange(dim) == pair[1, :, None])
        x = jnp.where(moves, jnp.where(leapt <= state.upper, leapt, leapt - span), base.position)
        state, points = evaluate(
            state, *pick(is_sample, (sample, alive), (x, wanted & (pair[0] >= 0)))
        )
        state = state._replace(population=pick(is_sample, points, state.population))
        return (state, pick(is_sample, state.best, base)), points.fitness

    batches = pairs.reshape(2, -1, batch).swapaxes(0, 1)
    (state, base), fitness = jax.lax.scan(probe, (state, state.best), batches)
    place = np.zeros((dim, dim), np.int32)
    place[first, second] = place[second, first] = batch + np.arange(len(first))
    both, each = fitness.ravel()[place], fitness.ravel()[place.diagonal()]
    terms = both, -each, -each[:, None], base.fitness
    apart = jnp.abs(sum(terms)) / (sum(map(jnp.abs, terms)) + 1e-300) <= _ROUNDING

    def join(_: int, linked: jax.Array) -> jax.Array:
        return jnp.minimum(linked @ linked, 1)

    linked = (~apart | np.eye(dim, dtype=bool)).astype(jnp.float32)
    linked = jax.lax.fori_loop(0, dim.bit_length(), join, linked)
    return state, linked.argmax(axis=1).astype(jnp.int32)
