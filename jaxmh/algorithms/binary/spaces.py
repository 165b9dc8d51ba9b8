"""The space whose solutions are masks, so that any algorithm can search over bits."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.algorithms import draws
from jaxmh.algorithms.binary.transfer import TRANSFERS, V_SHAPED, to_bits
from jaxmh.engine import Space, static

# The S family needs room to approach 0 and 1, and the V family starts from about fair coins.
_BOXES = {
    **dict.fromkeys(("s1", "s2", "s3", "s4"), (-6.0, 6.0)),
    **dict.fromkeys(V_SHAPED, (-1.0, 1.0)),
}


class BitSpace(Space):
    """A box whose positions decode to masks that are never empty. Build it with `bit_space`."""

    binary = True

    transfer: str = static("threshold", choices=TRANSFERS)
    start_from_bits: bool = static(False)
    spare: int | None = static(None)  # how many bits may be set beside the required ones
    required: Any = None  # (dim,) bool
    rankings: Any = None  # (filters, dim): the bits' indices, the most promising first

    def sample(self, key: jax.Array, count: int) -> jax.Array:
        if not self.start_from_bits:
            return super().sample(key, count)
        off = 0.0 if self.transfer in V_SHAPED else self.lower
        return jnp.where(jax.random.bernoulli(key, 0.5, (count, self.dim)), self.upper, off)

    def decode(self, key: jax.Array, position: jax.Array, incumbent: jax.Array) -> jax.Array:
        key_bits, key_rescue = jax.random.split(key)
        (uniform,) = draws.uniforms(key_bits, position.shape, 1)
        mask = to_bits(self.transfer, position, uniform, incumbent)
        if self.spare is not None:
            mask = self._trim(mask if self.required is None else mask & ~self.required, position)
        if self.required is not None:
            return mask | self.required
        (rescue,) = draws.uniforms(key_rescue, (len(mask), 1), 1)
        lone = jnp.arange(self.dim) == draws.index_below(rescue, self.dim)
        return jnp.where(mask.any(axis=1, keepdims=True), mask, lone)

    def _trim(self, mask: jax.Array, position: jax.Array) -> jax.Array:
        """Keep the `spare` set bits with the highest positions; the first ranking breaks ties."""
        ranking = jnp.arange(self.dim) if self.rankings is None else jnp.asarray(self.rankings[0])
        claim = jnp.where(mask, position, -jnp.inf).astype(jnp.float32)  # top_k is slow in float64
        _, places = jax.lax.top_k(claim[:, ranking], self.spare or 0)
        kept = jnp.zeros_like(mask).at[jnp.arange(len(mask))[:, None], ranking[places]].set(True)
        return mask & kept

    def blank(self) -> jax.Array:
        return jnp.zeros(self.dim, bool)

    def for_bits(self) -> "BitSpace":
        return self.with_transfer("threshold", start_from_bits=True)

    def with_transfer(self, transfer: str, *, start_from_bits: bool = False) -> "BitSpace":
        """Return the same masks behind another transfer function, on the box that suits it."""
        transfer = str(transfer).lower()
        lower, upper = (np.full(self.dim, bound) for bound in _BOXES.get(transfer, (0.0, 1.0)))
        return dataclasses.replace(
            self, lower=lower, upper=upper, transfer=transfer, start_from_bits=start_from_bits
        )


def bit_space(
    dim: int,
    transfer: str = "threshold",
    *,
    start_from_bits: bool = False,
    max_size: int | None = None,
    required: np.ndarray | None = None,
    rankings: np.ndarray | None = None,
) -> BitSpace:
    """Return a space of masks of length `dim`.

    Parameters
    ----------
    dim : int
    transfer : {"threshold", "steep", "s1" to "s4", "v1" to "v4"}
        How a position x becomes a bit. "threshold" sets it if x > 0.5, and "steep" with the
        chance 1 / (1 + exp(-10 (x - 0.5))), both on [0, 1]. The S family sets it with the chance
        S(x), on [-6, 6]. The V family flips the best mask's bit with the chance V(x), on [-1, 1].
        Binary algorithms ignore this setting.
    start_from_bits : bool
        Start from the corners of the box instead of its inside.
    max_size : int, optional
        A larger mask loses the bits with the lowest positions. An empty one gets a random bit.
    required : ndarray of bool, shape (dim,), optional
        Bits that are always set. They count towards `max_size`.
    rankings : ndarray of int, shape (filters, dim), optional
        Indices from the most to the least promising, for the algorithms that can use them.
    """
    fixed = 0 if required is None else int(required.sum())
    if max_size is not None and max_size < max(fixed, 1):
        raise ValueError(f"A cap of {max_size} leaves no room for {max(fixed, 1)} required bits.")
    space = BitSpace(
        lower=np.zeros(dim),
        upper=np.ones(dim),
        spare=None if max_size is None or max_size >= dim else max_size - fixed,
        required=required if fixed else None,
        rankings=rankings,
    )
    return space.with_transfer(transfer, start_from_bits=start_from_bits)
