"""Ant colony optimization of subsets."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.binary.merit import merit
from jaxmh.algorithms.operators import ranks
from jaxmh.engine import Algorithm, Evaluate, Population, Space, State, bounded, static
from jaxmh.engine.arrays import rows
from jaxmh.engine.fastmath import log2


class Trails(NamedTuple):
    pheromone: jax.Array  # (dim, dim) on edges, or (dim,) on features
    best_visits: jax.Array  # (dim,): each feature's place in the best tour, dim if it is not in it
    best_fitness: jax.Array


class ACO(Algorithm):
    """Ants walk from feature to feature along pheromone trails, each for a random distance.

    Source: the ant system of Dorigo, Maniezzo and Colorni (1996), doi:10.1109/3477.484436, in
    the form of Too's Wrapper Feature Selection Toolbox. Its heuristic is constant, so β has no
    effect and is left out. The size of a subset is uniform and never learnt.

    Evaluations per step: N.

    Departures: with more than `edge_limit` features, pheromone lies on features instead of
    edges, to bound time and memory. Once a fitness is negative, deposits measure it from the best.
    """

    binary = True

    population_size: int = static(30, low=1)
    pheromone_weight: float = bounded(1.0, low=0)  # alpha
    evaporation: float = bounded(0.2, low=0, high=1)  # rho
    edge_limit: int = static(500, low=0)

    def sample(self, key: jax.Array, space: Space) -> jax.Array:
        key_order, key_size = jax.random.split(key)
        (clock,) = draws.uniforms(key_order, (self.population_size, space.dim), 1)
        (last,) = draws.uniforms(key_size, (self.population_size, 1), 1)
        # The rank of a random feature's clock is uniform, as a subset's size must be.
        deadline = jnp.take_along_axis(clock, draws.index_below(last, space.dim), axis=1)
        return (clock <= deadline).astype(float)

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        x = state.population.position
        dim = x.shape[1]
        # On even pheromone, every order of a subset is as likely as any other.
        (clock,) = draws.uniforms(key, x.shape, 1)
        visits = jnp.where(x > 0.5, _places(clock - x), dim)
        pheromone = jnp.ones((dim, dim) if dim <= self.edge_limit else dim)
        trails = Trails(pheromone, visits[0], jnp.float64(jnp.inf))
        return self._deposit(state._replace(memory=trails), visits, state.population)

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_ants, key_walk = jax.random.split(key)
        n, dim = state.population.position.shape
        size, first = (draws.index_below(draw, dim) for draw in draws.uniforms(key_ants, (n,), 2))
        appeal = self.pheromone_weight * log2(state.memory.pheromone + 1e-300)
        if appeal.ndim == 2:
            visits = _walk(key_walk, appeal, first)
        else:
            visits = _places(-appeal - _gumbel(key_walk, (n, dim)))
        visits = jnp.where(visits <= size[:, None], visits, dim)
        state, ants = evaluate(state, visits < dim)
        return self._deposit(state, visits, ants)

    def _deposit(self, state: State, visits: jax.Array, ants: Population) -> State:
        pheromone, best_visits, best_fitness = state.memory
        winner, dim = ants.fitness.argmin(), visits.shape[1]
        best_visits = jnp.where(ants.fitness[winner] < best_fitness, visits[winner], best_visits)
        best_fitness = jnp.minimum(ants.fitness[winner], best_fitness)

        visits = jnp.vstack([visits, best_visits])
        visited = visits < dim
        amount = merit(jnp.append(ants.fitness, best_fitness), best_fitness)[:, None] * visited
        pheromone *= 1 - self.evaporation
        if pheromone.ndim == 2:
            ant, feature = jnp.indices(visits.shape, visits.dtype)
            tour = jnp.zeros_like(visits).at[ant, visits].set(feature, mode="drop")
            following = tour[ant, (visits + 1) % visited.sum(axis=1, keepdims=True)]
            pheromone = pheromone.at[feature, following].add(amount)
        else:
            pheromone += amount.sum(axis=0)
        return state._replace(population=ants, memory=Trails(pheromone, best_visits, best_fitness))


def _walk(key: jax.Array, appeal: jax.Array, first: jax.Array) -> jax.Array:
    """Return each feature's place in each ant's tour of all features."""
    dim = len(appeal)
    features = jnp.arange(dim)

    def move(place: jax.Array, carry: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        here, visits = carry
        visits = jnp.where(features == here[:, None], place, visits)
        lot = rows(appeal, here) + _gumbel(jax.random.fold_in(key, place), visits.shape)
        return jnp.where(visits < dim, -jnp.inf, lot).argmax(axis=1).astype(jnp.int32), visits

    unvisited = jnp.full((len(first), dim), dim, jnp.int32)
    return jax.lax.fori_loop(jnp.int32(0), jnp.int32(dim), move, (first, unvisited))[1]


def _gumbel(key: jax.Array, shape: draws.Shape) -> jax.Array:
    """Noise that, added to log2 weights, makes the largest sum a draw in proportion to them."""
    (uniform,) = draws.uniforms(key, shape, 1)
    return -log2(jnp.maximum(-log2(uniform.astype(jnp.float32)), 1e-30))


def _places(values: jax.Array) -> jax.Array:
    return jax.vmap(ranks)(values)
