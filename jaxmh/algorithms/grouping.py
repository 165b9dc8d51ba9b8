"""Finding the groups of variables that can be optimised apart.

Differential grouping: Omidvar, Yang, Mei, Li and Yao (2017), doi:10.1109/TEVC.2017.2694221.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.engine import Evaluate, State

_ROUNDING = 1e-14  # relative; a smaller interaction is taken for none


def probes(dim: int) -> int:
    """Return how many evaluations `find_groups` takes."""
    return dim * (dim + 1) // 2


def find_groups(
    key: jax.Array, state: State, evaluate: Evaluate, wanted: jax.Array
) -> tuple[State, jax.Array]:
    """Label each variable with the first variable of its group.

    Two variables interact unless moving both changes the fitness by the sum of moving each.
    Noise, values that are not finite, and a probe that is not `wanted` all give one group.
    """
    base, base_fitness = state.best.position, state.best.fitness
    (batch, dim), span = state.population.position.shape, state.upper - state.lower
    # About half the range, so that even a variable with two integer values changes.
    leap = span * (0.48 + 0.04 * jax.random.uniform(key, (dim,)))
    moved = jnp.where(base + leap <= state.upper, base + leap, base + leap - span)

    first, second = np.triu_indices(dim)
    pairs = np.full((2, math.ceil(len(first) / batch) * batch), -1, np.int32)
    pairs[:, : len(first)] = first, second

    def probe(state: State, pair: Any) -> tuple[State, jax.Array]:
        moves = (jnp.arange(dim) == pair[0, :, None]) | (jnp.arange(dim) == pair[1, :, None])
        state, points = evaluate(state, jnp.where(moves, moved, base), wanted & (pair[0] >= 0))
        return state, points.fitness

    state, fitness = jax.lax.scan(probe, state, pairs.reshape(2, -1, batch).swapaxes(0, 1))
    place = np.zeros((dim, dim), np.int32)
    place[first, second] = place[second, first] = np.arange(len(first))
    both, each = fitness.ravel()[place], fitness.ravel()[place.diagonal()]
    terms = both, -each, -each[:, None], base_fitness
    apart = jnp.abs(sum(terms)) / (sum(map(jnp.abs, terms)) + 1e-300) <= _ROUNDING

    def join(_: int, linked: jax.Array) -> jax.Array:
        return jnp.minimum(linked @ linked, 1)

    linked = (~apart | np.eye(dim, dtype=bool)).astype(jnp.float32)
    linked = jax.lax.fori_loop(0, dim.bit_length(), join, linked)
    return state, linked.argmax(axis=1).astype(jnp.int32)
