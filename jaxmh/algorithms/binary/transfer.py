"""Transfer functions, which turn a real number into the chance of a bit.

The S and V families are those of Mirjalili and Lewis (2013), doi:10.1016/j.swevo.2012.09.002.
"""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp

Transfer = Callable[[jax.Array], jax.Array]

# The chance that the bit is 1.
S_SHAPED: dict[str, Transfer] = {
    "s1": lambda v: jax.nn.sigmoid(2 * v),
    "s2": jax.nn.sigmoid,
    "s3": lambda v: jax.nn.sigmoid(v / 2),
    "s4": lambda v: jax.nn.sigmoid(v / 3),
    "steep": lambda v: jax.nn.sigmoid(10 * (v - 0.5)),
}
# The chance that the bit flips.
V_SHAPED: dict[str, Transfer] = {
    "v1": lambda v: abs(jax.lax.erf(math.sqrt(math.pi) / 2 * v)),
    "v2": lambda v: abs(jnp.tanh(v)),
    "v3": lambda v: abs(v) / jnp.sqrt(1 + v**2),
    "v4": lambda v: abs(2 / math.pi * jnp.arctan(math.pi / 2 * v)),
}
TRANSFERS = ("threshold", *S_SHAPED, *V_SHAPED)


def to_bits(transfer: str, v: jax.Array, uniform: jax.Array, old: jax.Array) -> jax.Array:
    """Return the booleans that `v` stands for. Only the V family reads the `old` bits."""
    if transfer == "threshold":
        return v > 0.5
    if transfer in S_SHAPED:
        return uniform < S_SHAPED[transfer](v)
    return (old > 0.5) ^ (uniform < V_SHAPED[transfer](v))
