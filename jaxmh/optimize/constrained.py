"""An objective whose constraints can also be read one by one."""

import functools
from collections.abc import Iterator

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


def _measure(probe: Probe, x: np.ndarray) -> tuple[float | None, np.ndarray]:
    parts = [(constraint, constraint.margins(x)) for constraint in probe.constraints]
    barred = any(constraint.protects and violation(part) > 0 for constraint, part in parts)
    value = None if barred else probe._replace(constraints=[])(x)[0]
    return value, np.concatenate([part for _, part in parts])
