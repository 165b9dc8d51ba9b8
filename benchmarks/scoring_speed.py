"""Time per subset of `SubsetScorer`, beside scikit-learn's fit and score on the same cores."""

import argparse
import sys
import time
from typing import Any

import joblib
import numpy as np
from scipy.stats import gmean
from sklearn import clone
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from jaxmh.datasets import dataset_names, load_dataset
from jaxmh.selection.scoring import SubsetScorer
from jaxmh.selection.scoring.encoding import encode_table
from jaxmh.selection.scoring.splits import preprocess

NASA = "CM1,JM1,KC1,KC3,MC1,MC2,MW1,PC1,PC2,PC3,PC4,PC5"
ESTIMATORS = {
    "knn": KNeighborsClassifier(5),
    "nb": GaussianNB(),
    "qda": QuadraticDiscriminantAnalysis(reg_param=0.1),
}
BATCH = 300
PEER_SUBSETS = 20


def time_scorer(scorer: SubsetScorer, masks: np.ndarray) -> float:
    """Median seconds per batch, over a fifth of a second of batches."""
    seconds: list[float] = []
    while sum(seconds) < 0.2:
        start = time.perf_counter()
        scorer(masks)
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds))


def time_peer(estimator: Any, X: np.ndarray, y: np.ndarray, split: Any, masks: np.ndarray) -> float:
    """Median seconds per subset, with the rows already split and scaled."""
    train, test = split
    known, asked = preprocess(X[train], X[test], impute=True, scale=True)
    seconds = []
    for mask in masks:
        model = clone(estimator)
        start = time.perf_counter()
        model.fit(known[:, mask], y[train]).score(asked[:, mask], y[test])
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds))


def compare(estimator: Any, dataset: str) -> float | None:
    """Print one row, and return the speed-up unless the estimator fits no subset."""
    table, labels = load_dataset(dataset)
    X, y = encode_table(table).values, np.unique(labels, return_inverse=True)[1]
    split = train_test_split(np.arange(len(X)), test_size=0.2, random_state=0)
    masks = np.random.default_rng(0).random((BATCH, X.shape[1])) < 0.5

    start = time.perf_counter()
    scorer = SubsetScorer(X, y, estimator, [split], cache=False)
    fitted = masks[np.isfinite(scorer(masks))]
    first = time.perf_counter() - start
    if not len(fitted):
        print(f"{dataset:<22} no subset can be fitted")
        return None
    batch = time_scorer(scorer, masks)
    ours, peer = batch / BATCH, time_peer(estimator, X, y, split, fitted[:PEER_SUBSETS])
    cells = (1e6 * peer, 1e6 * ours, peer / ours, max(first - batch, 0))
    print(f"{dataset:<22}" + "".join(f"{cell:>16.1f}" for cell in cells), flush=True)
    return peer / ours


def run(arguments: argparse.Namespace) -> int:
    datasets = dataset_names() if arguments.datasets == "all" else arguments.datasets.split(",")
    titles = ("scikit-learn µs", "jaxmh µs", "speed-up", "compile s")
    for name in arguments.estimators:
        print(f"\n{ESTIMATORS[name]}, cores: {joblib.cpu_count()}")
        print(" " * 22 + "".join(f"{title:>16}" for title in titles))
        ratios = [ratio for each in datasets if (ratio := compare(ESTIMATORS[name], each))]
        if ratios:
            print(f"geometric mean {gmean(ratios):.1f}x, worst {min(ratios):.1f}x")
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", default=NASA, help="names with commas between, or 'all'")
    parser.add_argument("--estimators", nargs="+", choices=ESTIMATORS, default=list(ESTIMATORS))
    try:  # not through `launch`, whose cache on disk would hide the time to compile
        sys.exit(run(parser.parse_args()))
    except (ValueError, OSError) as error:
        parser.error(str(error))
