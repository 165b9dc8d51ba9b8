"""How the default ends a constrained search: SciPy's SLSQP, which follows the constraints' edges.

A ranking knows only which side of an edge a point is on, and needs thousands of evaluations there.
"""

import contextlib
import itertools
from collections.abc import Callable, Iterator

import numpy as np

from jaxmh.engine import Runs, Space
from jaxmh.optimize.constrained import ConstrainedObjective
from jaxmh.optimize.slsqp import REPAIRS, Descent
from jaxmh.optimize.variables import continuous, integers

_MOST_VARIABLES, _MOST_SHARE, _GRADIENTS = 300, 0.6, 40
_GRADIENTS_PER_TRY = 6
_SPACINGS = 1e-7, 2e-3  # of the differences, by range; the second bears rounded or noisy outputs
_LEAST_GAIN = 1e-7  # relative
_LEAP = 0.2  # to a new start


def sqp_allowance(budget: int, space: Space) -> int:
    """Return how much of the budget is kept for it."""
    free = continuous(space).sum()
    allowance = min(int(_MOST_SHARE * budget), _GRADIENTS * (space.dim + 1))
    return allowance if 0 < free <= _MOST_VARIABLES and allowance > 3 * free + 2 * REPAIRS else 0


class _Over(Exception):
    """The evaluations at hand are spent."""


class Sqp:
    """Improves one run in place, so that an interruption loses nothing.

    `goes_on` is told how many evaluations each batch took, and may end the search.
    """

    def __init__(
        self,
        objective: ConstrainedObjective,
        space: Space,
        runs: Runs,
        run: int,
        goes_on: Callable[[int], bool],
    ) -> None:
        self._objective, self._space, self._runs, self._run = objective, space, runs, run
        self._goes_on, self._free = goes_on, continuous(space)
        self._left, self._latest = 0, np.nan  # evaluations, and the fitness of the last

    def spend(self, allowance: int, random: np.random.Generator) -> None:
        self._left = allowance
        with contextlib.suppress(_Over):
            fine, coarse = _SPACINGS
            spacing = coarse if self._is_noisy() else fine
            if not self._gains(self._best, spacing, relax=True) and self._gains(self._best, coarse):
                spacing = coarse
            while self._gains(self._best, spacing, relax=True) or any(
                self._gains(start, spacing) for start in self._neighbours()
            ):
                pass
            lower, upper = self._space.lower, self._space.upper
            while True:
                leap = _LEAP * (upper - lower) * random.normal(size=len(lower)) * self._free
                self._gains((self._best + leap).clip(lower, upper), spacing, relax=True)

    @property
    def _best(self) -> np.ndarray:
        return self._runs.x[self._run].copy()

    def _neighbours(self) -> Iterator[np.ndarray]:
        """The best point, with one integer variable changed by one."""
        for index, step in itertools.product(np.flatnonzero(integers(self._space)), (-1, 1)):
            x = self._best
            x[index] += step
            if self._space.lower[index] < x[index] < self._space.upper[index]:
                yield x

    def _is_noisy(self) -> bool:
        before = self._runs.fun[self._run]
        self._measure(self._best[None])
        return bool(self._latest != before)

    def _gains(self, start: np.ndarray, spacing: float, *, relax: bool = False) -> bool:
        """Descend from `start`, and say whether that found a clearly better point."""
        before, most = self._runs.fun[self._run], self._left
        if integers(self._space).any():
            most = _GRADIENTS_PER_TRY * (self._space.dim + 1)  # these whole numbers may be hopeless
            if relax:
                relaxed = Descent(self._measure, start, self._space, spacing, relaxed=True)
                start = relaxed.run(min(2 * self._left // 3, 2 * most))
        Descent(self._measure, start, self._space, spacing, relaxed=False).run(
            min(most, self._left)
        )
        return bool(self._runs.fun[self._run] < before * (1 - np.sign(before) * _LEAST_GAIN))

    def _measure(self, points: np.ndarray) -> list[np.ndarray]:
        """Return, for each point, its value followed by its margins."""
        runs, run, objective, rows = self._runs, self._run, self._objective, []
        if not self._left or runs.fun[run] <= objective.target:
            raise _Over
        batch = points[: self._left]
        for x, (value, margins) in zip(batch, objective.measure(batch), strict=True):
            self._left, runs.nfev[run] = self._left - 1, runs.nfev[run] + 1
            self._latest = rank = objective.rank(x, value, margins)
            if rank < runs.fun[run]:
                runs.x[run], runs.fun[run], runs.history[run, -1] = x, rank, rank
            rows.append(np.append(np.nan if value is None else objective.sign * value, margins))
        if not self._goes_on(len(batch)) or len(batch) < len(points):
            raise _Over
        return rows
