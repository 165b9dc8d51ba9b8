"""Cuckoo search."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import keep_better
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static
from jaxmh.engine.arrays import rows


class CS(Algorithm):
    """Cuckoo search: a Lévy flight from each nest, then a step along the gap between two others.

    Source: Yang and Deb (2009), doi:10.1109/NABIC.2009.5393690, as in Yang's program. There no
    nest is abandoned by rank: the second phase moves each coordinate with the chance
    1 - `discovery_rate`.

    Evaluations per step: 2N.

    Departures: none.
    """

    population_size: int = static(30, low=2)
    step_size: float = bounded(0.01, low=0)  # alpha
    discovery_rate: float = bounded(0.25, low=0, high=1)  # pa

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_levy, key_normal, key_gap, key_share, key_coin = jax.random.split(key, 5)
        x = state.population.position
        flight = self.step_size * draws.levy(key_levy, x.shape) * draws.normal(key_normal, x.shape)
        state = keep_better(*evaluate(state, x + flight * (x - state.best.position)), ties=True)

        x = state.population.position
        gap = shuffled_gap(key_gap, x)
        (share,) = draws.uniforms(key_share, (), 1)
        (coin,) = draws.uniforms(key_coin, x.shape, 1)
        x = jnp.where(coin > self.discovery_rate, x + share * gap, x)
        return keep_better(*evaluate(state, x), ties=True)


def shuffled_gap(key: jax.Array, x: jax.Array) -> jax.Array:
    """Return the difference between two random orderings of the rows."""
    plus, minus = (rows(x, draws.permutation(own, len(x))) for own in jax.random.split(key))
    return plus - minus
