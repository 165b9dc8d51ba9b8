"""A table, its target and the model that judges subsets of it, checked and with defaults."""

import dataclasses
import numbers
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_regressor
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils import column_or_1d

from jaxmh.datasets import identifier_columns
from jaxmh.datasets.limits import check_shape
from jaxmh.engine.messages import whole_number
from jaxmh.selection.scoring import SubsetScorer
from jaxmh.selection.scoring.encoding import Target, encode_target
from jaxmh.selection.scoring.splits import group_numbers

_MOST_CLASSES = 20  # more distinct whole numbers are a quantity, unless they are balanced codes
_MOST_CODES = 100
_REGRESSION_SCORES = ("r2", "explained_variance", "neg_max", "neg_me", "neg_root", "d2_absolute")


@dataclasses.dataclass(frozen=True)
class Task:
    """What is to be predicted from what, and how a subset is judged."""

    X: pd.DataFrame
    target: Target
    groups: np.ndarray | None
    estimator: Any
    scoring: Any
    scale: bool

    @classmethod
    def of(
        cls, X: Any, y: Any, groups: Any, estimator: Any, scoring: Any, scale: bool = True
    ) -> Self:
        """Check the user's arguments. The default model is 5-NN, by balanced accuracy or R²."""
        frame = _as_frame(X)
        if estimator is None:
            quantity = is_quantity(y, scoring)
            estimator = KNeighborsRegressor(5) if quantity else KNeighborsClassifier(5)
        regression = hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator)
        if scoring is None:
            scoring = default_scoring(regression)
        if groups is not None:
            groups = group_numbers(column_or_1d(np.asarray(groups, dtype=object)), len(frame))
            if not groups.any():
                raise ValueError("All rows are in one group, so none can be held out.")
        target = encode_target(y, len(frame), regression=regression)
        if regression and np.ptp(target.values) == 0:
            raise ValueError(f"y is {target.labels[0]} in every row: there is nothing to predict.")
        return cls(frame, target, groups, estimator, scoring, bool(scale))

    @property
    def strata(self) -> np.ndarray:
        """Each row's class index; all zero in a regression."""
        return np.zeros(len(self.X), int) if self.target.classes is None else self.target.values

    def rows(self, rows: np.ndarray) -> Self:
        regression = self.target.classes is None
        return dataclasses.replace(
            self,
            X=self.X.iloc[rows],
            target=encode_target(self.target.labels[rows], len(rows), regression=regression),
            groups=None if self.groups is None else self.groups[rows],
        )

    def columns(self, columns: np.ndarray) -> Self:
        return dataclasses.replace(self, X=self.X.iloc[:, columns])

    def scorer(self, splits: Any, **changes: Any) -> SubsetScorer:
        settings = {"estimator": self.estimator, "scoring": self.scoring, "scale": self.scale}
        return SubsetScorer(
            self.X, self.target.labels, cv=splits, groups=self.groups, **(settings | changes)
        )


def _as_frame(X: Any) -> pd.DataFrame:
    shape = np.shape(X)
    if len(shape) != 2 or shape[0] < 2 or shape[1] < 1:
        raise ValueError(
            f"X must be a table of at least 2 rows and 1 column, not of shape {shape}."
        )
    check_shape(*shape)
    return pd.DataFrame(X.toarray() if sparse.issparse(X) else X, copy=False)


def default_scoring(regression: bool) -> str:
    return "r2" if regression else "balanced_accuracy"


def is_quantity(y: Any, scoring: Any = None) -> bool:
    """Whether `y` holds numbers to be estimated, rather than class labels."""
    if isinstance(scoring, str):
        return scoring.startswith(_REGRESSION_SCORES)
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        return False
    values = pd.Series(np.ravel(np.asarray(y))).dropna().infer_objects()
    if values.dtype.kind not in "iuf":
        return False
    levels, counts = np.unique(values, return_counts=True)
    if (levels != np.round(levels)).any():
        return True
    if len(levels) <= _MOST_CLASSES:
        return len(levels) > max(len(values) // 2, 4)
    numbered = levels[0] in (0, 1) and np.ptp(levels) == len(levels) - 1 < _MOST_CODES
    return not (numbered and 3 * counts.min() >= max(counts.max(), 9))


def size_limits(X: pd.DataFrame, keep: Any, max_features: Any) -> tuple[np.ndarray, int]:
    """Return the mask of the columns that must stay, and the largest size of a subset."""
    names, required = list(X.columns), np.zeros(X.shape[1], bool)
    if np.asarray(keep).dtype == bool and np.shape(keep) == required.shape:
        keep = np.flatnonzero(keep)
    for column in [] if keep is None else [keep] if np.ndim(keep) == 0 else keep:
        is_position = isinstance(column, numbers.Integral) and not isinstance(column, bool)
        if is_position and -len(names) <= int(column) < len(names):
            required[int(column)] = True
        elif isinstance(column, str) and column in names:
            required[names.index(column)] = True
        else:
            raise ValueError(f"keep: {column!r} is neither a column's name nor its position.")
    if max_features is None:
        return required, len(names)
    cap = whole_number("max_features", max_features, 1, np.iinfo(int).max)
    if cap < required.sum():
        raise ValueError(f"max_features is {cap}, but keep lists {required.sum()} columns.")
    return required, min(cap, len(names))


def usable_columns(X: Any, required: np.ndarray, drop_identifiers: bool) -> np.ndarray:
    """Return the mask of the columns to learn from: all but a DataFrame's row IDs."""
    if not (drop_identifiers and isinstance(X, pd.DataFrame)):
        return np.ones_like(required)
    usable = required | ~X.columns.isin(identifier_columns(X))
    if not usable.any():
        raise ValueError(f"Every column looks like a row ID: {list(X.columns)}.")
    return usable
