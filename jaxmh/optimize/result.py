"""What a search returns."""

import dataclasses

import numpy as np

from jaxmh.engine import Runs


@dataclasses.dataclass(frozen=True)
class Result:
    """The outcome of the best run, named as in SciPy, and of all runs.

    Attributes
    ----------
    x, fun, nfev
        The best point evaluated, the value that it got, and the evaluations of its run.
    success, message
        False, and why, if no run found a finite value.
    runs : Runs
        ``x``, ``fun`` and ``nfev``, with one row per run.
    history : ndarray of shape (runs, checkpoints)
        Each run's best value after each number of evaluations in `checkpoints`.
    """

    x: np.ndarray
    fun: float
    nfev: int
    success: bool
    message: str
    runs: Runs = dataclasses.field(repr=False)
    checkpoints: np.ndarray = dataclasses.field(repr=False)

    @property
    def history(self) -> np.ndarray:
        return self.runs.history


def conclude(runs: Runs, checkpoints: np.ndarray) -> Result:
    best = int(runs.fun.argmin())
    fun, nfev = float(runs.fun[best]), int(runs.nfev[best])
    if fun == np.inf:
        message = f"No finite value was found in {nfev:,} evaluations."
    elif fun == -np.inf:
        message = "The objective is unbounded: it returned an infinite value."
    elif nfev < checkpoints[-1]:
        message = f"The search ended after {nfev:,} evaluations."
    else:
        message = "The budget is spent."
    return Result(runs.x[best], fun, nfev, bool(np.isfinite(fun)), message, runs, checkpoints)
