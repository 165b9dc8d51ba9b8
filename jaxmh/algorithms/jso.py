"""jSO."""

import math

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.lshade import LSHADE, Controls, leader_count
from jaxmh.engine import State, bounded, static


class JSO(LSHADE):
    """L-SHADE with early limits on its settings, and a pull towards the leaders that grows.

    Source: Brest, Maučec and Bošković (2017), doi:10.1109/CEC.2017.7969456, second in CEC 2017,
    following their program. The population starts at 25 √D ln D.

    Evaluations per step: the current population size.

    Departures: the leaders' share falls at every step, not only when the population shrinks.
    """

    leader_share: float = bounded(0.25, low=0, high=1)  # p, which falls to half of this
    first_scale: float = bounded(0.3, low=0, high=1)
    first_rate: float = bounded(0.8, low=0, high=1)
    archive_ratio: float = static(1.0, low=0.25)

    def default_size(self, dim: int) -> float:
        return 25 * math.sqrt(dim) * math.log(dim)

    def controls(self, key: jax.Array, state: State) -> Controls:
        history, progress = state.memory, state.progress
        means = history.scales.at[-1].set(0.9), history.rates.at[-1].set(0.9)
        scale, rate, lot = self.draw(key, state, *means)
        rate = jnp.maximum(rate, jnp.where(progress < 0.25, 0.7, jnp.where(progress < 0.5, 0.6, 0)))
        scale = jnp.minimum(scale, jnp.where(progress < 0.6, 0.7, 1))
        weight = jnp.where(progress < 0.2, 0.7, jnp.where(progress < 0.4, 0.8, 1.2))

        me = jnp.arange(len(lot), dtype=jnp.int32)
        count = leader_count(self.leader_share * (1 - progress / 2), history.size)
        leader = jnp.where(
            (progress < 0.5) & (me < count),
            draws.index_except(lot, count, me),
            draws.index_below(lot, count),
        )
        return Controls(scale, rate, weight * scale, leader)

    def blend(self, old: jax.Array, new: jax.Array) -> jax.Array:
        return (old + new) / 2
