"""The multi-verse optimizer."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import coordinates, order
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static
from jaxmh.engine.arrays import rows


class MVO(Algorithm):
    """Universes copy coordinates from fitter ones, and take others from around the best point.

    Source: Mirjalili, Mirjalili and Hatamlou (2016), doi:10.1007/s00521-015-1870-7, following the
    authors' program. Its roulette wheel always picks the fittest universe unless some fitness is
    negative, and row i copies at the rate of the i-th fittest, not at its own.

    Evaluations per step: N.

    Departures: a universe without a value counts as having a fitness of zero on the wheel.
    """

    population_size: int = static(30, low=2)
    wormhole_start: float = bounded(0.2, low=0, high=1)  # WEP
    wormhole_end: float = bounded(1.0, low=0, high=1)
    accuracy: float = bounded(6.0, low=1)  # p: the larger, the sooner wormholes shorten

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        x, fitness = state.population
        copy, spin, wormhole, side, along = draws.uniforms(key, x.shape, 5)
        fittest = order(fitness)
        inflation = rows(jnp.where(jnp.isfinite(fitness), fitness, 0), fittest)
        copy_rate = (inflation / jnp.linalg.norm(inflation))[:, None]
        donor = rows(fittest, _roulette(-inflation, spin))
        moved = jnp.where(copy < copy_rate, coordinates(x, donor), x)

        chance = self.wormhole_start + (self.wormhole_end - self.wormhole_start) * state.progress
        distance = 1 - state.progress ** (1 / self.accuracy)  # TDR
        travel = distance * (state.lower + along * (state.upper - state.lower))
        arrival = state.best.position + jnp.where(side < 0.5, travel, -travel)
        moved = jnp.where(wormhole < chance, arrival, moved)

        is_first = jnp.arange(len(x))[:, None] == 0
        state, universes = evaluate(state, jnp.where(is_first, x[fittest[0]], moved))
        return state._replace(population=universes)


def _roulette(weights: jax.Array, spin: jax.Array) -> jax.Array:
    """Return the first index whose running sum exceeds `spin` times the total, or else 0."""
    sums = weights.cumsum()
    # Weights may be negative. The first sum to pass a mark is also the first record to pass it.
    records, mark = jax.lax.cummax(sums), spin * sums[-1]
    n, bits = len(weights), len(weights).bit_length()

    def bisect(done: jax.Array, index: jax.Array) -> jax.Array:
        further = jnp.minimum(index + (2 ** (bits - 1) >> done), n)
        return jnp.where(rows(records, further - 1) <= mark, further, index)

    # Without a positive weight the answer is 0, so the usual case skips the search.
    rounds = jnp.where(weights.max() > 0, bits, 0).astype(jnp.int32)
    index = jax.lax.fori_loop(jnp.int32(0), rounds, bisect, jnp.zeros(spin.shape, jnp.int32))
    return jnp.where(index < n, index, 0)
