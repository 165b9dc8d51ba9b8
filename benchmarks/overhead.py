"""What `minimize` adds to each call of a cheap NumPy function, beside SciPy's DE."""

import functools

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution

import jaxmh
from benchmarks.speed import microseconds, show


def rastrigin(x: np.ndarray) -> float:
    return (x * x - 10 * np.cos(2 * np.pi * x) + 10).sum()


def function_job(dim: int) -> int:
    return len([*map(rastrigin, np.random.default_rng(0).uniform(-4, 6, (2000, dim)))])


def scipy_job(bounds: list[tuple[int, int]], budget: int) -> int:
    steps = budget // (15 * len(bounds))
    return differential_evolution(rastrigin, bounds, maxiter=steps, polish=False, rng=0).nfev


def our_job(algorithm: str, bounds: list[tuple[int, int]], budget: int) -> int:
    return jaxmh.minimize(rastrigin, bounds, algorithm=algorithm, budget=budget).nfev


def overheads(dim: int, budget: int) -> pd.Series:
    bounds = [(-4, 6)] * dim
    jobs = {
        "function": functools.partial(function_job, dim),
        "SciPy": functools.partial(scipy_job, bounds, min(budget, 10_000)),
    }
    jobs |= {name: functools.partial(our_job, name, bounds, budget) for name in ("auto", "de")}
    # They take turns, so that a busy moment of the machine does not fall on one alone.
    rounds = [{name: microseconds(job, 1) for name, job in jobs.items()} for _ in range(6)]
    best = pd.DataFrame(rounds).min()
    return best.drop("function") - best["function"]


def main() -> None:
    sizes = [(2, 2000), (2, 20_000), (10, 2000), (10, 100_000), (30, 30_000)]
    index = pd.MultiIndex.from_tuples(sizes, names=["dim", "budget"])
    show(
        "µs per evaluation, less the function's",
        pd.DataFrame([overheads(*s) for s in sizes], index),
    )


if __name__ == "__main__":
    main()
