"""A plain Python function as a problem of a study."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxmh.engine import Problem, box
from jaxmh.optimize.objectives import Probe, PythonObjective


class PythonProblem(Problem):
    """A function that is called as Python, with NumPy points, and its bounds.

    A study calls it from one thread at a time. Where it can be written with ``jax.numpy``,
    a `Problem` is far faster.

    Parameters
    ----------
    fun : callable
        Maps one point of shape (dim,) to a number.
    bounds, name, optimum
        As in `Problem`.
    vectorized : bool
        `fun` takes an array with one point per row, and returns a value for each.

    Examples
    --------
    >>> import math
    >>> PythonProblem(lambda x: math.hypot(*x), [(-5, 5)] * 2, name="cone")([[3, 4]])
    array([5.])
    """

    def __init__(
        self,
        fun: Callable[..., Any],
        bounds: Any,
        name: str | None = None,
        optimum: float | None = None,
        *,
        vectorized: bool = False,
    ) -> None:
        if not callable(fun):
            raise ValueError(f"The objective must be a function, not {fun!r}")
        each, batch = (None, fun) if vectorized else (fun, None)
        objective = _Plain(Probe(each, (), []), batch, 1, map, None)
        self._define(objective, box(bounds), name or str(getattr(fun, "__name__", "f")), optimum)


class _Plain(PythonObjective):
    def __call__(self, solutions: np.ndarray) -> np.ndarray:
        values: list[Any] = []
        while len(values) < len(solutions):  # `collect` stops early at -inf
            self.collect(solutions[len(values) :], values)
        return np.array(values)
