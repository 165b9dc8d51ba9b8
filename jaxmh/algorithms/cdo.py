"""The Chernobyl disaster optimizer."""

import math

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.leaders import first_leaders, update_leaders
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static

# Of the alpha, beta and gamma particles, which are the leaders from best to third.
_WEIGHTS = (0.25, 0.5, 1.0)
_SPEEDS = (16_000.0, 270_000.0, 300_000.0)


class CDO(Algorithm):
    """Individuals move to a weighted sum of three points, each scattered around one leader.

    Source: Shehadeh (2023), doi:10.1007/s00521-023-08261-1, following the author's program where
    it differs from the paper. The weights sum to 7/12, so every step pulls towards the origin:
    expect poor results when the optimum lies elsewhere.

    Evaluations per step: N.

    Departures: none from the program.
    """

    population_size: int = static(30, low=1)
    walking_speed: float = bounded(3.0, low=0)  # which falls to zero

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        return state._replace(memory=first_leaders(3, state.population))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_speed, key_coordinate = jax.random.split(key)
        x = state.population.position
        (boost,) = draws.uniforms(key_speed, (3,), 1)
        uniforms = draws.uniforms(key_coordinate, x.shape, 9)
        slowest = jnp.array(_SPEEDS)
        spread = math.pi / (jnp.array(_WEIGHTS) * jnp.log10(slowest + (slowest - 1) * boost))
        walking = self.walking_speed * (1 - state.progress)

        total = jnp.zeros_like(x)
        for k, leader in enumerate(state.memory.position):
            radius, area, stride = uniforms[3 * k : 3 * k + 3]
            propagation = spread[k] * radius**2 - walking * stride  # rho
            distance = jnp.abs(math.pi * area**2 * leader - x)  # Delta
            total += _WEIGHTS[k] * (leader - propagation * distance)
        state, moved = evaluate(state, total / 3)
        return state._replace(population=moved, memory=update_leaders(state.memory, moved))
