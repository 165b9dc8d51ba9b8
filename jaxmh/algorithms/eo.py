"""The equilibrium optimizer."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.leaders import first_leaders, update_leaders
from jaxmh.algorithms.operators import centroid, keep_better
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static
from jaxmh.engine.arrays import rows
from jaxmh.engine.fastmath import exp


class EO(Algorithm):
    """Each particle decays towards one of four leaders or their mean.

    Source: Faramarzi, Heidarinejad, Stephens and Mirjalili (2020),
    doi:10.1016/j.knosys.2019.105190. As in the authors' program, a displaced leader is dropped
    rather than demoted.

    Evaluations per step: N.

    Departures: none.
    """

    population_size: int = static(30, low=1)
    exploration: float = bounded(2.0, low=0)  # a1
    exploitation: float = bounded(1.0, low=0)  # a2
    generation_threshold: float = bounded(0.5, low=0, high=1)  # GP

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        return state._replace(memory=first_leaders(4, state.population))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_particle, key_coordinate = jax.random.split(key)
        x, leaders = state.population.position, state.memory.position
        pick, share, coin = draws.uniforms(key_particle, (len(x), 1), 3)
        turnover, side = draws.uniforms(key_coordinate, x.shape, 2)  # λ, which is never 0

        pool = jnp.vstack([leaders, centroid(leaders)])
        centre = rows(pool, draws.index_below(pick[:, 0], len(pool)))
        time = (1 - state.progress) ** (self.exploitation * state.progress)
        decay = self.exploration * jnp.sign(side - 0.5) * (exp(-turnover * time) - 1)  # F
        control = 0.5 * share * (coin >= self.generation_threshold)  # GCP
        generation = control * (centre - turnover * x) * decay  # G
        x = centre + (x - centre) * decay + generation / turnover * (1 - decay)

        state, moved = evaluate(state, x)
        state = state._replace(memory=update_leaders(state.memory, moved))
        return keep_better(state, moved, ties=True)
