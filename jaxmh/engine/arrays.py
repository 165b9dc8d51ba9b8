"""Array operations in the form that XLA compiles best."""

import jax


def rows(array: jax.Array, index: jax.Array) -> jax.Array:
    """Return ``array[index]`` for indices known to be in range, without the checks."""
    return array.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)
