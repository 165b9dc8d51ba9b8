"""Users' functions and constraints as an objective that is called as Python."""

import math
import numbers
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from jaxmh.engine import HostObjective
from jaxmh.optimize.constraints import INFEASIBLE, Constraint, fitness
from jaxmh.optimize.equalities import Projection

Map = Callable[[Any, Iterable[np.ndarray]], Iterable[Any]]  # like the built-in `map`


class Probe(NamedTuple):
    """Everything that is called for one point. Worker processes are sent this."""

    fun: Callable[..., Any] | None  # None where whole batches are evaluated elsewhere
    args: tuple
    constraints: list[Constraint]

    def __call__(self, x: np.ndarray) -> tuple[float | None, float]:
        """Return the value, or None if the objective must not be called, and the violation."""
        violation, barred = 0.0, False
        for constraint in self.constraints:
            excess = constraint.violation(x)
            violation, barred = violation + excess, barred or (constraint.protects and excess > 0)
        if barred:
            return None, violation
        return 0.0 if self.fun is None else _number(self.fun(x.copy(), *self.args)), violation


class Closest(NamedTuple):
    """The least violating point so far."""

    violation: float
    x: np.ndarray
    value: float


class PythonObjective(HostObjective):
    """Calls a function and its constraints with NumPy points, and ranks the outcomes."""

    def __init__(
        self,
        probe: Probe,
        batch: Callable[..., Any] | None,
        sign: int,
        map_points: Map,
        target: float | None,
        projection: Projection | None = None,
    ) -> None:
        self.projection = projection
        self.probe, self.batch, self.sign, self.map_points = probe, batch, sign, map_points
        self.target = -math.inf if target is None else target
        self.closest: Closest | None = None
        self._record: tuple[float, Any, Any] = math.inf, None, None  # as proposed, as evaluated

    def as_evaluated(self, x: np.ndarray) -> np.ndarray:
        """Return the point that the objective got for `x`. For the best one it calls nothing."""
        if self.projection is None:
            return x
        return self._record[2] if np.array_equal(x, self._record[1]) else self.projection(x)

    def collect(self, solutions: np.ndarray, values: list[float]) -> None:
        if self.batch is not None and not self.probe.constraints:
            values.extend((self.sign * self._batch_values(solutions)).tolist())
            return
        proposed = solutions
        if self.projection is not None:
            solutions = np.array([*self.map_points(self.projection, solutions)])
        outcomes = self.map_points(self.probe, solutions)
        if self.batch is not None:
            outcomes = self._with_batch_values(solutions, list(outcomes))
        can_stop_early = self.batch is None and self.map_points is map
        for first, x, (value, violation) in zip(proposed, solutions, outcomes, strict=True):
            values.append(self._rank(x, value, violation))
            if values[-1] < self._record[0]:
                self._record = values[-1], first, x
            if values[-1] <= self.target and can_stop_early:
                return

    def _rank(self, x: np.ndarray, value: float | None, violation: float) -> float:
        signed = math.inf if value is None else self.sign * value
        if not self.probe.constraints:
            return signed
        rank = fitness(signed, violation)
        is_closer = self.closest is None or violation < self.closest.violation
        if INFEASIBLE <= rank < math.inf and is_closer:
            self.closest = Closest(violation, x.copy(), self.sign * signed)
        return rank

    def _with_batch_values(self, solutions: np.ndarray, outcomes: list[Any]) -> list[Any]:
        allowed = np.array([value is not None for value, _ in outcomes])
        values = iter(self._batch_values(solutions[allowed]) if allowed.any() else ())
        return [(None if value is None else next(values), excess) for value, excess in outcomes]

    def _batch_values(self, solutions: np.ndarray) -> np.ndarray:
        assert self.batch is not None
        values = np.asarray(self.batch(solutions.copy(), *self.probe.args))
        if values.shape not in ((len(solutions),), (len(solutions), 1)):
            raise ValueError(
                f"A vectorized objective gets one point per row, here {solutions.shape}, and must "
                f"return the shape ({len(solutions)},), not {values.shape}"
            )
        return real_numbers(values.ravel())


class BareObjective(PythonObjective):
    """The same without constraints, workers or a target, where each microsecond shows."""

    def collect(self, solutions: np.ndarray, values: list[float]) -> None:
        fun: Any = self.probe.fun
        args, sign = self.probe.args, self.sign
        for x in solutions:
            values.append(sign * _number(fun(x.copy(), *args)))


def real_numbers(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind not in "fiub":
        raise ValueError(
            f"The objective's values must be real numbers, not {values.tolist()!r:.80}"
        )
    return values.astype(np.float64)


def _number(value: Any) -> float:
    if isinstance(value, (float, numbers.Real)):
        return float(value)
    if np.size(value) != 1:
        raise ValueError(
            f"The objective must return one number, not the shape {np.shape(value)}. "
            "If it takes many points at once, pass vectorized=True."
        )
    return real_numbers(np.asarray(value)).item()
