"""The binary grey wolf optimizer."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.binary.transfer import TRANSFERS, to_bits
from jaxmh.algorithms.gwo import GWO
from jaxmh.algorithms.operators import fittest
from jaxmh.engine import Evaluate, State, static


class BGWO(GWO):
    """GWO's move on bits, passed through a steep sigmoid.

    Source: Emary, Zawbaa and Hassanien (2016), doi:10.1016/j.neucom.2015.06.083, as in Too's
    toolbox. Version 2 binarises the mean of the three points. Version 1 binarises each and crosses
    them; it never clears a bit that all three leaders hold, so it drifts to large subsets.

    Evaluations per step: N.

    Departures: none.
    """

    binary = True

    population_size: int = static(30, low=3)
    version: int = static(2, choices=(1, 2))
    transfer: str = static("steep", choices=TRANSFERS)

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        return state._replace(memory=fittest(3, state.population))

    def move(self, key: jax.Array, state: State) -> jax.Array:
        if self.version == 1:
            return self._cross_leaders(key, state)
        key_move, key_bits = jax.random.split(key)
        x = state.population.position
        mean = super().move(key_move, state)
        (uniform,) = draws.uniforms(key_bits, x.shape, 1)
        return to_bits(self.transfer, mean, uniform, x)

    def _cross_leaders(self, key: jax.Array, state: State) -> jax.Array:
        x, (alpha, beta, delta) = state.population.position, state.memory.position
        # Only the picked leader's point is used, so one set of draws serves all three.
        pick, stride, weight, uniform = draws.uniforms(key, x.shape, 4)
        leader = jnp.where(pick < 1 / 3, alpha, jnp.where(pick < 2 / 3, beta, delta))
        reach = self.reach_start * (1 - state.progress) * (2 * stride - 1)  # A
        stepped = to_bits(self.transfer, reach * abs(2 * weight * leader - x), uniform, x)
        return (leader > 0.5) | stepped
