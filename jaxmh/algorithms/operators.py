"""Pieces that several algorithms share."""

import jax
import jax.numpy as jnp

from jaxmh.engine import Population, State
from jaxmh.engine.arrays import rows
from jaxmh.engine.fastmath import cos_pi, exp

# Up to this length, comparing all pairs beats XLA's sort on a CPU.
_ALL_PAIRS_LIMIT = 128
_PACKING_LIMIT = 4096


def choose(take_first: jax.Array, first: Population, second: Population) -> Population:
    """Take each row from `first` where `take_first`, else from `second`."""
    return Population(
        jnp.where(take_first[:, None], first.position, second.position),
        jnp.where(take_first, first.fitness, second.fitness),
    )


def better_of(old: Population, new: Population, *, ties: jax.Array | bool = False) -> Population:
    """Take each row from `new` where it is better, or equal if `ties`."""
    return choose((new.fitness < old.fitness) | (ties & (new.fitness == old.fitness)), new, old)


def keep_better(state: State, trial: Population, *, ties: jax.Array | bool = False) -> State:
    """Let each trial replace its own parent if it is better, or equal if `ties`."""
    return state._replace(population=better_of(state.population, trial, ties=ties))


def binomial_mask(coin: jax.Array, forced: jax.Array, rate: jax.Array | float) -> jax.Array:
    """DE's crossover: the coordinates whose coin is below `rate`, and one per row regardless."""
    dim = coin.shape[1]
    return (coin <= rate) | (jnp.arange(dim) == (forced * dim).astype(jnp.int32))


def coordinates(x: jax.Array, row: jax.Array) -> jax.Array:
    """Return ``x[row[i, j], j]``: each coordinate from a row of its own."""
    return rows(x.ravel(), row * x.shape[1] + jnp.arange(x.shape[1], dtype=row.dtype))


def centroid(x: jax.Array) -> jax.Array:
    """Return the mean of the rows, as a matrix product: XLA's reductions are slower."""
    return jnp.matmul(jnp.full(len(x), 1 / len(x)), x, precision="highest")


def ranks(values: jax.Array) -> jax.Array:
    """Return each value's place in ascending order, from 0. Ties keep their order."""
    if len(values) > _ALL_PAIRS_LIMIT:
        return inverse(order(values))
    index = jnp.arange(len(values))
    own = values[:, None]
    ahead = (values < own) | ((values == own) & (index < index[:, None]))
    return (ahead.astype(jnp.float32) @ jnp.ones(len(values), jnp.float32)).astype(jnp.int32)


def order(values: jax.Array) -> jax.Array:
    """Return the indices that sort `values`, stably.

    In a long array, values tie if they differ by under about 1e-12 of their height above the
    lowest: the index rides in the last bits, because XLA sorts a lone array three times faster.
    """
    if len(values) <= _ALL_PAIRS_LIMIT:
        return inverse(ranks(values))
    if len(values) > _PACKING_LIMIT:
        return jnp.argsort(values).astype(jnp.int32)
    lowest = jnp.where(jnp.isfinite(values), values, jnp.inf).min()
    height = jnp.where(jnp.isfinite(values), values - lowest, values).astype(jnp.float64)
    index_bits = (1 << (len(values) - 1).bit_length()) - 1
    packed = jax.lax.bitcast_convert_type(height, jnp.int64) & ~index_bits | jnp.arange(len(values))
    return (jax.lax.sort(packed, is_stable=False) & index_bits).astype(jnp.int32)


def inverse(permutation: jax.Array) -> jax.Array:
    index = jnp.arange(len(permutation), dtype=permutation.dtype)
    return jnp.zeros_like(index).at[permutation].set(index, unique_indices=True)


def fittest(count: int, *groups: Population) -> Population:
    """Return the best `count` rows of all the groups, sorted. Earlier rows win ties."""
    pool = jax.tree.map(lambda *arrays: jnp.concatenate(arrays), *groups)
    return members(pool, order(pool.fitness)[:count])


def members(population: Population, index: jax.Array) -> Population:
    return Population(rows(population.position, index), rows(population.fitness, index))


def spiral(uniform: jax.Array, progress: jax.Array, shape: float) -> jax.Array:
    """Mirjalili's logarithmic spiral e^(bs) cos(2πs), with s uniform on (-1 - progress, 1)."""
    s = 1 - (2 + progress) * uniform
    return exp(shape * s) * cos_pi(2 * s)


def shortfall(fitness: jax.Array) -> jax.Array:
    """Scale fitness to 0 for the best row and 1 for the worst, or for a row without a value."""
    finite = jnp.isfinite(fitness)
    best, worst = fitness.min(), jnp.where(finite, fitness, -jnp.inf).max()
    scaled = jnp.where(fitness > best, (fitness - best) / (worst - best), 0)
    return jnp.where(jnp.isfinite(scaled), scaled, 1)
