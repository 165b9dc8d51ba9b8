"""Differential evolution."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import binomial_mask, keep_better
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static
from jaxmh.engine.arrays import rows


class DE(Algorithm):
    """DE/rand/1/bin, with a scale factor drawn for each coordinate.

    Source: Storn and Price (1997), doi:10.1023/A:1008202821328; the defaults are those of the
    Yarpiz program, which match the ECPO paper's results.

    Evaluations per step: N.

    Departures: that program replaces parents one by one; here all trials are made at once.
    """

    population_size: int = static(30, low=4)
    crossover_rate: float = bounded(0.2, low=0, high=1)  # CR
    scale_low: float = bounded(0.2, low=0)  # F is uniform between these two
    scale_high: float = bounded(0.8, low=0)
    accept_ties: bool = False

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_parents, key_coordinates, key_forced = jax.random.split(key, 3)
        x = state.population.position
        n = len(x)
        base, plus, minus = (rows(x, row) for row in draws.distinct_others(key_parents, n, 3))
        share, coin = draws.uniforms(key_coordinates, x.shape, 2)
        (forced,) = draws.uniforms(key_forced, (n, 1), 1)

        scale = self.scale_low + share * (self.scale_high - self.scale_low)
        crossed = binomial_mask(coin, forced, self.crossover_rate)
        state, trial = evaluate(state, jnp.where(crossed, base + scale * (plus - minus), x))
        return keep_better(state, trial, ties=self.accept_ties)
