"""Splitting the rows, and the preprocessing that is fitted on each training part."""

import numbers
import threading
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

from jaxmh.selection.scoring.encoding import Target

MAX_SPLIT_ROWS = 100_000_000  # over all splits: leave-one-out on 10,000 rows

Split = tuple[np.ndarray, np.ndarray]

_filtering = threading.RLock()  # warning filters belong to the whole process


def group_numbers(groups: Any, rows: int, *, sort: bool = False) -> np.ndarray:
    """Number each row's group from 0."""
    codes, _ = pd.factorize(pd.Series(groups), sort=sort)
    if len(codes) != rows or (codes < 0).any():
        raise ValueError(f"groups must name a group for each of the {rows} rows.")
    return codes


def make_splits(cv: Any, X: np.ndarray, target: Target, groups: Any) -> list[Split]:
    """Draw the (training, test) row numbers once, so that all subsets meet the same splits."""
    groups = None if groups is None else group_numbers(groups, len(X), sort=True)
    splits, total = [], 0
    rows = np.arange(len(X), dtype=np.int32)
    with _filtering, warnings.catch_warnings():
        # A class that is absent from some splits is handled.
        warnings.filterwarnings("ignore", "The least populated class")
        warnings.filterwarnings("ignore", "The groups parameter is ignored")  # checked below
        for train, test in _splitter(cv, target, groups).split(X, target.labels, groups):
            train, test = _checked(rows, train), _checked(rows, test)
            if groups is not None and np.isin(groups[test], groups[train]).any():
                raise ValueError(
                    "cv puts rows of one group in both the training and the test part. "
                    "Pass a number of folds, or a splitter for groups such as GroupKFold."
                )
            total += len(train) + len(test)
            if total > MAX_SPLIT_ROWS:
                raise ValueError(
                    f"The splits hold more than {MAX_SPLIT_ROWS:,} rows in all. Use fewer splits."
                )
            splits.append((train, test))
    if not splits:
        raise ValueError("cv gave no splits. A generator of splits can be used only once.")
    return splits


def _splitter(cv: Any, target: Target, groups: np.ndarray | None) -> Any:
    classifier = target.classes is not None
    cv = 5 if cv is None else cv
    if isinstance(cv, numbers.Integral):
        most = np.bincount(target.values).max() if classifier else len(target.values)
        cv = min(int(cv), max(int(most), 2))
        if groups is not None:
            folds = min(cv, max(groups.max() + 1, 2))
            return StratifiedGroupKFold(folds) if classifier else GroupKFold(folds)
    return check_cv(cv, target.labels, classifier=classifier)


def _checked(rows: np.ndarray, part: Any) -> np.ndarray:
    try:
        part = rows[np.asarray(part)] if np.size(part) else rows[:0]
    except IndexError as error:
        raise ValueError(f"cv must give row numbers of X: {error}") from error
    if part.ndim != 1 or not len(part):
        raise ValueError("cv must give pairs of training and test rows, neither of them empty.")
    return part


def preprocess(train: Any, test: Any, *, impute: bool, scale: bool) -> tuple[Any, Any]:
    """Fill missing cells with the training mean, then map the training range to [0, 1].

    Works on NumPy and on JAX arrays. Rows of NaN in `train` count for nothing if `impute`.
    """
    xp = train.__array_namespace__()
    if impute:
        known = ~xp.isnan(train)
        # Averaging offsets from the maximum keeps a constant column exactly constant.
        top = xp.where(known, train, -xp.inf).max(axis=0)
        top = xp.where(xp.isfinite(top), top, 0)
        mean = top + xp.where(known, train - top, 0).sum(axis=0) / xp.maximum(known.sum(axis=0), 1)
        train, test = xp.where(known, train, mean), xp.where(xp.isnan(test), mean, test)
    if scale:
        low = train.min(axis=0)
        spread = train.max(axis=0) - low
        factor = 1 / xp.where(spread < 10 * np.finfo(float).eps, 1, spread)  # as MinMaxScaler
        train, test = (train - low) * factor, (test - low) * factor
    return train, test
