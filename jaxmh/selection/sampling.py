"""Shuffled folds and samples of rows that respect classes and groups."""

import numbers
from typing import Any

import numpy as np
from sklearn import model_selection

from jaxmh.engine.messages import whole_number
from jaxmh.selection.scoring.splits import Split, make_splits
from jaxmh.selection.task import Task

_FEWEST_OF_A_CLASS = 25  # rows that a sample leaves to a rare class


def draw_splits(task: Task, cv: Any, random: np.random.RandomState) -> list[Split]:
    """Return the splits of `cv`. A number means shuffled folds, fewer if the data is tiny."""
    if not isinstance(cv, numbers.Integral):
        return make_splits(cv, task.X, task.target, task.groups)
    splitter = _splitter(task, whole_number("cv", cv, 2, np.iinfo(int).max), random)
    # Tied neighbours are taken in the order of the training rows, and files are often sorted.
    return [
        (random.permutation(train), test) for train, test in draw_splits(task, splitter, random)
    ]


def _splitter(task: Task, folds: int, random: np.random.RandomState) -> Any:
    largest_class = np.bincount(task.strata).max()
    stratified = task.target.classes is not None and largest_class > 1
    folds = min(folds, largest_class if stratified else max(len(task.X) // 2, 2))
    if task.groups is None:
        kind = model_selection.StratifiedKFold if stratified else model_selection.KFold
    else:
        kind = model_selection.StratifiedGroupKFold if stratified else model_selection.GroupKFold
        folds = max(min(folds, len(np.unique(task.groups))), 2)
    return kind(folds, shuffle=True, random_state=random.randint(2**31))


def hold_out(task: Task, share: float, random: np.random.RandomState) -> np.ndarray:
    """Return about `share` of the rows: whole groups, or some but never all of each class."""
    if not 0 < share < 1:
        raise ValueError(f"held_out must be a share between 0 and 1, not {share}.")
    if task.groups is not None:
        splitter = model_selection.GroupShuffleSplit(1, test_size=share, random_state=random)
        return next(splitter.split(task.groups, groups=task.groups))[1]
    counts = np.bincount(task.strata)
    quota = np.minimum(np.maximum(np.round(share * counts), 1), counts - 1)
    return _take(task.strata, quota, random)


def proportional_sample(strata: np.ndarray, size: int, random: np.random.RandomState) -> np.ndarray:
    """Return about `size` positions, with the classes in their proportions but none left out."""
    counts = np.bincount(strata)
    fewest = max(min(_FEWEST_OF_A_CLASS, size // len(counts)), 1)
    return _take(strata, np.maximum(counts * size // len(strata), fewest), random)


def balanced_sample(strata: np.ndarray, size: int, random: np.random.RandomState) -> np.ndarray:
    """Return at most `size` positions (or one per class), thinning the largest classes first."""
    counts = np.bincount(strata)
    sizes = np.minimum(counts, np.arange(1, size + 1)[:, None]).sum(axis=1)
    return _take(strata, np.full(len(counts), max((sizes <= size).sum(), 1)), random)


def _take(strata: np.ndarray, quota: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    shuffled = np.lexsort((random.random_sample(len(strata)), strata))
    ordered = strata[shuffled]
    place = np.arange(len(strata)) - np.searchsorted(ordered, ordered)
    return np.sort(shuffled[place < quota[ordered]])
