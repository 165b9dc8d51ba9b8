"""Distances under many masks, and the nearest rows among them.

Arrays of distances are (training rows, lanes); a lane is one test row under one mask.
"""

import jax
import jax.numpy as jnp
from jax import lax

from jaxmh.engine import arrays

FAR = 1e30  # the most that one column adds to a distance; a padding row is this far in each
_ROW_BITS = 29
_COLUMNS_PER_PASS = 8


def column_gaps(train: jax.Array, test: jax.Array, power: int) -> jax.Array:
    """Each column's share of each distance. Subtracting in float64 leaves no cancellation."""
    return jnp.minimum(abs(train - test) ** power, FAR).astype(jnp.float32)


def leading_distances(train: jax.Array, test: jax.Array, count: jax.Array, power: int) -> jax.Array:
    """Distances over the first `count` columns of (columns, rows) tables; the rest are zero."""

    def add_columns(index: jax.Array, total: jax.Array) -> jax.Array:
        left, right = (
            lax.dynamic_slice_in_dim(table, index * _COLUMNS_PER_PASS, _COLUMNS_PER_PASS)
            for table in (train, test)
        )
        for column in range(_COLUMNS_PER_PASS):
            total += abs(left[column, :, None] - right[column]) ** power
        return total

    total = jnp.zeros((train.shape[1], test.shape[1]))
    total = lax.fori_loop(0, -(-count // _COLUMNS_PER_PASS), add_columns, total)
    return jnp.minimum(total, FAR).astype(jnp.float32)


def nearest(distances: jax.Array, k: int) -> tuple[jax.Array, jax.Array]:
    """The (k, lanes) nearest rows and their distances, in order. The earlier row wins a tie."""
    rows, lanes = distances.shape
    group = _group_size(rows, k)
    if group == 1:
        return _smallest(distances, jnp.arange(rows)[:, None], k)
    # The k nearest rows lie in the k groups with the least minima, and minima are cheap.
    minima = distances.reshape(-1, group, lanes).min(axis=1)
    groups, _ = _smallest(minima, jnp.arange(len(minima))[:, None], k)
    shortlist = group * groups[:, None] + jnp.arange(group, dtype=jnp.int32)[:, None]
    shortlist = shortlist.reshape(-1, lanes)
    cells = shortlist * lanes + jnp.arange(lanes, dtype=jnp.int32)
    return _smallest(arrays.rows(distances.ravel(), cells), shortlist, k)


def least_distinct(values: jax.Array, count: int) -> jax.Array:
    """The `count` least distinct values of each lane, ascending. Values are not negative."""

    def following(previous: jax.Array, _: None) -> tuple[jax.Array, jax.Array]:
        least = jnp.where(values > previous, values, jnp.inf).min(axis=0)
        return least, least

    return lax.scan(following, jnp.full_like(values[0], -1), length=count)[1]


def _group_size(rows: int, k: int) -> int:
    """The divisor of `rows` that leaves the least to search; a gathered cell costs double."""
    sizes = [size for size in (2, 4, 8, 16, 32, 64) if rows % size == 0 and rows // size >= k]
    return min([1, *sizes], key=lambda size: rows // size + (size > 1) * 2 * k * size)


def _smallest(distances: jax.Array, rows: jax.Array, k: int) -> tuple[jax.Array, jax.Array]:
    # Distance and row in the bits of one float64 make distinct keys that sort by both.
    # The high bit keeps a key from being subnormal, which would be flushed to zero.
    bits = lax.bitcast_convert_type(distances, jnp.uint32).astype(jnp.int64)
    keys = lax.bitcast_convert_type(1 << 62 | bits << _ROW_BITS | rows, jnp.float64)
    best = lax.bitcast_convert_type(least_distinct(keys, k), jnp.int64)
    found = lax.bitcast_convert_type((best >> _ROW_BITS).astype(jnp.uint32), jnp.float32)
    return (best & ((1 << _ROW_BITS) - 1)).astype(jnp.int32), found
