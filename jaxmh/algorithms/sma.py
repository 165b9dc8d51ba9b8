"""The slime mould algorithm."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import coordinates, ranks, shortfall
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static


class SMA(Algorithm):
    """Coordinates jump around the best point, weighted by rank, or contract to the origin.

    Source: Li, Chen, Wang, Heidari and Mirjalili (2020), doi:10.1016/j.future.2020.03.055,
    following the authors' program.

    Evaluations per step: N.

    Departures: all individuals move at once; in the program a partner may already have moved.
    """

    population_size: int = static(30, low=1)
    restart_rate: float = bounded(0.03, low=0, high=1)  # z

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_individual, key_coordinate = jax.random.split(key)
        (x, fitness), n = state.population, self.population_size
        restart, along = draws.uniforms(key_individual, (n, 1), 2)
        first, second, share, swing, coin = draws.uniforms(key_coordinate, x.shape, 5)

        smell = jnp.log10(shortfall(fitness) + 1)
        weight = 1 + share * jnp.where(ranks(fitness) < n // 2, smell, -smell)[:, None]  # W
        gap = weight * coordinates(x, draws.index_below(first, n)) - coordinates(
            x, draws.index_below(second, n)
        )
        remaining, swing = 1 - state.progress, 2 * swing - 1
        approach = state.best.position + jnp.arctanh(remaining) * swing * gap
        chance = jnp.tanh(jnp.abs(fitness - state.best.fitness))[:, None]  # p
        x = jnp.where(coin < chance, approach, remaining * swing * x)

        diagonal = state.lower + along * (state.upper - state.lower)  # one draw, as published
        state, moved = evaluate(state, jnp.where(restart < self.restart_rate, diagonal, x))
        return state._replace(population=moved)
