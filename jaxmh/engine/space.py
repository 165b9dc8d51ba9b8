"""Where algorithms search, and how their positions become what the objective sees."""

from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.engine.pytree import Pytree

MAX_DIM = 1_000_000
_LARGEST_BOUND = 1e150  # squares of differences stay finite


class Space(Pytree):
    """A box of real numbers. Subclasses decode positions into integers or bits."""

    binary: ClassVar[bool] = False  # solutions are boolean masks

    lower: Any
    upper: Any

    @property
    def dim(self) -> int:
        return len(self.lower)

    @property
    def has_integers(self) -> bool:
        return False

    @property
    def starts(self) -> int:
        """How many points of a sample were given by the user."""
        return 0

    def sample(self, key: jax.Array, count: int) -> jax.Array:
        """Return `count` starting positions."""
        return self.lower + jax.random.uniform(key, (count, self.dim)) * (self.upper - self.lower)

    def decode(self, key: jax.Array, position: jax.Array, incumbent: jax.Array) -> jax.Array:
        """Return the solution of each row of `position`, given the best solution so far."""
        return position

    def blank(self) -> jax.Array:
        """Return a solution of the right shape and type, to stand in before the first one."""
        return jnp.asarray(self.lower)

    def for_bits(self) -> "Space":
        """Return the space for a binary algorithm, whose positions are already 0 or 1."""
        return self


def box(bounds: Any) -> Space:
    """Check (lower, upper) pairs or a ``scipy.optimize.Bounds``, and return their space."""
    if hasattr(bounds, "lb") and hasattr(bounds, "ub"):
        bounds = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub))
    expected = "bounds must hold one (lower, upper) pair of numbers per variable"
    try:
        pairs = np.array(bounds, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{expected}: {error}") from None
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
        raise ValueError(f"{expected}, such as [(-5, 5)] * 10; got the shape {pairs.shape}")
    if len(pairs) > MAX_DIM:
        raise ValueError(f"There are {len(pairs):,} variables; the limit is {MAX_DIM:,}")
    lower, upper = pairs.T.copy()
    for faulty, fault in [
        (~(np.abs(pairs) <= _LARGEST_BOUND).all(1), f"must be finite (within {_LARGEST_BOUND})"),
        (lower > upper, "are reversed"),
    ]:
        for index in np.flatnonzero(faulty):
            raise ValueError(
                f"The bounds of variable {index} {fault}: ({lower[index]}, {upper[index]})"
            )
    return Space(lower=lower, upper=upper)
