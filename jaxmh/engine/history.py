"""The checkpoints at which a run's best value is kept. Their number is fixed."""

import jax
import numpy as np

_EVEN, _GEOMETRIC = 100, 16
CHECKPOINTS = _EVEN + _GEOMETRIC


def geometric_marks(budget: int, dim: int) -> np.ndarray:
    """Return the evaluation counts at which CEC2022 records errors."""
    # The nudge keeps products that are whole in exact arithmetic from rounding down.
    marks = float(dim) ** (np.arange(_GEOMETRIC) / 5 - 3) * budget * (1 + 1e-14)
    return marks.astype(np.int64).clip(1, budget)


def checkpoints(budget: int, dim: int) -> np.ndarray:
    """Return the 116 evaluation counts, ascending, at which a run's best value is kept.

    They are every 1% of the budget, rounded up, and the 16 marks of CEC2022. Some repeat.
    """
    even = -(-np.arange(1, _EVEN + 1) * budget // _EVEN)
    return np.sort(np.concatenate([even, geometric_marks(budget, dim)]))


def interval_of(number: jax.Array, budget: jax.Array, marks: jax.Array) -> jax.Array:
    """Return the index of the first checkpoint at or after each evaluation, without a search."""
    even = jax.lax.div(_EVEN * (number - 1), jax.numpy.int64(budget))
    return sum((mark < number for mark in marks), even)
