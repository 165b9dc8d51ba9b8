"""Golden jackal optimization."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.leaders import first_leaders, update_leaders
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static


class GJO(Algorithm):
    """Prey move to the mean of two points, scattered around a male and a female jackal.

    Source: Chopra and Ansari (2022), doi:10.1016/j.eswa.2022.116924, as in the authors' program:
    the energy is drawn for each coordinate, and a displaced leader is dropped. Steps stay in
    proportion to the distance from the origin, so it does best when the optimum lies there.

    Evaluations per step: N.

    Departures: none.
    """

    population_size: int = static(30, low=1)
    energy_start: float = bounded(1.5, low=0)  # c1

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        return state._replace(memory=first_leaders(2, state.population))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        state, prey = evaluate(state, hunt(key, state, self.energy_start))
        return state._replace(population=prey, memory=update_leaders(state.memory, prey))


def hunt(key: jax.Array, state: State, energy_start: float) -> jax.Array:
    """Return the mean of the points Y_k around the leaders in ``state.memory``."""
    key_energy, key_levy = jax.random.split(key)
    x, leaders = state.population.position, state.memory.position
    (swing,) = draws.uniforms(key_energy, x.shape, 1)
    energy = energy_start * (1 - state.progress) * (2 * swing - 1)  # E
    flight = 0.05 * draws.levy(key_levy, x.shape)  # rl
    exploring = jnp.abs(energy) >= 1
    on_leader, on_prey = jnp.where(exploring, 1, flight), jnp.where(exploring, flight, 1)
    points = [leader - energy * jnp.abs(on_leader * leader - on_prey * x) for leader in leaders]
    return sum(points[1:], points[0]) / len(points)
