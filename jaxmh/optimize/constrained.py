"""An objective whose constraints can also be read one by one."""

import functools
from collections.abc import Iterator

import numpy as np

from jaxmh.optimize.constraints import violation
from jaxmh.optimize.objectives import Probe, PythonObjective


class ConstrainedObjective(PythonObjective):
    def measure(self, points: np.ndarray) -> Iterator[tuple[float | None, np.ndarray]]:
        """Yield each point's value and margins, without moving it onto the equalities."""
        outcomes = self.map_points(functools.partial(_measure, self.probe), points)
        if self.batch is not None:
            outcomes = self._with_batch_values(points, list(outcomes))
        return ((value, np.ravel(margins)) for value, margins in outcomes)

    def stop_projecting(self, solutions: np.ndarray) -> list[np.ndarray]:
        """Return the points that the objective got for `solutions`, and move no later ones."""
        evaluated, self.projection = [*map(self.as_evaluated, solutions)], None
        return evaluated

    def rank(self, x: np.ndarray, value: float | None, margins: np.ndarray) -> float:
        """Return the fitness of a point that was evaluated as it stands."""
        return self._rank(x, value, violation(margins))


def _measure(probe: Probe, x: np.ndarray) -> tuple[float | None, np.ndarray]:
    parts = [(constraint, constraint.margins(x)) for constraint in probe.constraints]
    barred = any(constraint.protects and violation(part) > 0 for constraint, part in parts)
    value = None if barred else probe._replace(constraints=[])(x)[0]
    return value, np.concatenate([part for _, part in parts])
