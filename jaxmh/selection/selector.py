"""The scikit-learn selector."""

import math
import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from jaxmh import algorithms
from jaxmh.engine.blocks import MAX_BUDGET
from jaxmh.engine.messages import whole_number
from jaxmh.optimize import minimize
from jaxmh.selection.guided import Found, guided_search
from jaxmh.selection.problem import SIZE_WEIGHT, SelectionProblem, checked_size_weight, names_rows
from jaxmh.selection.sampling import proportional_sample
from jaxmh.selection.task import Task, size_limits, usable_columns

_MOST_SUBSETS = 2**20  # that "exhaustive" tries without being given a budget


class SelectionWarning(UserWarning):
    """The selector left out some rows or columns."""


class FeatureSelector(SelectorMixin, BaseEstimator):
    """Select the columns on which an estimator predicts best.

    The table may hold missing cells and text columns, which are kept or dropped whole. The
    target may be class labels or a quantity.

    Parameters
    ----------
    algorithm : str or Algorithm, default "auto"
        "auto" is built to generalise. It ranks the columns with extra trees, and searches from
        the best prefix with a smoothed score and a cost for overruling the ranking: exhaustively
        if there are few columns, else by hill climbing over the first 256. Any other algorithm
        makes a plain wrapper search of a `SelectionProblem`, which overfits more.
    estimator : scikit-learn classifier or regressor, optional
        The default is 5-NN: a regressor if `y` has fractions or many distinct numbers.
    cv : int, splitter or iterable of (train, test) row numbers, optional
        The default is five shuffled folds, which "auto" repeats.
    scoring : str or callable, optional
        Higher is better. The default is balanced accuracy, or R² for a regressor.
    budget : int, optional
        The most subsets that one run scores.
    runs : int, default 1
        Independent searches, of which the best is taken.
    max_features : int, optional
    keep : list of names or positions, optional
        Columns that must stay. They count towards `max_features`.
    size_weight : float, optional
        The weight, from 0 to 1, of the share of columns selected against the score. The default
        is 0 for "auto", which has its own costs; else the algorithm's own, or 0.01.
    scale : bool, default True
        Judge subsets after min-max scaling. `transform` never scales.
    transfer : str, default "threshold"
        How a continuous algorithm's positions become bits: see `SelectionProblem`.
    max_rows : int or None, default 5000
        A longer table is sampled, with a `SelectionWarning`, unless `cv` lists its rows.
    drop_identifiers : bool, default True
        Leave out, with a `SelectionWarning`, a DataFrame's columns that look like row IDs and
        are not in `keep`.
    random_state : int or RandomState, optional

    Attributes
    ----------
    support_ : ndarray of bool
    search_score_ : float
        The subset's score on the folds of the search. It is optimistic: for an honest figure,
        use `jaxmh.selection.assess` or cross-validate a pipeline that holds the selector.
    algorithm_ : str
    n_evaluations_ : int
    n_rows_searched_ : int
    identifiers_ : list
        The columns left out as row IDs.
    n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> FeatureSelector(max_features=2, random_state=0).fit(X, y).get_feature_names_out().tolist()
    ['petal length (cm)', 'petal width (cm)']
    """

    def __init__(
        self,
        algorithm: Any = "auto",
        *,
        estimator: Any = None,
        cv: Any = None,
        scoring: Any = None,
        budget: int | None = None,
        runs: int = 1,
        max_features: int | None = None,
        keep: Any = None,
        size_weight: float | None = None,
        scale: bool = True,
        transfer: str = "threshold",
        max_rows: int | None = 5000,
        drop_identifiers: bool = True,
        random_state: Any = None,
    ) -> None:
        self.algorithm = algorithm
        self.estimator = estimator
        self.cv = cv
        self.scoring = scoring
        self.budget = budget
        self.runs = runs
        self.max_features = max_features
        self.keep = keep
        self.size_weight = size_weight
        self.scale = scale
        self.transfer = transfer
        self.max_rows = max_rows
        self.drop_identifiers = drop_identifiers
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search for the subset. Rows that share one of the `groups` are never split up."""
        if not hasattr(X, "columns"):
            X = check_array(
                X, accept_sparse=True, dtype=None, ensure_all_finite=False, ensure_min_samples=2
            )
        validate_data(self, X, y, skip_check_array=True)
        task = Task.of(X, y, groups, self.estimator, self.scoring, self.scale)
        required, cap = size_limits(task.X, self.keep, self.max_features)
        random = check_random_state(self.random_state)

        usable = usable_columns(X, required, self.drop_identifiers)
        self.identifiers_ = list(task.X.columns[~usable])
        task = self._sample(task, random)
        if self.identifiers_:
            advice = "Pass drop_identifiers=False to use them."
            message = f"Left out the columns that look like row IDs: {self.identifiers_}. {advice}"
            warnings.warn(message, SelectionWarning, stacklevel=2)
            task = task.columns(np.flatnonzero(usable))
        found = self._search(task, required[usable], cap, random)
        if not np.isfinite(found.score):
            raise ValueError("The estimator could not be scored on any subset that was tried.")

        self.support_ = np.zeros_like(usable)
        self.support_[usable] = found.mask
        self.search_score_, self.algorithm_ = found.score, found.algorithm
        self.n_evaluations_, self.n_rows_searched_ = found.evaluations, len(task.X)
        return self

    def _sample(self, task: Task, random: np.random.RandomState) -> Task:
        if self.max_rows is None or names_rows(self.cv):
            return task
        size = whole_number("max_rows", self.max_rows, 10, np.iinfo(int).max)
        if len(task.X) <= size:
            return task
        rows = proportional_sample(task.strata, size, random)
        message = (
            f"Searching on {len(rows):,} of the {len(task.X):,} rows. Raise max_rows to use more."
        )
        warnings.warn(message, SelectionWarning, stacklevel=3)
        return task.rows(rows)

    def _search(
        self, task: Task, required: np.ndarray, cap: int, random: np.random.RandomState
    ) -> Found:
        budget = self.budget
        if budget is not None:
            budget = whole_number("budget", budget, 1, MAX_BUDGET)
        if isinstance(self.algorithm, str) and self.algorithm.lower() == "auto":
            return guided_search(
                task,
                required,
                cap,
                cv=self.cv,
                smooth=self.scoring is None,
                size_weight=checked_size_weight(self.size_weight or 0),
                budget=budget,
                runs=self.runs,
                random=random,
            )

        algorithm = algorithms.resolve(self.algorithm)
        own_weight = getattr(algorithm, "size_weight", SIZE_WEIGHT)
        if budget is None and isinstance(algorithm, algorithms.Exhaustive):
            budget = _count_subsets(len(required), max(cap - required.sum(), 1))
        problem = SelectionProblem(
            task.X,
            task.target.labels,
            estimator=task.estimator,
            cv=self.cv,
            scoring=task.scoring,
            scale=task.scale,
            size_weight=own_weight if self.size_weight is None else self.size_weight,
            transfer=self.transfer,
            max_features=cap,
            keep=np.flatnonzero(required),
            held_out=None,
            groups=task.groups,
            random_state=random,
        )
        seed = random.randint(2**31)
        best = minimize(problem, algorithm=algorithm, budget=budget, seed=seed, runs=self.runs)
        return Found(
            best.x, float(problem.scorer(best.x)), algorithm.name, int(best.runs.nfev.sum())
        )

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _count_subsets(features: int, largest: int) -> int:
    count = 0
    for size in range(1, min(largest, features) + 1):
        count += math.comb(features, size)
        if count > _MOST_SUBSETS:
            raise ValueError(
                f"An exhaustive search of {features} columns needs more than {_MOST_SUBSETS:,} "
                "subsets. Lower max_features, set a budget or choose another algorithm."
            )
    return count
