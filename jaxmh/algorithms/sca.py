"""The sine cosine algorithm."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static
from jaxmh.engine.fastmath import cos_pi


class SCA(Algorithm):
    """Each coordinate oscillates by its distance from the best point, with falling amplitude.

    Source: Mirjalili (2016), doi:10.1016/j.knosys.2015.12.022.

    Evaluations per step: N.

    Departures: none in distribution. The sine and the cosine of a uniform angle are
    distributed alike, so no coin is tossed between them.
    """

    population_size: int = static(30, low=1)
    amplitude: float = bounded(2.0, low=0)  # a

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        x = state.population.position
        turn, weight = draws.uniforms(key, x.shape, 2)
        wave = self.amplitude * (1 - state.progress) * cos_pi(2 * turn)
        state, moved = evaluate(state, x + wave * jnp.abs(2 * weight * state.best.position - x))
        return state._replace(population=moved)
