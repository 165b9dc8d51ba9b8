"""The bat algorithm."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import keep_better
from jaxmh.engine import Algorithm, Evaluate, Population, State, bounded, static


class Bats(NamedTuple):
    velocity: jax.Array
    loudness: jax.Array  # A
    pulse_rate: jax.Array  # r


class BA(Algorithm):
    """Bats fly towards the best point or sample around it, and grow quieter as they succeed.

    Source: Yang (2010), doi:10.1007/978-3-642-12538-6_6, in the form that matches the ECPO
    paper's results. Bats move one at a time, because moving at once changes the results.

    Evaluations per step: N.

    Departures: the first population is charged to the budget, and a point that only ties
    with the best does not replace it.
    """

    population_size: int = static(30, low=1)
    max_frequency: float = bounded(2.0, low=0)
    loudness_decay: float = bounded(0.9, low=0, high=1)  # alpha
    pulse_growth: float = bounded(0.9, low=0)  # gamma

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        x = state.population.position
        loudness, pulse_rate = draws.uniforms(key, (len(x),), 2)
        return state._replace(memory=Bats(jnp.zeros_like(x), 1 + loudness, pulse_rate))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_bat, key_walk = jax.random.split(key)
        x, bats = state.population.position, state.memory
        frequency, pulse, heard = draws.uniforms(key_bat, (len(x),), 3)
        walk = bats.loudness[:, None] * draws.normal(key_walk, x.shape)

        def fly(state: State, bat: Any) -> tuple[State, Any]:
            position, velocity, frequency, walks, walk = bat
            best = state.best
            velocity -= frequency * (position - best.position)
            candidate = jnp.where(walks, best.position + walk, position + velocity)
            state, trial = evaluate(state, candidate[None])
            trial = Population(trial.position[0], trial.fitness[0])
            return state, (trial, velocity, trial.fitness < best.fitness)

        flights = (x, bats.velocity, self.max_frequency * frequency, pulse > bats.pulse_rate, walk)
        state, (trial, velocity, set_record) = jax.lax.scan(fly, state, flights)

        adapts = set_record & (heard < bats.loudness)
        pulse_factor = 1 - jnp.exp(-self.pulse_growth * (state.iteration + 1))
        loudness = jnp.where(adapts, self.loudness_decay * bats.loudness, bats.loudness)
        pulse_rate = jnp.where(adapts, pulse_factor * bats.pulse_rate, bats.pulse_rate)
        state = state._replace(memory=Bats(velocity, loudness, pulse_rate))
        return keep_better(state, trial, ties=True)
