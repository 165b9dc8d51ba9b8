"""The butterfly optimization algorithm."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import keep_better
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static
from jaxmh.engine.arrays import rows


class Scent(NamedTuple):
    stimulus: jax.Array  # I: the fitness of each butterfly's last candidate, taken or not
    modality: jax.Array  # c


class BOA(Algorithm):
    """Butterflies fly towards a shrunken best point or at random, as far as their fragrance.

    Source: Arora and Singh (2019), doi:10.1007/s00500-018-3102-4, following the authors' program.
    They aim at a random fraction of the best point, so it does best when the optimum lies at the
    origin.

    Evaluations per step: N.

    Departures: all butterflies move at once, no point is evaluated a second time, and a tie does
    not replace the best point. Fragrance, a power of the fitness, uses its absolute value, and
    takes 1 for a point without a value.
    """

    population_size: int = static(30, low=2)
    global_rate: float = bounded(0.8, low=0, high=1)  # p
    modality_start: float = bounded(0.01, low=1e-9)  # c
    exponent: float = bounded(0.1, low=0)  # a

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        scent = Scent(state.population.fitness, jnp.float64(self.modality_start))
        return state._replace(memory=scent)

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        x, (stimulus, modality), n = state.population.position, state.memory, self.population_size
        coin, first, second, peer, offset = draws.uniforms(key, (n, 1), 5)
        plus = draws.index_below(peer[:, 0], n)
        minus = (plus + 1 + draws.index_below(offset[:, 0], n - 1)) % n

        intensity = jnp.where(jnp.isfinite(stimulus), jnp.abs(stimulus), 1)
        fragrance = modality * intensity[:, None] ** self.exponent
        heading = jnp.where(
            coin < self.global_rate,
            first * second * state.best.position - x,
            first**2 * rows(x, plus) - rows(x, minus),
        )
        state, trial = evaluate(state, x + fragrance * heading)
        modality += 0.025 * n / (modality * state.budget)
        return keep_better(state._replace(memory=Scent(trial.fitness, modality)), trial, ties=True)
