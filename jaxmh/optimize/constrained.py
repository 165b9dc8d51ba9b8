"""An objective whose constraints can also be read one by one."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from jaxmh.optimize.constraints import violation
from jaxmh.optimize.objectives import Probe, PythonObjective


class ConstrainedObjective(PythonObjective):
    def measure(self, points: np.ndarray) -> Iterator[tuple[float | None, np.ndarray]]:
        """Yield each point's value and margins."""
        outcomes = self.map_points(functools.partial(_measure, self.probe), points)
        if self.batch is not None:
            outcomes = self._with_batch_values(points, list(outcomes))
        return ((value, np.ravel(margins)) for value, margins in outcomes)

    def rank(self, x: np.ndarray, value: float | None, margins: np.ndarray) -> float:
        """Return the fitness of a point, and remember the least violating one."""
        return self._rank(x, value, violation(margins))


class _Measured(NamedTuple):
    """Stands in for a constraint that has been called already."""

    protects: bool
    margins: np.ndarray

    def violation(self, x: np.ndarray) -> float:
        return violation(self.margins)


def _measure(probe: Probe, x: np.ndarray) -> tuple[float | None, np.ndarray]:
    parts: list[Any] = [_Measured(c.protects, c.margins(x)) for c in probe.constraints]
    value, _ = probe._replace(constraints=parts)(x)
    return value, np.concatenate([part.margins for part in parts])
