"""The weight that the feature-selection toolboxes give to a solution."""

import jax
import jax.numpy as jnp


def merit(fitness: jax.Array, best: jax.Array) -> jax.Array:
    """Return 1 / (1 + f), with f measured from `best` if that is negative; 0 without a value."""
    return jnp.where(jnp.isfinite(fitness), 1 / (1 + fitness - jnp.minimum(best, 0)), 0)
