"""Every feature on small and large inputs, cold and warm, beside a peer where there is one.

Each case gets a new process on one core, and a cache of compiled programs that starts empty.
"""

import argparse
import functools
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

import jaxmh
from benchmarks import peers
from benchmarks.overhead import rastrigin, scipy_job
from benchmarks.speed import cores, installed, microseconds, show
from jaxmh.selection import SelectionWarning

TABLES = {"usual": (1000, 40), "tall": (10_000, 40), "wide": (1000, 400)}
WORK = 20_000_000  # coordinates in a timed search

Case = tuple[peers.Job, peers.Job | None]


def on_device(algorithm: str, dim: int, size: int, runs: int) -> Case:
    """Rastrigin's function, which pygmo has in C++ for any dimension."""
    problem = jaxmh.classical("rastrigin", dim=dim, shifted=True)
    method: Any = type(jaxmh.algorithms.resolve(algorithm))
    chosen, budget = method(population_size=size), max(WORK // (max(dim, 10) * runs), 5 * size)

    def ours() -> int:
        return jaxmh.minimize(problem, algorithm=chosen, budget=budget, runs=runs).runs.nfev.sum()

    if not installed("pygmo"):
        return ours, None
    import pygmo

    return ours, peers.pygmo(
        algorithm, max(WORK // 20 // dim, 5 * size), pygmo.rastrigin(dim), size
    )


def on_host(algorithm: str, dim: int, budget: int) -> Case:
    """A NumPy function, beside SciPy's DE or `cma`. Its own time is included."""
    bounds = [(-4, 6)] * dim

    def ours() -> int:
        return jaxmh.minimize(rastrigin, bounds, algorithm=algorithm, budget=budget).nfev

    if algorithm != "cma-es":
        return ours, functools.partial(scipy_job, bounds, budget)
    return ours, peers.cma(rastrigin, bounds, budget) if installed("cma") else None


def _table(shape: str) -> tuple[np.ndarray, np.ndarray]:
    return make_classification(*TABLES[shape], n_informative=8, random_state=1)


def scoring(shape: str) -> Case:
    """5-NN with five folds, beside scikit-learn."""
    X, y = _table(shape)
    masks = np.random.default_rng(1).random((60, X.shape[1])) < 0.5
    ours, theirs = (jaxmh.SubsetScorer(X, y, cache=False, kernels=own) for own in (True, False))
    return lambda: len(ours(masks)), lambda: len(theirs(masks[:3]))


def selector(shape: str) -> Case:
    X, y = _table(shape)
    warnings.simplefilter("ignore", SelectionWarning)  # that it samples a tall table's rows
    return lambda: jaxmh.FeatureSelector(random_state=0).fit(X, y).n_evaluations_, None


def api_cases() -> Iterator[tuple[Any, ...]]:
    for dim, size, runs in [
        *[(2, 10, 1), (2, 10, 1000), (2, 1000, 30), (100, 10, 30)],
        *[(100, 1000, 1), (100, 10, 1000), (1000, 10, 1), (1000, 1000, 30)],
    ]:
        yield from ((on_device, algorithm, dim, size, runs) for algorithm in ("de", "pso"))
    for dim, budget in (2, 20_000), (100, 20_000), (1000, 30_000):
        yield from ((on_host, algorithm, dim, budget) for algorithm in ("de", "auto"))
        yield on_host, "cma-es", dim, budget // 10
    yield from ((case, shape) for case in (scoring, selector) for shape in TABLES)


def time_case(make: Callable[..., Case], *settings: Any) -> dict[str, float]:
    ours, theirs = make(*settings)
    began = time.perf_counter()
    ours()
    cold, own = time.perf_counter() - began, microseconds(ours, 1)
    peer = microseconds(theirs) if theirs else np.nan
    return {"cold s": cold, "warm µs": own, "peer µs": peer, "speed-up": peer / own}


def api_table() -> pd.DataFrame:
    rows = {}
    for make, *settings in api_cases():
        with cores(1), multiprocessing.get_context("spawn").Pool(1) as process:
            name = " ".join(map(str, [make.__name__, *settings]))
            rows[name] = process.apply(time_case, (make, *settings))
    return pd.DataFrame(rows).T


def commands(folder: Path) -> Iterator[str]:
    for shape in TABLES:
        X, y = _table(shape)
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(folder / f"{shape}.csv", index=False)
        yield f"select {shape}.csv"
    for dim, runs in (2, 1000), (100, 30), (1000, 1):
        yield f"compare -a de,pso -p shifted:rastrigin --dim {dim} --runs {runs} --budget 20000"


def command_table() -> pd.DataFrame:
    """Seconds on all cores, start-up included. Only compiled programs are kept between the two."""

    def seconds(command: str, folder: Path, attempt: str) -> float:
        cache = {"JAX_COMPILATION_CACHE_DIR": str(folder / command.replace(" ", ""))}
        words = [*command.split(), *["--out", attempt + str(time.time())] * ("compare" in command)]
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "jaxmh", *words],
            cwd=folder,
            env=os.environ | cache,
            check=True,
            capture_output=True,
        )
        return time.perf_counter() - began

    with tempfile.TemporaryDirectory() as name:
        rows = {
            command: {
                attempt: seconds(command, Path(name), attempt) for attempt in ("cold", "warm")
            }
            for command in commands(Path(name))
        }
    return pd.DataFrame(rows).T


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.sweep", description=__doc__)
    parser.add_argument("--only", choices=("api", "commands"))
    only = parser.parse_args(argv).only
    os.environ.pop("JAX_COMPILATION_CACHE_DIR", None)
    if only != "commands":
        show("The API, per evaluation", api_table())
    if only != "api":
        show("The commands, in seconds", command_table())


if __name__ == "__main__":
    main()
