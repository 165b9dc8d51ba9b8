"""Atom search optimization."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import order, ranks, shortfall
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static
from jaxmh.engine.fastmath import exp, sin_pi

_EPSILON = 2.0**-52


class ASO(Algorithm):
    """Atoms attract and repel each other by a Lennard-Jones force, and are bound to the best.

    Source: Zhao, Wang and Zhang (2019), doi:10.1016/j.knosys.2018.08.030, following the authors'
    program. The force is absolute and suits a box of ±100: scale `depth` to yours.

    Evaluations per step: N.

    Departures: none.
    """

    population_size: int = static(30, low=2)
    depth: float = bounded(50.0, low=0)  # alpha, of the potential well
    bond: float = bounded(0.2, low=0)  # beta, the pull of the best point

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        (share,) = draws.uniforms(key, state.population.position.shape, 1)
        return state._replace(memory=state.lower + share * (state.upper - state.lower))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_force, key_move, key_atom = jax.random.split(key, 3)
        (x, fitness), best, span = state.population, state.best, state.upper - state.lower
        inertia, restart = draws.uniforms(key_move, x.shape, 2)
        (atom,) = draws.uniforms(key_atom, (), 1)

        mass = exp(-shortfall(fitness))[:, None]
        force = self.depth * _interaction(key_force, state) + self.bond * (best.position - x)
        velocity = inertia * state.memory + exp(-20 * state.progress) * force * (mass.sum() / mass)
        x += velocity
        x = jnp.where((x >= state.lower) & (x <= state.upper), x, state.lower + restart * span)
        state, atoms = evaluate(state, x)

        # After a step without progress, one atom goes to the best point but keeps its fitness.
        recalled = jnp.arange(len(x))[:, None] == draws.index_below(atom, len(x))
        x = jnp.where(
            recalled & (state.best.fitness >= best.fitness), best.position, atoms.position
        )
        return state._replace(population=atoms._replace(position=x), memory=velocity)


def _interaction(key: jax.Array, state: State) -> jax.Array:
    """Return the force of the fittest atoms on each atom, for a depth of 1."""
    (x, fitness), progress = state.population, state.progress
    n = len(x)
    count = jnp.minimum(n, (n - (n - 2) * jnp.sqrt(progress)).astype(jnp.int32) + 1)  # K
    centre = jnp.matmul((ranks(fitness) < count) / jnp.float64(count), x, precision="highest")
    scale = jnp.linalg.norm(x - centre, axis=1) + 1e-300  # sigma
    nearest, fittest = 1.1 + 0.1 * sin_pi(progress / 2), order(fitness)

    # One neighbour at a time: all of them at once would take N x N x dim numbers.
    def add_force(rank: jax.Array, total: jax.Array) -> jax.Array:
        offset = x[fittest[rank]] - x
        distance = jnp.linalg.norm(offset, axis=1)
        h = jnp.clip(distance / scale, nearest, 1.24)
        potential = 6 * h**-7 - 12 * h**-13
        (share,) = draws.uniforms(jax.random.fold_in(key, rank), x.shape, 1)
        return total + share * offset * (potential / (distance + _EPSILON))[:, None]

    total = jax.lax.fori_loop(jnp.int32(0), count, add_force, jnp.zeros_like(x))
    return (1 - progress + n / state.budget) ** 3 * total
