"""The whale optimization algorithm."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import coordinates, spiral
from jaxmh.engine import Algorithm, Evaluate, State, static


class WOA(Algorithm):
    """Whales encircle the best point or a random whale, or spiral towards the best.

    Source: Mirjalili and Lewis (2016), doi:10.1016/j.advengsoft.2016.01.008.

    Evaluations per step: N.

    Departures: all whales move at once; in the authors' program a whale may follow one that
    has already moved.
    """

    population_size: int = static(30, low=1)
    spiral_shape: float = 1.0  # b

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_whale, key_peer = jax.random.split(key)
        x, best = state.population.position, state.best.position
        reach, weight, turn, coin = draws.uniforms(key_whale, (len(x), 1), 4)
        (peer,) = draws.uniforms(key_peer, x.shape, 1)

        reach = 2 * (1 - state.progress) * (2 * reach - 1)  # A
        guide = jnp.where(jnp.abs(reach) < 1, best, coordinates(x, draws.index_below(peer, len(x))))
        encircling = guide - reach * jnp.abs(2 * weight * guide - x)
        spiralling = best + jnp.abs(best - x) * spiral(turn, state.progress, self.spiral_shape)
        state, moved = evaluate(state, jnp.where(coin < 0.5, encircling, spiralling))
        return state._replace(population=moved)
