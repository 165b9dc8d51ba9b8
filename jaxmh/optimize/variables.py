"""A box with integer variables and starting points."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.engine import Space


class Variables(Space):
    """Integer variables are searched half a unit beyond their limits, and then rounded."""

    x0: Any  # (points, dim) or None
    integer: Any  # (dim,) bool or None

    @property
    def has_integers(self) -> bool:
        return bool(integers(self).any())

    @property
    def starts(self) -> int:
        return 0 if self.x0 is None else len(self.x0)

    def sample(self, key: jax.Array, count: int) -> jax.Array:
        x = super().sample(key, count)
        return x if self.x0 is None else x.at[: len(self.x0)].set(self.x0[:count])

    def decode(self, key: jax.Array, position: jax.Array, incumbent: jax.Array) -> jax.Array:
        if self.integer is None:
            return position
        whole = jnp.round(position).clip(self.lower + 0.5, self.upper - 0.5)
        return jnp.where(self.integer, jnp.where(whole == 0, 0, whole), position)  # never -0


def integers(space: Space) -> np.ndarray:
    """Say which variables are whole numbers."""
    integer = space.integer if isinstance(space, Variables) else None
    return np.zeros(space.dim, bool) if integer is None else integer


def continuous(space: Space) -> np.ndarray:
    """Say which variables can be moved by a little."""
    return ~(space.binary | integers(space)) & (space.lower < space.upper)


def refine(space: Space, x0: Any, integrality: Any) -> Space:
    """Check `x0` and `integrality`, and return the space that heeds them."""
    if x0 is None and integrality is None:
        return space
    if space.binary:
        raise ValueError("x0 and integrality do not apply to a search over subsets")
    start = None if x0 is None else _starting_points(x0, space)
    if integrality is None:
        return Variables(lower=space.lower, upper=space.upper, x0=start, integer=None)

    flags = np.asarray(integrality)
    if flags.shape not in ((), (1,), (space.dim,)) or not np.isin(flags, (0, 1)).all():
        raise ValueError(f"integrality must hold True or False for each of {space.dim} variables")
    integer = np.broadcast_to(flags.astype(bool), space.dim)
    first, last = np.ceil(space.lower), np.floor(space.upper)
    for index in np.flatnonzero(integer & (first > last)):
        limits = space.lower[index], space.upper[index]
        raise ValueError(
            "No integer lies within the bounds ({}, {}) of variable {}".format(*limits, index)
        )
    return Variables(
        lower=np.where(integer, first - 0.5, space.lower),
        upper=np.where(integer, last + 0.5, space.upper),
        x0=start,
        integer=integer,
    )


def _starting_points(x0: Any, space: Space) -> np.ndarray:
    points = np.atleast_2d(np.array(x0, dtype=np.float64))
    if points.ndim != 2 or points.shape[1] != space.dim:
        raise ValueError(f"x0 must have {space.dim} values, but its shape is {np.shape(x0)}")
    for row, index in np.argwhere(~((space.lower <= points) & (points <= space.upper))):
        raise ValueError(
            f"x0 is outside the bounds: variable {index} is {points[row, index]}, "
            f"not in ({space.lower[index]}, {space.upper[index]})"
        )
    return points
