"""What a search returns."""

import dataclasses
import math

import numpy as np

from jaxmh.engine import Runs
from jaxmh.optimize.constraints import INFEASIBLE
from jaxmh.optimize.objectives import PythonObjective


@dataclasses.dataclass(frozen=True)
class Result:
    """The outcome of the best run, named as in SciPy, and of all runs.

    Attributes
    ----------
    x, fun, nfev
        The best point evaluated, the value that it got, and the evaluations of its run.
    success, message
        Whether the search ended normally with a finite value at a feasible point, and why.
    violation : float
        By how much `x` misses the constraints, in total. It is 0 unless no point met them.
    runs : Runs
        ``x``, ``fun`` and ``nfev``, with one row per run. A run without a finite value at a
        feasible point has the worst value, infinity.
    history : ndarray of shape (runs, checkpoints)
        Each run's best value after each number of evaluations in `checkpoints`.
    """

    x: np.ndarray
    fun: float
    nfev: int
    success: bool
    message: str
    violation: float
    runs: Runs = dataclasses.field(repr=False)
    checkpoints: np.ndarray = dataclasses.field(repr=False)

    @property
    def history(self) -> np.ndarray:
        return self.runs.history


@dataclasses.dataclass(frozen=True)
class Goal:
    """What is needed to turn the engine's runs, which always minimise, into a `Result`."""

    checkpoints: np.ndarray
    sign: int = 1
    target: float | None = None  # of the signed value
    objective: object = None

    def conclude(self, runs: Runs, unfinished: str | None = None) -> Result:
        plain = self.objective if isinstance(self.objective, PythonObjective) else None
        if plain:
            runs = runs._replace(x=np.array([*map(plain.as_evaluated, runs.x)]))
        best = int(runs.fun.argmin())
        x, fun, nfev, violation = runs.x[best], float(runs.fun[best]), int(runs.nfev[best]), 0.0
        closest = plain.closest if plain else None
        if closest is not None:
            fitness, history = (
                np.where(v < INFEASIBLE, v, np.inf) for v in (runs.fun, runs.history)
            )
            runs = runs._replace(fun=fitness, history=history)

        success = False
        if closest is not None and fun >= INFEASIBLE:
            x, fun, violation = closest.x, self.sign * closest.value, closest.violation
            message = f"No feasible point was found. The closest is off by {violation:.3g}."
        elif fun == math.inf:
            message = f"No finite value was found in {nfev:,} evaluations."
        elif fun == -math.inf:
            message = "The objective is unbounded: it returned an infinite value."
        elif self.target is not None and fun <= self.target:
            success, message = True, "The target was reached."
        else:
            success = unfinished is None
            missed = "" if self.target is None else ", short of the target"
            message = unfinished or f"The search ended after {nfev:,} evaluations{missed}."
        runs = runs._replace(fun=self.sign * runs.fun, history=self.sign * runs.history)
        return Result(x, self.sign * fun, nfev, success, message, violation, runs, self.checkpoints)
