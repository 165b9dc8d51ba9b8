"""Test functions work on points in columns, so that every loop runs along the long axis."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_batching import custom_vmap


def total(terms: jax.Array, weights: Any = None) -> jax.Array:
    """Sum each column, as a matrix product: XLA's reductions are several times slower."""
    weights = np.ones(len(terms)) if weights is None else weights
    return jnp.matmul(jnp.asarray(weights, terms.dtype), terms, precision="highest")


def product(factors: jax.Array) -> jax.Array:
    return jnp.prod(factors, axis=0)


def in_columns(function: Callable[[Any, jax.Array], jax.Array], data: Any, rows: jax.Array) -> Any:
    """Return ``function(data, rows.T)``. Under vmap, all runs' points share one matrix."""

    @custom_vmap
    def call(data: Any, rows: jax.Array) -> jax.Array:
        return function(data, rows.T)

    @call.def_vmap
    def call_merged(size: int, batched: Any, data: Any, rows: jax.Array) -> tuple[jax.Array, bool]:
        if any(jax.tree.leaves(batched[0])):
            axes = jax.tree.map(lambda is_batched: 0 if is_batched else None, tuple(batched))
            return jax.vmap(call.fun, axes)(data, rows), True
        return call(data, rows.reshape(-1, rows.shape[-1])).reshape(rows.shape[:-1]), True

    return call(data, rows)
