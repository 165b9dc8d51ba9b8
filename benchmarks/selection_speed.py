"""A whole PSO selection, compilation included, beside MAFESE.

Both search with 30 particles and judge a subset by 5-NN on a scaled 80:20 split.
Install the peer with ``pip install mafese "plotly<6" kaleido==0.2.1``.
"""

import argparse
import time

import numpy as np
from scipy.stats import gmean
from sklearn.model_selection import ShuffleSplit
from sklearn.preprocessing import minmax_scale

import jaxmh

DATASETS = ("CM1", "PC4", "JM1", "WDBC", "Sonar", "Leukemia1")
RUNS, BUDGET, POPULATION = 10, 6_000, 30


def time_jaxmh(X: np.ndarray, y: np.ndarray) -> float:
    start = time.perf_counter()
    split = ShuffleSplit(1, test_size=0.2, random_state=0)
    problem = jaxmh.SelectionProblem(X, y, cv=split, scoring="accuracy", held_out=None)
    algorithm = jaxmh.algorithms.PSO(population_size=POPULATION)
    jaxmh.minimize(problem, algorithm=algorithm, budget=BUDGET, runs=RUNS)
    return time.perf_counter() - start


def time_mafese(X: np.ndarray, y: np.ndarray, budget: int) -> float:
    """Time one run of `budget` evaluations, and scale it up."""
    from mafese import MhaSelector

    settings = {"epoch": budget // POPULATION - 1, "pop_size": POPULATION}
    selector = MhaSelector(optimizer="OriginalPSO", optimizer_paras=settings, seed=0, verbose=False)
    start = time.perf_counter()
    selector.fit(minmax_scale(X), y)
    return (time.perf_counter() - start) * RUNS * BUDGET / selector.optimizer.nfe_counter


def run(arguments: argparse.Namespace) -> None:
    print(f"{'':12}{'MAFESE s':>12}{'jaxmh s':>12}{'speed-up':>12}")
    ratios = []
    for name in arguments.datasets:
        table, labels = jaxmh.load_dataset(name)
        X, y = table.to_numpy(float), np.unique(labels, return_inverse=True)[1]
        ours, peer = time_jaxmh(X, y), time_mafese(X, y, arguments.peer_budget)
        ratios.append(peer / ours)
        print(f"{name:12}{peer:12.0f}{ours:12.1f}{ratios[-1]:12.1f}", flush=True)
    print(f"geometric mean {gmean(ratios):.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", nargs="+", default=DATASETS, metavar="NAME")
    parser.add_argument("--peer-budget", type=int, default=BUDGET, help="of MAFESE's one run")
    run(parser.parse_args())
