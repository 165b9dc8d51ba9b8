"""Random numbers that cost a fraction of ``jax.random``'s, for use in every step.

They have 32 bits of randomness each, and normal and Lévy steps are computed in float32.
"""

import math

import jax
import jax.numpy as jnp

from jaxmh.algorithms.operators import ranks
from jaxmh.engine.arrays import once
from jaxmh.engine.fastmath import cos_pi, exp2, log2, sin_pi_squared

Shape = tuple[int, ...]

LEVY_SIGMA = 0.6965745025576967  # Mantegna's scale for β = 1.5


def _halves(key: jax.Array, shape: Shape) -> tuple[jax.Array, jax.Array]:
    word = jax.random.bits(key, shape, jnp.uint64)
    return word >> 32, word & 0xFFFFFFFF


def _unit(half: jax.Array) -> jax.Array:
    # The 32 bits lead a mantissa in [1, 2). One more set bit keeps the result off zero.
    return jax.lax.bitcast_convert_type((half << 20) | 0x3FF0000000080000, jnp.float64) - 1


def uniforms(key: jax.Array, shape: Shape, count: int) -> list[jax.Array]:
    """Return `count` independent arrays, uniform on the open interval (0, 1)."""
    keys = jax.random.split(key, math.ceil(count / 2))
    return [_unit(half) for pair_key in keys for half in _halves(pair_key, shape)][:count]


def stored_pair(key: jax.Array, shape: Shape) -> list[jax.Array]:
    """Return ``uniforms(key, shape, 2)``, faster where the two are read by different kernels."""
    word = once(jax.random.bits(jax.random.split(key, 1)[0], shape, jnp.uint64))
    return [_unit(word >> 32), _unit(word & 0xFFFFFFFF)]


def index_below(uniform: jax.Array, high: jax.Array | int) -> jax.Array:
    """Turn a uniform draw into an index from 0 to ``high - 1``."""
    return (uniform * high).astype(jnp.int32)


def index_except(uniform: jax.Array, high: jax.Array | int, *taken: jax.Array) -> jax.Array:
    """Turn a uniform draw into an index below `high` that is none of the distinct `taken`."""
    ascending = list(taken)
    for last in range(len(taken) - 1, 0, -1):
        for k in range(last):
            pair = ascending[k : k + 2]
            ascending[k : k + 2] = jnp.minimum(*pair), jnp.maximum(*pair)
    index = index_below(uniform, high - len(taken))
    for row in ascending:
        index += index >= row
    return index


def distinct_others(key: jax.Array, n: int, count: int) -> list[jax.Array]:
    """For each of `n` rows, return `count` different rows, none of them the row itself."""
    taken = [jnp.arange(n, dtype=jnp.int32)]
    for uniform in uniforms(key, (n,), count):
        taken.append(index_except(uniform, n, *taken))
    return taken[1:]


def permutation(key: jax.Array, n: int, live: jax.Array | None = None) -> jax.Array:
    """Return the numbers below `n` in a random order. Given `live`, shuffle only that many."""
    lots = jax.random.uniform(key, (n,))
    return ranks(lots if live is None else jnp.where(jnp.arange(n) < live, lots, jnp.inf))


def _polar(key: jax.Array, shape: Shape) -> tuple[jax.Array, jax.Array]:
    """Box-Muller: the squared radius of a pair of normals, and its angle over π."""
    radial, angular = (half.astype(jnp.int32).astype(jnp.float32) for half in _halves(key, shape))
    radial, angular = (radial + 0.5) * 2.0**-31, (angular + 0.5) * 2.0**-31  # in ±1, never 0
    return -2 * math.log(2) * log2(jnp.abs(radial)), angular


def normal(key: jax.Array, shape: Shape) -> jax.Array:
    """Return standard normal draws."""
    radius_squared, angle = _polar(key, shape)
    return (jnp.sqrt(radius_squared) * cos_pi(angle)).astype(jnp.float64)


def levy(key: jax.Array, shape: Shape) -> jax.Array:
    """Return Mantegna's Lévy steps for β = 1.5: sigma n₁ / |n₂|^(2/3), with normal n₁ and n₂."""
    radius_squared, angle = _polar(key, shape)
    # A quarter turn either way covers |n₂|, and keeps it away from zero when rounded.
    share = sin_pi_squared(0.5 * angle)  # n₂² over the squared radius
    size = exp2(log2(jnp.abs(radius_squared * (1 - share) ** 3) / (share**2 + 1e-36)) / 6)
    return jnp.copysign(LEVY_SIGMA * size, angle).astype(jnp.float64)
