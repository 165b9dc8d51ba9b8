"""Moving a point onto the equality constraints before it is evaluated.

Ranking alone cannot follow a curved equality: nearly every step along it leaves it.
"""

from typing import NamedTuple

import numpy as np

from jaxmh.engine import Space
from jaxmh.optimize.constraints import Constraint
from jaxmh.optimize.variables import continuous

_SPACING = 1e-7  # of the differences, as a share of each variable's range
_CLOSE_ENOUGH, _MOST_STEPS = 1e-10, 12


class Projection(NamedTuple):
    """Broyden's method, inside the box. Integer variables stay as they are."""

    constraints: list[Constraint]
    lower: np.ndarray
    upper: np.ndarray
    movable: np.ndarray  # indices

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """Return the nearest to the equalities of the points that were tried."""
        misses = self._misses(x)
        if not _CLOSE_ENOUGH < np.abs(misses).max() < np.inf:
            return x
        best, least, slopes = x, np.abs(misses).max(), self._slopes(x, misses)
        free, span = self.movable, (self.upper - self.lower)[self.movable]
        for _ in range(_MOST_STEPS):
            if least <= _CLOSE_ENOUGH or not np.isfinite(slopes).all():
                break
            moved = x.copy()
            moved[free] -= span * np.linalg.lstsq(slopes, misses)[0]
            moved = moved.clip(self.lower, self.upper)
            step, after = (moved - x)[free] / span, self._misses(moved)
            if not step @ step > 0 or not np.isfinite(after).all():
                break
            slopes += np.outer(after - misses - slopes @ step, step / (step @ step))
            slopes[:, ((moved == self.lower) | (moved == self.upper))[free]] = 0  # stays there
            x, misses = moved, after
            if np.abs(misses).max() < least:
                best, least = x, np.abs(misses).max()
        return best

    def _misses(self, x: np.ndarray) -> np.ndarray:
        return np.concatenate([constraint.misses(x) for constraint in self.constraints])

    def _slopes(self, x: np.ndarray, misses: np.ndarray) -> np.ndarray:
        columns = []
        for index in self.movable:
            span, nudged = self.upper[index] - self.lower[index], x.copy()
            spacing = _SPACING if x[index] + _SPACING * span <= self.upper[index] else -_SPACING
            nudged[index] += spacing * span
            columns.append((self._misses(nudged) - misses) / spacing)
        return np.column_stack(columns)


def projection(constraints: list[Constraint], space: Space) -> Projection | None:
    """Return the projection, or None if there is no equality or nothing to move."""
    equalities = [constraint for constraint in constraints if constraint.is_equality.any()]
    movable = np.flatnonzero(continuous(space))
    if not equalities or not len(movable):
        return None
    return Projection(equalities, space.lower, space.upper, movable)
