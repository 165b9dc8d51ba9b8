"""The intensification-dedicated grey wolf optimizer."""

import functools

import jax
import jax.numpy as jnp

from jaxmh.algorithms.circuit import leaders_and_current
from jaxmh.algorithms.gwo import encircle
from jaxmh.algorithms.operators import better_of
from jaxmh.engine import Algorithm, Evaluate, Population, State, bounded, static


class IDGWO(Algorithm):
    """Each wolf takes the best of GWO's three points, with a reach that falls like an RC current.

    Source: Segera, Mbuthia and Nyete (2020), doi:10.1155/2020/8506365. This is the wolf stage of
    `EACSIDGWO` alone. Its leaders are the best three of the current pack.

    Evaluations per step: 3N.

    Departures: the equations and defaults are reconstructed; see `EACSIDGWO`.
    """

    population_size: int = static(30, low=4)
    reach_start: float = bounded(1.0, low=0)  # a0

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        leaders, current = leaders_and_current(state)
        reach = self.reach_start * current  # Eq. 23
        points = encircle(key, leaders, state.population.position, reach)  # Eq. 24 to 27
        state, trials = evaluate(state, jnp.concatenate(points))
        by_leader = map(Population, jnp.split(trials.position, 3), jnp.split(trials.fitness, 3))
        return state._replace(population=functools.reduce(better_of, by_leader))  # Eq. 28 and 29
