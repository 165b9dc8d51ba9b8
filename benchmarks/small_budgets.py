"""`auto` against SciPy and `cma` on CEC2017, at 100 and 1,000 evaluations per variable."""

import argparse
import contextlib
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import optimize

import jaxmh
from benchmarks.scores import wins_ties_losses
from benchmarks.suites import suite

PER_VARIABLE = (100, 1000)
RIVALS = ("differential_evolution", "dual_annealing", "cma")


class _Spent(Exception):
    """Ends a rival's run at exactly the budget."""


def _search(rival: str, fun: Callable[[Any], float], dim: int, rng: np.random.Generator) -> None:
    if rival != "cma":
        getattr(optimize, rival)(fun, [(-100, 100)] * dim, rng=rng)
        return
    import cma

    options = {"bounds": [-100, 100], "verbose": -9, "seed": int(rng.integers(1, 2**31))}
    cma.fmin2(fun, lambda: rng.uniform(-100, 100, dim), 60, options, restarts=9)


def _function(number: int, dim: int) -> Callable[[Any], Any]:
    """minionpy's is quicker for one point at a time, but it lacks some functions at D = 2."""
    import minionpy

    return jaxmh.cec2017(number, dim) if dim == 2 else minionpy.CEC2017Functions(number, dim)


def rival_errors(rival: str, number: int, dim: int, seed: int) -> list[float]:
    """Return one run's error at each budget. No rival paces itself, so one run serves both.

    A rival has its default settings, and starts again if it stops early.
    """
    function, rng = _function(number, dim), np.random.default_rng([seed, number])
    values: list[float] = []

    def fun(x: np.ndarray) -> float:
        if len(values) == PER_VARIABLE[-1] * dim:
            raise _Spent
        values.append(function([x.tolist()])[0])
        return values[-1]

    with contextlib.suppress(_Spent), warnings.catch_warnings(action="ignore"):
        while True:
            _search(rival, fun, dim, rng)
    return [min(values[: share * dim]) - 100 * number for share in PER_VARIABLE]


def median_errors(dim: int, runs: int, rival_runs: int, seed: int, errors: Any) -> pd.DataFrame:
    rows = []
    for number, problem in suite("cec2017", dim).items():
        theirs = {
            rival: np.median([errors(rival, number, dim, run) for run in range(rival_runs)], axis=0)
            for rival in RIVALS
        }
        for k, share in enumerate(PER_VARIABLE):
            result = jaxmh.minimize(problem, budget=share * dim, runs=runs, seed=seed)
            own = np.median(result.runs.fun) - 100 * number
            rows.append((dim, share, number, own, *(theirs[rival][k] for rival in RIVALS)))
    index = ["dim", "per variable", "function"]
    return pd.DataFrame(rows, columns=[*index, "auto", *RIVALS]).set_index(index)


def tally(errors: pd.DataFrame) -> pd.Series:
    return wins_ties_losses(errors["auto"], errors[list(RIVALS)])


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.small_budgets", description=__doc__)
    parser.add_argument("--dims", type=int, nargs="+", default=[2, 10, 30])
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--rival-runs", type=int, default=3, help="they are far slower")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="results/small-budgets", help="keeps the rivals' runs")
    given = parser.parse_args(argv)
    errors = joblib.Memory(given.out, verbose=0).cache(rival_errors)
    tables = [
        median_errors(d, given.runs, given.rival_runs, given.seed, errors) for d in given.dims
    ]
    both = pd.concat(tables)
    print("auto's wins / ties / losses, by median error")
    print(both.groupby(["dim", "per variable"]).apply(tally), tally(both), sep="\n")


if __name__ == "__main__":
    main()
