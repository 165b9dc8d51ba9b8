"""Held-out balanced accuracy of the default selector, against the usual alternatives.

Every method sees only the training part of five stratified folds, and scikit-learn's 5-NN judges
its subset on the rest. Each fold's result is appended to a file, so a stopped run resumes.
"""

import argparse
import itertools
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import SequentialFeatureSelector, f_classif
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import jaxmh
from jaxmh.cli.main import launch
from jaxmh.datasets import load_dataset
from jaxmh.selection import SelectionWarning

# By number of features, without the near-copies of other sets. Alternate sets form the halves.
DATASETS = """cmc glass Tic-tac-toe Exactly Exactly2 M-of-n heart Australian HouseVotes84 Zoo
Lymphography Vehicle hepatitis KC1 JM1 Parkinsons SpectEW WDBC WPBC Ionosphere Dermatology
KrvskpEW PC2 CM1 MW1 PC1 PC3 PC4 MC1 PC5 KC3 MC2 WaveformEW SPECTF Sonar Clean1 Semeion Arrhythmia
Colon Ovarian Leukemia1 CNS Leukemia""".split()  # noqa: SIM905
HALVES = {"development": DATASETS[1::2], "confirmation": DATASETS[::2]}

SEQUENTIAL_SECONDS = 10  # of processor time for one fold
COLUMNS = ["dataset", "method", "seed", "fold", "score", "selected", "features", "seconds"]


def balanced_accuracy(model: KNeighborsClassifier, X: np.ndarray, y: np.ndarray) -> float:
    """As scikit-learn's score, which takes longer to check its input than 5-NN takes to fit."""
    hit = model.predict(X) == y
    return float(np.mean([hit[y == label].mean() for label in np.unique(y)]))


def test_score(X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> float:
    return balanced_accuracy(KNeighborsClassifier(5).fit(X[train], y[train]), X[test], y[test])


def folds(y: np.ndarray, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    return list(StratifiedKFold(5, shuffle=True, random_state=seed).split(y, y))


def best_prefix(X: np.ndarray, y: np.ndarray, merit: np.ndarray, seed: int) -> np.ndarray:
    ranking, splits = np.argsort(-np.nan_to_num(merit), kind="stable"), folds(y, seed)
    lengths = [1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 25, 32, 50, 64, 100, 200, 500]
    prefixes = [ranking[:length] for length in np.unique(np.minimum(lengths, len(ranking)))]
    return max(prefixes, key=lambda kept: sum(test_score(X[:, kept], y, *s) for s in splits))


def all_features(X: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    return np.arange(X.shape[1])


def f_test(X: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    return best_prefix(X, y, f_classif(X, y)[0], seed)


def extra_trees(X: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    forest = ExtraTreesClassifier(200, random_state=seed).fit(X, y)
    return best_prefix(X, y, forest.feature_importances_, seed)


def sequential(X: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    """Forward selection until nothing is gained. Raises _OutOfTime if it takes too long."""
    deadline = time.process_time() + SEQUENTIAL_SECONDS

    def score(model: KNeighborsClassifier, X: np.ndarray, y: np.ndarray) -> float:
        if time.process_time() > deadline:
            raise _OutOfTime
        return balanced_accuracy(model, X, y)

    search = SequentialFeatureSelector(
        KNeighborsClassifier(5), tol=1e-9, scoring=score, cv=folds(y, seed)
    )
    return search.fit(X, y).get_support(indices=True)


class _OutOfTime(BaseException):
    """Not an Exception, which scikit-learn would turn into a missing score."""


def default_selector(X: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    return jaxmh.FeatureSelector(random_state=seed).fit(X, y).get_support(indices=True)


METHODS: dict[str, Callable[[np.ndarray, np.ndarray, int], np.ndarray]] = {
    "all": all_features,
    "f-test": f_test,
    "extra-trees": extra_trees,
    "sequential": sequential,
    "jaxmh": default_selector,
}


def trials(dataset: str, method: str, seed: int, done: int) -> Iterator[list[object]]:
    """Yield a row of results for each fold after the first `done`."""
    frame, labels = load_dataset(dataset)
    X = pd.get_dummies(frame, drop_first=True).to_numpy(float)
    y = pd.factorize(labels, sort=True)[0]
    for fold, (train, test) in list(enumerate(folds(y, seed)))[done:]:
        prepare = make_pipeline(SimpleImputer(keep_empty_features=True), MinMaxScaler())
        scaled = prepare.fit(X[train]).transform(X)
        start = time.process_time()
        try:
            kept = np.sort(METHODS[method](scaled[train], y[train], seed))
        except _OutOfTime:
            yield [dataset, method, seed, fold, np.nan, np.nan, X.shape[1], SEQUENTIAL_SECONDS]
            return
        seconds = round(time.process_time() - start, 2)
        score = test_score(scaled[:, kept], y, train, test)
        yield [dataset, method, seed, fold, score, len(kept), X.shape[1], seconds]


def summary(results: pd.DataFrame) -> pd.DataFrame:
    """Compare each method with the default selector, on the sets where both finished."""
    results = results.assign(score=100 * results.score, share=results.selected / results.features)
    means = results.groupby(["method", "dataset"])[["score", "selected", "share"]].mean(
        skipna=False
    )
    rows = {}
    for (half, names), method in itertools.product({**HALVES, "both": DATASETS}.items(), METHODS):
        if not {method, "jaxmh"} <= set(results.method):
            continue
        theirs = means.loc[method].reindex(names).dropna()
        lead = (means.loc["jaxmh"].score - theirs.score).dropna()
        rows[half, method] = {
            "sets": len(lead),
            "score": theirs.score[lead.index].mean(),
            "jaxmh's lead": lead.mean(),
            "standard error": lead.sem(),
            "features": theirs.selected[lead.index].mean(),
            "median": theirs.selected[lead.index].median(),
            "% kept": 100 * theirs.share[lead.index].mean(),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def run(arguments: argparse.Namespace) -> int:
    warnings.filterwarnings("ignore", module="sklearn")  # tiny classes and constant columns
    warnings.filterwarnings("ignore", category=SelectionWarning)  # JM1's rows are sampled
    path, seed = arguments.out, arguments.seed
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(",".join(COLUMNS) + "\n")
    stored = pd.read_csv(path).query("seed == @seed")
    for dataset, method in itertools.product(arguments.datasets, arguments.methods):
        done = stored[(stored.dataset == dataset) & (stored.method == method)]
        if len(done) < 5 and done.score.notna().all():
            print(dataset, method, file=sys.stderr)
            for row in trials(dataset, method, seed, len(done)):
                pd.DataFrame([row]).to_csv(path, mode="a", header=False, index=False)
    print(summary(pd.read_csv(path)).to_string(float_format="{:.1f}".format))
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", nargs="+", default=DATASETS, metavar="NAME")
    parser.add_argument("--methods", nargs="+", default=list(METHODS), choices=list(METHODS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("out/selection_quality.csv"))
    sys.exit(launch(run, parser.parse_args()))
