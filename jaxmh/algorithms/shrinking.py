"""What the champions of the DE family share: a population that shrinks, and success memories."""

import dataclasses
import math
from typing import ClassVar, Self

import jax
import jax.numpy as jnp

from jaxmh.engine import Algorithm, Space, State, static
from jaxmh.engine.fastmath import sin_pi

FINAL_SIZE = 4
_LARGEST_DEFAULT = 4000  # published sizes grow with the dimension, but were meant for D <= 100
# The later stages' rows, as shares of the first population. More stages would waste fewer rows
# (three compute 1.7 for each one charged), but each one is compiled.
_WIDTHS = (0.42, 0.12, 0.03)
# Coordinates in a stage: from here it narrows even for a host objective, and even a third time.
_COSTLY, _HUGE = 30_000, 100_000


class Shrinking(Algorithm):
    """The population falls linearly from its first size to 4. Its live rows come first."""

    compiles_in_haste: ClassVar[bool] = False  # leaves out the second stage, as on the host

    population_size: int | None = static(None, low=FINAL_SIZE)  # type: ignore[assignment]
    _rows: int | None = static(None)  # of this stage
    _next_rows: int = static(0)

    def default_size(self, dim: int) -> float:
        raise NotImplementedError

    def first_size(self, dim: int) -> int:
        default = min(max(round(self.default_size(dim)), 2 * FINAL_SIZE), _LARGEST_DEFAULT)
        return self.population_size or default

    def planned_size(self, state: State) -> jax.Array:
        """The size that the schedule asks for now, before rounding."""
        first = self.first_size(len(state.lower))
        spent = jnp.where(state.iteration > 0, state.progress, 0)
        return first + (FINAL_SIZE - first) * spent

    def sample(self, key: jax.Array, space: Space) -> jax.Array:
        return space.sample(key, self.first_size(space.dim))

    def widths(self, dim: int) -> list[int]:
        widths = [self.first_size(dim)]
        for share in _WIDTHS:
            rows = math.ceil(share * widths[0])
            if rows >= 32 and (len(widths) < 3 or widths[-1] * dim > _HUGE):
                widths.append(rows)
        return widths

    def stages(self, space: Space, *, narrowing: bool) -> tuple[Self, ...]:
        widths = self.widths(space.dim)
        if not narrowing and widths[0] * space.dim < _COSTLY:
            widths = widths[:1]
        elif len(widths) > 2 and (self.compiles_in_haste or not narrowing):
            del widths[1]
        return tuple(
            dataclasses.replace(self, _rows=rows, _next_rows=following)
            for rows, following in zip(widths, [*widths[1:], 0], strict=True)
        )

    def live_rows(self, state: State) -> jax.Array:
        return state.memory.size

    def hands_over(self, state: State) -> jax.Array | bool:
        return self.live_rows(state) <= self._next_rows if self._next_rows else False

    def take_over(self, key: jax.Array, state: State) -> State:
        population = jax.tree.map(lambda array: array[: self._rows], state.population)
        return state._replace(population=population)


def gains(before: jax.Array, after: jax.Array, success: jax.Array) -> jax.Array:
    """Return the improvements, scaled to at most 1. They are finite even from +inf."""
    gain = jnp.where(success & (after < before), jnp.minimum(before - after, 1e300), 0)
    return gain / jnp.maximum(gain.max(), 1e-300)


def lehmer_mean(values: jax.Array, weights: jax.Array, otherwise: float) -> jax.Array:
    weighted = weights * values
    return jnp.where(weighted.sum() > 0, weighted @ values / weighted.sum(), otherwise)


def cauchy(uniform: jax.Array) -> jax.Array:
    """Turn a uniform draw into a standard Cauchy one."""
    angle = (uniform - 0.5).astype(jnp.float32)
    return (sin_pi(angle) / sin_pi(0.5 - jnp.abs(angle) + 1e-8)).astype(jnp.float64)


def positive_cauchy(uniform: jax.Array, means: jax.Array, slot: jax.Array) -> jax.Array:
    """Draw F around ``means[slot]`` with scale 0.1, as if redrawn until positive, at most 1."""
    below_zero = (0.5 - jnp.arctan(10 * means) / jnp.pi)[slot]
    return jnp.minimum(means[slot] + 0.1 * cauchy(below_zero + uniform * (1 - below_zero)), 1)


def remember(means: jax.Array, slot: jax.Array, value: jax.Array, when: jax.Array) -> jax.Array:
    return jnp.where(when & (jnp.arange(len(means)) == slot), value, means)
