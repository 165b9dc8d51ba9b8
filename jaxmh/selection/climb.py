"""Hill climbing over bits, a batch of neighbours at a time."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import order
from jaxmh.engine import Algorithm, Evaluate, Population, Space, State, static


class Trail(NamedTuple):
    runners_up: jax.Array  # (combined, dim): the last step's other moves that gained, best first
    tried: jax.Array  # moves made so far


class Climb(Algorithm):
    """Try flips and swaps of one string's bits, and take the best if it gains.

    The flips go round the bits in order. Rows that they leave free swap a random set bit for a
    clear one. The moves that gained but lost are tried again in the next step, added up, so that
    one step can change several bits.
    """

    binary = True
    population_size = 1

    start: Any  # (dim,) bool
    live: int  # only the first bits are searched, so that many tables share one program
    room: int  # how many may be set
    neighbours: int = static(58, low=1)
    combined: int = static(6, low=1)

    def sample(self, key: jax.Array, space: Space) -> jax.Array:
        return jnp.asarray(self.start, float)[None]

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        nothing = jnp.zeros((self.combined, len(self.start)), bool)
        return state._replace(memory=Trail(nothing, jnp.int64(0)))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        (x,), (fitness,) = state.population
        x, trail = x > 0.5, state.memory
        index, row = jnp.arange(len(x)), jnp.arange(self.neighbours)[:, None]
        (draw,) = draws.uniforms(key, (self.neighbours, len(x)), 1)

        def random_bit(among: jax.Array) -> jax.Array:
            return among & (index == jnp.where(among, draw, 0).argmax(axis=1, keepdims=True))

        flip = index == (trail.tried + row) % self.live
        flip = jnp.where(row < self.live, flip, random_bit(~x & (index < self.live)))
        overflows = (x ^ flip).sum(axis=1, keepdims=True) > self.room
        simple = flip | (((row >= self.live) | overflows) & random_bit(x))
        added_up = jnp.tri(self.combined) @ trail.runners_up > 0
        moves = jnp.vstack([simple, added_up])
        state, trial = evaluate(state, x ^ moves)

        winner = trial.fitness.argmin()
        gains = trial.fitness[winner] < fitness
        move = moves[winner] & gains
        ranked = order(trial.fitness[: self.neighbours])[: self.combined]
        runners_up = simple[ranked] & ~move & (trial.fitness[ranked, None] < fitness)
        return state._replace(
            population=Population(
                (x ^ move).astype(float)[None], jnp.minimum(trial.fitness[winner], fitness)[None]
            ),
            memory=Trail(runners_up, trail.tried + self.neighbours),
        )
