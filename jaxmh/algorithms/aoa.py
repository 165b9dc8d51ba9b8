"""The arithmetic optimization algorithm."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import keep_better
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static

_EPSILON = 2.0**-52


class AOA(Algorithm):
    """Each coordinate of the best point is divided, multiplied, lowered or raised.

    Source: Abualigah, Diabat, Mirjalili, Abd Elaziz and Gandomi (2021),
    doi:10.1016/j.cma.2020.113609, following the authors' program. Its steps are in proportion to
    a point near the middle of the box, so on a symmetric box it mostly shrinks coordinates to
    zero. The Archimedes algorithm goes by the same initials and is another one.

    Evaluations per step: N.

    Departures: all candidates are made at once; the program refreshes the best point after each.
    """

    population_size: int = static(30, low=1)
    scaling_start: float = bounded(0.2, low=0, high=1)  # MOA, the chance to divide or multiply
    scaling_end: float = bounded(1.0, low=0, high=1)
    sensitivity: float = bounded(5.0, low=1)  # alpha
    pivot: float = bounded(0.499, low=0, high=1)  # mu

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        best = state.best.position
        kind, side = draws.uniforms(key, state.population.position.shape, 2)
        chance = self.scaling_start + (self.scaling_end - self.scaling_start) * state.progress
        size = 1 - state.progress ** (1 / self.sensitivity)  # MOP
        pivot = state.lower + self.pivot * (state.upper - state.lower)

        scaled = jnp.where(side < 0.5, best * pivot / (size + _EPSILON), best * pivot * size)
        shifted = jnp.where(side < 0.5, best - size * pivot, best + size * pivot)
        return keep_better(*evaluate(state, jnp.where(kind < chance, scaled, shifted)))
