"""One descent with SciPy's SLSQP, on differences that are evaluated as batches."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from jaxmh.engine import Space
from jaxmh.optimize.variables import continuous, integers

REPAIRS = 4  # evaluations kept for stepping back inside
_INSIDE = 1e-9  # how far inside each edge to aim, as a share of the ranges
_RELAXED_TOLERANCE = 1e-4
_REACH, _MOST_NODES = 0.1, 1000  # in rounding: how far to trust the slopes, and how long to try
_FAILED = 1e9

# For each point, its value followed by its margins.
Measure = Callable[[np.ndarray], list[np.ndarray]]


class _NoEvaluationsLeft(Exception):
    """Not enough for another iteration, that is."""


class Descent:
    """It works in the unit box, with every function scaled to a slope of 1 at the start.

    If `relaxed`, the integer variables move too. The functions still get whole numbers, and
    their slopes stand in for the rest of the way.
    """

    def __init__(
        self, measure: Measure, start: np.ndarray, space: Space, spacing: float, *, relaxed: bool
    ) -> None:
        margin = 0.5 * integers(space)
        lower, upper = space.lower + margin, space.upper - margin
        self._moves = lower < upper if relaxed else continuous(space)
        self._lower, self._upper = lower[self._moves], upper[self._moves]
        self._span, self._whole = self._upper - self._lower, integers(space)[self._moves]
        self._steps = np.where(self._whole, 1 / self._span, spacing)
        self._measure, self._start, self._spent = measure, start, 1
        # The latest point that was evaluated, and the latest whose slopes were.
        self._z, (self._outputs,) = self._unit(start[self._moves]), measure(start[None])
        self._sloped, self._slopes = np.empty(0), np.empty(0)

    def run(self, evaluations: int) -> np.ndarray:
        """Return the point at which it ends."""
        if not np.isfinite(self._outputs).all():
            return self._start
        lengths = np.linalg.norm(self._slopes_at(self._z), axis=1)
        scale = 1 / np.where(lengths > 0, lengths, 1)

        def values(z: np.ndarray) -> np.ndarray:
            outputs = scale * (self._outputs_at(z) + self._slopes @ (z - self._z))
            failed = np.append(_FAILED, -np.ones(len(scale) - 1))
            return outputs if np.isfinite(outputs).all() else failed

        def slopes(z: np.ndarray) -> np.ndarray:
            is_new = not np.array_equal(self._snapped(z), self._sloped)
            if is_new and self._spent + len(z) + 1 + REPAIRS > evaluations:
                raise _NoEvaluationsLeft
            return scale[:, None] * self._slopes_at(z)

        relaxed = self._whole.any()
        with contextlib.suppress(_NoEvaluationsLeft):
            _slsqp(
                values, slopes, self._z, _INSIDE, _RELAXED_TOLERANCE if relaxed else _INSIDE / 10
            )
        if relaxed:
            return self._rounded(values(self._z), scale[:, None] * self._slopes)
        for _ in range(REPAIRS):
            self._step_inside(values(self._z), scale[:, None] * self._slopes)
        return self._points(self._z[None])[0]

    def _rounded(self, values: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """The nearest whole numbers often break a constraint. Ask the linear model for others."""
        from scipy.optimize import milp

        unit = np.where(self._whole, 1 / self._span, _REACH)
        room = np.clip(np.array([-self._z, 1 - self._z]) / unit, -1, 1).round(9)
        steps = milp(
            slopes[0] * unit,
            integrality=self._whole,
            bounds=tuple(room),
            constraints=(slopes[1:] * unit, -values[1:], np.inf),
            options={"node_limit": _MOST_NODES},
        ).x
        return self._points(self._z[None] + (0 if steps is None else steps * unit))[0]

    def _step_inside(self, values: np.ndarray, slopes: np.ndarray) -> None:
        """SLSQP nears an edge from outside. Take the shortest step that should cross it."""
        here, miss = self._z, -values[1:].min(initial=0)

        def model(z: np.ndarray) -> np.ndarray:
            return np.append((z - here) @ (z - here) / 2, values[1:] + slopes[1:] @ (z - here))

        def model_slopes(z: np.ndarray) -> np.ndarray:
            return np.vstack([z - here, slopes[1:]])

        if miss > 0:
            self._outputs_at(_slsqp(model, model_slopes, here, miss / 2, miss**2 / 100))

    def _outputs_at(self, z: np.ndarray) -> np.ndarray:
        if not np.array_equal(z := self._snapped(z), self._z):
            self._z, (self._outputs,) = z, self._rows(z[None])
        return self._outputs

    def _slopes_at(self, z: np.ndarray) -> np.ndarray:
        outputs = self._outputs_at(z)
        if not np.array_equal(self._z, self._sloped):
            steps = np.where(self._z + self._steps <= 1, self._steps, -self._steps)
            with np.errstate(invalid="ignore", over="ignore"):
                slopes = (np.array(self._rows(self._z + np.diag(steps))) - outputs).T / steps
            self._sloped, self._slopes = self._z, np.where(np.isfinite(slopes), slopes, 0)
        return self._slopes

    def _rows(self, z: np.ndarray) -> list[np.ndarray]:
        self._spent += len(z)
        failed = np.full_like(self._outputs, np.nan)  # a failure may give one NaN for all margins
        return [
            row if len(row) == len(failed) else failed for row in self._measure(self._points(z))
        ]

    def _points(self, z: np.ndarray) -> np.ndarray:
        moved = (self._lower + np.nan_to_num(z) * self._span).clip(self._lower, self._upper)
        x = np.tile(self._start, (len(z), 1))
        x[:, self._moves] = np.where(self._whole, moved.round() + 0.0, moved)  # never -0
        return x

    def _unit(self, moved: np.ndarray) -> np.ndarray:
        return (moved - self._lower) / self._span

    def _snapped(self, z: np.ndarray) -> np.ndarray:
        whole = self._unit(self._points(z[None])[0, self._moves])
        return np.where(self._whole, whole, np.nan_to_num(z).clip(0, 1))


def _slsqp(
    values: Any, slopes: Any, start: np.ndarray, inside: float, tolerance: float
) -> np.ndarray:
    """Minimise the first of `values` in the unit box, keeping the others at least `inside`."""
    from scipy.optimize import minimize  # slow to import, and only constraints need it

    edges = {
        "type": "ineq",
        "fun": lambda z: values(z)[1:] - inside,
        "jac": lambda z: slopes(z)[1:],
    }
    return minimize(
        lambda z: values(z)[0],
        start,
        method="SLSQP",
        jac=lambda z: slopes(z)[0].copy(),
        bounds=[(0, 1)] * len(start),
        constraints=edges,
        options={"ftol": tolerance},
    ).x
