"""Feature selection as a problem that any algorithm can minimise."""

import numbers
from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit
from sklearn.utils import check_random_state

from jaxmh.algorithms.binary.spaces import bit_space
from jaxmh.engine import HostObjective, Problem
from jaxmh.selection.filters import classic_rankings
from jaxmh.selection.sampling import draw_splits, hold_out
from jaxmh.selection.scoring import SubsetScorer
from jaxmh.selection.scoring.encoding import encode_table
from jaxmh.selection.scoring.splits import Split
from jaxmh.selection.task import Task, size_limits

SIZE_WEIGHT = 0.01


class _Fitness(HostObjective):
    def __init__(self, scorer: SubsetScorer, size_weight: float) -> None:
        self.scorer, self.size_weight = scorer, size_weight

    def __call__(self, solutions: np.ndarray) -> np.ndarray:
        share = np.count_nonzero(solutions, axis=1) / solutions.shape[1]
        return (1 - self.size_weight) * (1 - self.scorer(solutions)) + self.size_weight * share


class SelectionProblem(Problem):
    """The choice of a table's columns, as a problem for `minimize` and `Study`.

    A solution is a boolean mask, never empty. Its value is
    ``(1 - size_weight) * (1 - score) + size_weight * selected / features``. The search optimises
    that score, so it flatters the subset: `measure` gives one from rows that were held out.

    Parameters
    ----------
    X, y, estimator, scale, cache, groups
        As in `SubsetScorer`. The default estimator is 5-NN: a regressor if `y` is a quantity.
    name : str
    cv : int, splitter or iterable of (train, test) row numbers, default 5
        A number means shuffled folds. Folds and splitters divide the rows that are not held
        out. Explicit splits count the rows of `X`, and lose any that are held out.
    scoring : str or callable, optional
        Higher is better. The default is balanced accuracy, or R² for a regressor.
    size_weight : float, default 0.01
    transfer : {"threshold", "steep", "s1" to "s4", "v1" to "v4"}
        How a continuous algorithm's positions become bits.
    start_from_bits : bool, default False
        Start a continuous algorithm from the corners of its box.
    max_features : int, optional
    keep : list of names or positions, optional
        Columns that every subset holds.
    held_out : float, row numbers, None or "auto"
        The rows that the search, its scaling and its filters never see. "auto" is a fifth of
        them or, if `cv` lists explicit splits, those that are in none.
    random_state : int, default 0
        Draws the held-out rows and the folds, which all runs share.

    Attributes
    ----------
    feature_names : list of str
    search_rows, held_out_rows : ndarray of int
    scorer : SubsetScorer
        Gives the score that the search optimises.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> problem = SelectionProblem(*load_iris(return_X_y=True), name="iris")
    >>> len(problem.search_rows), len(problem.held_out_rows), problem.dim
    (120, 30, 4)
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        name: str = "selection",
        *,
        estimator: Any = None,
        cv: Any = 5,
        scoring: Any = None,
        scale: bool = True,
        size_weight: float = SIZE_WEIGHT,
        transfer: str = "threshold",
        start_from_bits: bool = False,
        max_features: int | None = None,
        keep: Any = None,
        held_out: Any = "auto",
        groups: Any = None,
        cache: bool = True,
        random_state: Any = 0,
    ) -> None:
        size_weight = checked_size_weight(size_weight)
        task = Task.of(X, y, groups, estimator, scoring, scale)
        required, cap = size_limits(task.X, keep, max_features)
        random = check_random_state(random_state)
        self.search_rows, self.held_out_rows, splits = _divide(task, cv, held_out, random)
        searched = task.rows(self.search_rows)

        self.feature_names = [str(column) for column in task.X.columns]
        self.scorer = searched.scorer(splits, cache=cache)
        self._held_out_scorer = None
        if len(self.held_out_rows):
            self._held_out_scorer = task.scorer([(self.search_rows, self.held_out_rows)])
        self._settings = task, splits, self.search_rows, self.held_out_rows, size_weight
        space = bit_space(
            len(required),
            transfer,
            start_from_bits=start_from_bits,
            max_size=cap,
            required=required,
            rankings=classic_rankings(searched, random),
        )
        self._define(_Fitness(self.scorer, size_weight), space, name, None)

    def measure(self, solutions: np.ndarray) -> dict[str, np.ndarray]:
        """Return each mask's ``features``, ``search_score`` and ``held_out_score``.

        The last is that of a model fitted on all the search rows; it is absent if no rows are
        held out.
        """
        figures = {
            "features": np.count_nonzero(solutions, axis=-1),
            "search_score": self.scorer(solutions),
        }
        if self._held_out_scorer is not None:
            figures["held_out_score"] = self._held_out_scorer(solutions)
        return figures

    def identity(self) -> tuple[Any, ...]:
        task, *settings = self._settings
        data = encode_table(task.X), self.feature_names, task.target.labels, task.groups
        return *data, task.estimator, task.scoring, task.scale, *settings, self.space


def checked_size_weight(size_weight: Any) -> float:
    if not isinstance(size_weight, numbers.Real) or not 0 <= float(size_weight) < 1:
        raise ValueError(f"size_weight must be at least 0 and below 1, not {size_weight!r}.")
    return float(size_weight)


def names_rows(cv: Any) -> bool:
    """Whether `cv` holds row numbers, and so fits only the whole table."""
    return isinstance(cv, PredefinedSplit) or not (
        cv is None or isinstance(cv, numbers.Number) or hasattr(cv, "split")
    )


def _divide(
    task: Task, cv: Any, held_out: Any, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray, list[Split]]:
    """Return the search rows, the held-out rows, and splits that count the search rows."""
    rows, automatic = np.arange(len(task.X)), isinstance(held_out, str) and held_out == "auto"
    if not names_rows(cv):
        held = _held_rows(task, 0.2 if automatic else held_out, random)
        search = np.setdiff1d(rows, held)
        return search, held, draw_splits(task.rows(search), 5 if cv is None else cv, random)

    splits = draw_splits(task, cv, random)
    used = np.unique(np.concatenate([part for split in splits for part in split]))
    held = np.setdiff1d(rows, used) if automatic else _held_rows(task, held_out, random)
    search = np.setdiff1d(used, held)

    def renumbered(part: np.ndarray) -> np.ndarray:
        return np.searchsorted(search, part[np.isin(part, search)])

    return search, held, [(renumbered(train), renumbered(test)) for train, test in splits]


def _held_rows(task: Task, held_out: Any, random: np.random.RandomState) -> np.ndarray:
    if held_out is None or (isinstance(held_out, numbers.Real) and held_out == 0):
        return np.empty(0, int)
    if isinstance(held_out, numbers.Real):
        return hold_out(task, float(held_out), random)
    try:
        return np.unique(np.arange(len(task.X))[np.asarray(held_out)])
    except IndexError as error:
        raise ValueError(f"held_out must be a share, row numbers of X or None: {error}") from None
