"""Adaptive cuckoo search."""

import math

import jax

from jaxmh.algorithms import draws
from jaxmh.algorithms.circuit import leaders_and_current
from jaxmh.algorithms.operators import better_of, keep_better, order
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static
from jaxmh.engine.arrays import rows


class ACS(Algorithm):
    """Cuckoo search whose step grows like a capacitor's voltage, soonest for the worst nests.

    Source: Segera, Mbuthia and Nyete (2020), doi:10.1155/2020/8506365. This is `EACSIDGWO`
    without its wolf stage.

    Evaluations per step: N, and one for each abandoned nest.

    Departures: the equations and defaults are reconstructed; see `EACSIDGWO`.
    """

    population_size: int = static(30, low=4)
    max_step: float = bounded(1.0, low=0)
    abandon_rate: float = static(0.25, low=0, high=1)  # pa

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_lay, key_abandon = jax.random.split(key)
        return self.abandon(key_abandon, self.lay_eggs(key_lay, state, evaluate), evaluate)

    def lay_eggs(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        """Try a normal step from each nest, scaled by its distance from the best nest."""
        x = state.population.position
        leaders, current = leaders_and_current(state)
        stride = self.max_step * (1 - current) * draws.normal(key, x.shape)  # Eq. 19
        return keep_better(*evaluate(state, x + stride * (x - leaders[0])))  # Eq. 21

    def abandon(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        """Try to move each of the worst nests along the gap between two random ones."""
        nests, n = state.population, self.population_size
        count = math.floor(self.abandon_rate * n + 1e-9)  # 0.29 * 100 falls short of 29
        if not count:
            return state
        first, offset, share = draws.uniforms(key, (count,), 3)
        plus = draws.index_below(first, n)
        minus = (plus + 1 + draws.index_below(offset, n - 1)) % n
        gap = rows(nests.position, plus) - rows(nests.position, minus)

        worst = order(nests.fitness)[n - count :]
        old = jax.tree.map(lambda array: rows(array, worst), nests)
        state, trial = evaluate(state, old.position + share[:, None] * gap)  # Eq. 6
        nests = jax.tree.map(
            lambda all_, new: all_.at[worst].set(new), nests, better_of(old, trial)
        )
        return state._replace(population=nests)
