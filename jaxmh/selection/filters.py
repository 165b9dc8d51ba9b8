"""Rankings of columns that need no search."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from jaxmh.selection.scoring.encoding import encode_table
from jaxmh.selection.scoring.splits import preprocess
from jaxmh.selection.task import Task

_BINS = 4  # a numeric target is cut into this many classes for Fisher's score and ReliefF
_RELIEF_NEIGHBOURS = 10
_RELIEF_PROBES, _RELIEF_WORK = 500, 5e8  # rows probed, and the most cells compared over them all
_TREES = 100


class Scaled(NamedTuple):
    """A task's table as numbers in [0, 1], without missing cells."""

    values: np.ndarray  # (rows, encoded columns)
    starts: np.ndarray  # each original column's first encoded column


def scaled_table(task: Task) -> Scaled:
    values, source = encode_table(task.X)
    values, _ = preprocess(values, values[:0], impute=bool(np.isnan(values).any()), scale=True)
    return Scaled(values, np.flatnonzero(np.diff(source, prepend=-1)))


def ranking(merit: np.ndarray) -> np.ndarray:
    """Return the indices from the highest merit down."""
    return np.argsort(-merit, kind="stable").astype(np.int32)


def classic_rankings(task: Task, random: np.random.RandomState) -> np.ndarray:
    """Return the columns ranked by Fisher's score and by ReliefF."""
    table, y = scaled_table(task), task.target.values
    if task.target.classes is None:
        y = np.searchsorted(np.quantile(y, np.arange(1, _BINS) / _BINS), y)
    _, y = np.unique(y, return_inverse=True)
    probes = int(np.clip(_RELIEF_WORK / table.values.size, 10, _RELIEF_PROBES))
    merits = (
        fisher_score(table.values, y),
        relieff(table.values, y, random.permutation(len(y))[:probes]),
    )
    return np.array([ranking(np.maximum.reduceat(merit, table.starts)) for merit in merits])


def fisher_score(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The variance between classes over that within them."""
    between, within, mean = np.zeros(X.shape[1]), np.zeros(X.shape[1]), X.mean(axis=0)
    for label in range(y.max() + 1):
        rows = X[y == label]
        between += len(rows) * (rows.mean(axis=0) - mean) ** 2
        within += len(rows) * rows.var(axis=0)
    return between / (within + 1e-12)


def relieff(X: np.ndarray, y: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """How much more a column differs to near rows of other classes than to those of a row's own.

    Kononenko (1994), doi:10.1007/3-540-57868-4_57. `X` is scaled to [0, 1].
    """
    members = [np.flatnonzero(y == label) for label in range(y.max() + 1)]
    prior, merit = np.bincount(y) / len(y), np.zeros(X.shape[1])
    for probe in probes:
        distance = cdist(X[probe, None], X, "cityblock")[0]
        for label, rows in enumerate(members):
            rows = rows[rows != probe]
            count = min(_RELIEF_NEIGHBOURS, len(rows))
            if count:
                nearest = rows[np.argpartition(distance[rows], count - 1)[:count]]
                weight = -1 if label == y[probe] else prior[label] / (1 - prior[y[probe]])
                merit += weight * abs(X[nearest] - X[probe]).mean(axis=0)
    return merit / len(probes)


def forest_importance(task: Task, random: np.random.RandomState) -> np.ndarray:
    """Each column's importance to extremely randomised trees; -1 for a constant column."""
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor  # slow to import

    values, starts = scaled_table(task)
    width = values.shape[1]
    # Many candidates per split find columns that matter only together, and lone ones in wide data.
    tried = max(math.isqrt(width), min(width // 4, 250), width // 25)
    settings = {
        "n_estimators": _TREES,
        "max_features": tried,
        "random_state": random.randint(2**31),
    }
    y = task.target.values
    if task.target.classes is None:
        forest, y = ExtraTreesRegressor(**settings), (y - y.mean()) / (y.std() or 1)
    else:
        forest = ExtraTreesClassifier(class_weight="balanced", **settings)
    importance = forest.fit(np.asfortranarray(values, np.float32), y).feature_importances_
    varies = np.logical_or.reduceat(values.any(axis=0), starts)
    return np.where(varies, np.add.reduceat(importance, starts), -1)
