"""Moth-flame optimization."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import fittest, spiral
from jaxmh.engine import Algorithm, Evaluate, Population, State, static
from jaxmh.engine.arrays import rows


class Flames(NamedTuple):
    flames: Population
    previous_moths: Population


class MFO(Algorithm):
    """Moths spiral around flames, the best points so far, whose number falls to one.

    Source: Mirjalili (2015), doi:10.1016/j.knosys.2015.07.006. As in the author's program,
    the flames lag the moths by one iteration.

    Evaluations per step: N.

    Departures: the answer is the best point evaluated, not the first flame.
    """

    population_size: int = static(30, low=1)
    spiral_shape: float = 1.0  # b

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        moths = state.population
        nobody = moths._replace(fitness=jnp.full_like(moths.fitness, jnp.inf))
        return state._replace(memory=Flames(moths, nobody))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        moths, n = state.population, self.population_size
        flames = fittest(n, state.memory.previous_moths, state.memory.flames)
        burning = jnp.floor(n - state.progress * (n - 1) + 0.5).astype(jnp.int32)
        centre = rows(flames.position, jnp.minimum(jnp.arange(n), burning - 1))

        (turn,) = draws.uniforms(key, centre.shape, 1)
        distance = jnp.abs(flames.position - moths.position)  # to its own flame, lit or not
        x = centre + distance * spiral(turn, state.progress, self.spiral_shape)
        state, moved = evaluate(state, x)
        return state._replace(population=moved, memory=Flames(flames, moths))
