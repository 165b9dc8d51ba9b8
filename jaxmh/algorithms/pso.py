"""Particle swarm optimization."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import better_of
from jaxmh.engine import Algorithm, Evaluate, Population, State, bounded, static


class Swarm(NamedTuple):
    velocity: jax.Array
    personal_best: Population


class PSO(Algorithm):
    """Particles are drawn to their own best point and the swarm's, with falling inertia.

    Source: Kennedy and Eberhart (1995), doi:10.1109/ICNN.1995.488968, with the ECPO paper's
    settings. The speed limit is absolute and suits a box of ±100: scale it to yours.

    Evaluations per step: N.

    Departures: positions are clipped to the box, which the ECPO paper's PSO seems to leave.
    """

    population_size: int = static(30, low=1)
    inertia_start: float = 0.9  # w
    inertia_end: float = 0.2
    cognitive: float = bounded(2.0, low=0)  # c1
    social: float = bounded(2.0, low=0)  # c2
    speed_limit: float = bounded(6.0, low=0)  # Vmax

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        still = jnp.zeros_like(state.population.position)
        return state._replace(memory=Swarm(still, state.population))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        swarm = self.accelerate(key, state)
        state, moved = evaluate(state, state.population.position + swarm.velocity)
        return state._replace(population=moved, memory=swarm)

    def accelerate(self, key: jax.Array, state: State) -> Swarm:
        """Update the personal bests, then the velocities."""
        x = state.population.position
        personal_best = better_of(state.memory.personal_best, state.population)
        own, shared = draws.uniforms(key, x.shape, 2)
        inertia = self.inertia_start + (self.inertia_end - self.inertia_start) * state.progress
        velocity = (
            inertia * state.memory.velocity
            + self.cognitive * own * (personal_best.position - x)
            + self.social * shared * (state.best.position - x)
        )
        velocity = jnp.clip(velocity, -self.speed_limit, self.speed_limit)
        return Swarm(velocity, personal_best)
