"""CHC: cross-generational selection, heterogeneous recombination and cataclysmic mutation."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import fittest, order
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static
from jaxmh.engine.arrays import rows


class CHC(Algorithm):
    """An elitist genetic algorithm that mates only unlike strings, and restarts when none are left.

    Source: Eshelman (1991), doi:10.1016/B978-0-08-050684-5.50020-3, through secondary
    descriptions.

    Evaluations per step: two for each pair that mates, or N - 1 in a restart.

    Departures: a restart flips each bit with the chance `restart_rate`, not exactly that share
    of them. Generations in which no two strings could mate are skipped.
    """

    binary = True

    population_size: int = static(50, low=2)
    restart_rate: float = bounded(0.35, low=0, high=1)

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        return state._replace(memory=jnp.float64(len(state.lower) / 4))  # d

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_pairs, key_bits = jax.random.split(key)
        parents, threshold = state.population, state.memory
        n, dim = parents.position.shape
        restarts = threshold < 0
        (shuffle,) = draws.uniforms(key_pairs, (n,), 1)
        (uniform,) = draws.uniforms(key_bits, (n, dim), 1)

        # Row i is paired with row i + n // 2. In an odd population, the last row sits out.
        x, pairs = rows(parents.position, order(shuffle)) > 0.5, n // 2
        differs = x[:pairs] ^ x[pairs : 2 * pairs]
        swapped = jnp.pad(
            jnp.tile(_half_of(differs, uniform[:pairs]), (2, 1)), [(0, n % 2), (0, 0)]
        )
        mates = jnp.pad(jnp.tile(differs.sum(axis=1) / 2 > threshold, 2), (0, n % 2))

        best = parents.fitness.argmin()
        others = jnp.arange(n) != best
        mutants = (parents.position[best] > 0.5) ^ (uniform < self.restart_rate)
        state, children = evaluate(
            state, jnp.where(restarts, mutants, x ^ swapped), jnp.where(restarts, others, mates)
        )

        parents = parents._replace(fitness=jnp.where(restarts & others, jnp.inf, parents.fitness))
        survivors = fittest(n, parents, children)
        stalled = children.fitness.min() >= parents.fitness.max()
        idle_generations = jnp.floor(threshold - _diameter(survivors.position) / 2) + 1
        threshold -= jnp.where(stalled, jnp.maximum(idle_generations, 1), 0)
        after_restart = self.restart_rate * (1 - self.restart_rate) * dim
        return state._replace(
            population=survivors, memory=jnp.where(restarts, after_restart, threshold)
        )


def _half_of(among: jax.Array, uniform: jax.Array) -> jax.Array:
    """Choose exactly half of each row's set bits, rounded down, by Knuth's selection sampling."""

    def consider(counts: jax.Array, column: tuple[jax.Array, ...]) -> tuple[jax.Array, jax.Array]:
        (left, wanted), (eligible, draw) = counts, column
        taken = eligible & (draw * left < wanted)
        return counts - jnp.stack([eligible, taken]), taken

    total = among.sum(axis=1)
    return jax.lax.scan(consider, jnp.stack([total, total // 2]), (among.T, uniform.T))[1].T


def _diameter(x: jax.Array) -> jax.Array:
    """Return the largest Hamming distance between two rows."""
    only_first = jnp.matmul(x, 1 - x.T, precision="highest")
    return (only_first + only_first.T).max()
