"""The gravitational search algorithm."""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import order, shortfall
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static

_EPSILON = 2.0**-52


class GSA(Algorithm):
    """Agents attract each other with masses that grow with their fitness.

    Source: Rashedi, Nezamabadi-pour and Saryazdi (2009), doi:10.1016/j.ins.2009.03.004. The
    gravitational constant is absolute and suits a box of ±100: scale it to yours.

    Evaluations per step: N.

    Departures: at least one agent always attracts; in the authors' program none does at the end
    of a run with fewer than 25 agents.
    """

    population_size: int = static(30, low=2)
    gravity_start: float = bounded(100.0, low=0)  # G0
    gravity_decay: float = bounded(20.0, low=0)  # alpha
    final_share: float = bounded(0.02, low=0, high=1)  # of the agents, which still attract

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        return state._replace(memory=jnp.zeros_like(state.population.position))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_pull, key_move = jax.random.split(key)
        x = state.population.position
        inertia, restart = draws.uniforms(key_move, x.shape, 2)
        gravity = self.gravity_start * jnp.exp(-self.gravity_decay * state.progress)
        pull = attraction(key_pull, state, self.final_share, _euclidean)
        velocity = inertia * state.memory + gravity * pull

        x += velocity
        outside = (x < state.lower) | (x > state.upper)
        x = jnp.where(outside, state.lower + restart * (state.upper - state.lower), x)
        state, agents = evaluate(state, x)
        return state._replace(population=agents, memory=velocity)


def attraction(
    key: jax.Array, state: State, final_share: float, distance: Callable[[jax.Array], jax.Array]
) -> jax.Array:
    """Return the pull of the heaviest agents on each agent, for a gravitational constant of 1.

    `distance` maps offsets of shape (n, dim) to n positive lengths.
    """
    x, fitness = state.population
    mass = 1 - shortfall(fitness)
    mass /= mass.sum()
    share = final_share + (1 - final_share) * (1 - state.progress)
    attractors = jnp.maximum(1, len(x) * share + 0.5).astype(jnp.int32)  # Kbest
    heaviest = order(fitness)

    # One attractor at a time: all of them at once would take N x N x dim numbers.
    def add_pull(rank: jax.Array, total: jax.Array) -> jax.Array:
        agent = heaviest[rank]
        offset = x[agent] - x
        (strength,) = draws.uniforms(jax.random.fold_in(key, rank), x.shape, 1)
        return total + strength * offset * (mass[agent] / distance(offset))[:, None]

    return jax.lax.fori_loop(jnp.int32(0), attractors, add_pull, jnp.zeros_like(x))


def _euclidean(offset: jax.Array) -> jax.Array:
    return jnp.linalg.norm(offset, axis=1) + _EPSILON
