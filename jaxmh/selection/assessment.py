"""An honest estimate of how well selection works: the whole selector, nested in outer folds."""

import dataclasses
import hashlib
import math
import numbers
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils import check_random_state
from tqdm.auto import tqdm

from jaxmh.engine import in_parallel
from jaxmh.selection.problem import names_rows
from jaxmh.selection.sampling import draw_splits, proportional_sample
from jaxmh.selection.scoring.encoding import encode_table
from jaxmh.selection.scoring.metrics import find_metric
from jaxmh.selection.scoring.splits import Split
from jaxmh.selection.selector import FeatureSelector, SelectionWarning
from jaxmh.selection.task import Task, size_limits, usable_columns

_MOST_TRAINING_ROWS, _MOST_TEST_ROWS = 50_000, 5_000  # for the model that judges a fold's subset


@dataclasses.dataclass(frozen=True)
class Assessment:
    """What selection gives on rows that it never saw.

    Attributes
    ----------
    selector : FeatureSelector
        Fitted on all rows: its subset is the one to use.
    scores : DataFrame
        One row for each outer fold: the held-out score of the subset ``selected`` in that fold,
        of ``all_features``, and of a ``baseline`` that predicts the majority class or the mean.
        They are NaN where the fold leaves the score undefined, as one class does ROC AUC.
    masks : DataFrame of bool
        The columns chosen in each outer fold.
    copies : int
        Rows that repeat another, and were kept on its side of every split.
    """

    selector: FeatureSelector
    scores: pd.DataFrame
    masks: pd.DataFrame
    copies: int

    def lead(self, over: str) -> tuple[float, float]:
        """Return the subsets' mean lead over a column of `scores`, and its standard error.

        The error allows for the folds' overlap: Nadeau and Bengio (2003).
        """
        leads = (self.scores["selected"] - self.scores[over]).dropna()
        folds = max(len(leads), 2)
        return leads.mean(), leads.std() * math.sqrt(1 / folds + 1 / (folds - 1))

    @property
    def verdict(self) -> str:
        """One of "no signal", "worse", "no better" and "better", against all features."""
        lead, error = self.lead("baseline")
        if not lead > error:
            return "no signal"
        lead, error = self.lead("all_features")
        if lead > error or math.isnan(lead):  # the model may not fit all features
            return "better"
        return "worse" if lead < -error else "no better"


def assess(
    selector: FeatureSelector,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    cv: Any = 5,
    progress: bool = False,
) -> Assessment:
    """Repeat the whole selection inside each of `cv` folds, and score it on the rest.

    Parameters
    ----------
    selector : FeatureSelector
        It is cloned. Its estimator and score judge the subsets, and its seed draws the folds.
    X, y, groups
        As in `FeatureSelector.fit`. Without groups, identical rows stay together wherever there
        are too many possible rows for them to be identical by chance.
    cv : int, splitter or iterable of (train, test) row numbers, default 5
    progress : bool, default False
        Show a bar, once the searches have taken a few seconds.
    """
    if names_rows(selector.cv):
        raise ValueError("The selector's cv lists rows, so it cannot be nested. Use a splitter.")
    task = Task.of(X, y, groups, selector.estimator, selector.scoring, selector.scale)
    random = check_random_state(selector.random_state)
    # Each fold would otherwise judge from its own rows what the target is, and which are IDs.
    template = clone(selector).set_params(estimator=task.estimator)
    required, _ = size_limits(task.X, selector.keep, selector.max_features)
    usable = usable_columns(X, required, selector.drop_identifiers)
    judged = task if usable.all() else task.columns(np.flatnonzero(usable))

    copies = 0
    if groups is None and isinstance(cv, numbers.Integral) and not hasattr(selector.cv, "split"):
        judged = dataclasses.replace(judged, groups=_copies_as_groups(judged))
        copies = 0 if judged.groups is None else len(task.X) - int(judged.groups.max()) - 1
    splits = draw_splits(judged, cv, random)
    if any(len(np.unique(task.target.values[train])) < 2 for train, _ in splits):
        raise ValueError("There are too few rows or groups: a training fold has only one class.")
    nested = clone(template).set_params(drop_identifiers=False, keep=required[usable])

    def fit(fold: int) -> tuple[int, FeatureSelector]:
        if fold == len(splits):
            return fold, template.fit(X, y, judged.groups)
        part = judged.rows(splits[fold][0])
        return fold, clone(nested).fit(part.X, part.target.labels, part.groups)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SelectionWarning)  # the selector's attributes tell
        searches = range(len(splits), -1, -1)  # the longest first
        bar = {"unit": " searches", "delay": 3, "leave": False, "disable": not progress}
        fitted = dict(iter(tqdm(in_parallel(fit, searches), total=len(searches), **bar)))
    masks = np.zeros((len(splits), len(usable)), bool)
    masks[:, usable] = [fitted[fold].support_ for fold in range(len(splits))]
    scores = [
        _held_out_scores(judged, mask[usable], split, random)
        for mask, split in zip(masks, splits, strict=True)
    ]
    return Assessment(
        template,
        pd.DataFrame(scores, columns=["selected", "all_features", "baseline"]),
        pd.DataFrame(masks, columns=task.X.columns),
        copies,
    )


def _held_out_scores(
    task: Task, mask: np.ndarray, split: Split, random: np.random.RandomState
) -> list[float]:
    # Shuffled, since scikit-learn breaks ties by row order, and files are often sorted by class.
    train, test = (
        random.permutation(rows[proportional_sample(task.strata[rows], most, random)])
        for rows, most in zip(split, (_MOST_TRAINING_ROWS, _MOST_TEST_ROWS), strict=True)
    )
    metric = find_metric(task.scoring, task.target)
    if metric and not metric.is_defined(task.target.values[test]):
        return [math.nan] * 3
    dummy = DummyRegressor() if task.target.classes is None else DummyClassifier()
    baseline = task.columns(np.arange(1)).scorer([(train, test)], estimator=dummy)
    scores = task.scorer([(train, test)], kernels=False)([mask, np.ones_like(mask)])
    return [*scores, float(baseline([True]))]


def _copies_as_groups(task: Task) -> np.ndarray | None:
    """Number identical rows alike, if they are copies: a model would recall them, not predict."""
    values = np.column_stack([encode_table(task.X).values, task.target.values])
    digests = [hashlib.sha256(row.tobytes()).hexdigest() for row in values]
    groups, distinct = pd.factorize(pd.Series(digests))
    if len(distinct) == len(groups) or len(distinct) < 10:
        return None
    chance_pairs = len(groups) ** 2 / 2  # if the columns were independent
    for _, column in task.X.items():
        chance_pairs *= (column.value_counts(normalize=True, dropna=False) ** 2).sum()
        if chance_pairs < 0.01:
            return groups
    return None
