"""Adaptive cuckoo search with an intensification-dedicated grey wolf stage."""

import jax

from jaxmh.algorithms.acs import ACS
from jaxmh.algorithms.idgwo import IDGWO
from jaxmh.engine import Evaluate, State, bounded


class EACSIDGWO(ACS):
    """A cuckoo move that widens with time, a wolf move that narrows, then abandonment.

    Source: Segera, Mbuthia and Nyete (2020), doi:10.1155/2020/8506365. This is a reconstruction:
    we had the abstract and the outline of Algorithm 3, but no equation and no program. Like GWO,
    it does best when the optimum lies at the origin.

    Evaluations per step: 4N, and one for each abandoned nest.

    Departures: the equations and defaults are reconstructed. The answer is the best point
    evaluated, not the best of the last population.
    """

    reach_start: float = bounded(1.0, low=0)  # a0

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_lay, key_wolves, key_abandon = jax.random.split(key, 3)
        wolves = IDGWO(population_size=self.population_size, reach_start=self.reach_start)
        state = self.lay_eggs(key_lay, state, evaluate)
        state = wolves.step(key_wolves, state, evaluate)
        return self.abandon(key_abandon, state, evaluate)
