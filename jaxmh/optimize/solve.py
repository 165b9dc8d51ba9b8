"""`minimize`."""

from jaxmh import algorithms
from jaxmh.engine import Algorithm, Problem, checkpoints, run_all
from jaxmh.optimize.result import Result, conclude


def minimize(
    fun: Problem,
    *,
    algorithm: str | Algorithm = "de",
    budget: int | None = None,
    runs: int = 1,
    seed: int = 0,
) -> Result:
    """Minimise a problem."""
    budget = 10_000 * fun.dim if budget is None else budget
    found = run_all(algorithms.resolve(algorithm), fun, budget=budget, seed=seed, runs=runs)
    return conclude(found, checkpoints(int(budget), fun.dim))
