"""Scoring with scikit-learn itself, for whatever has no kernel."""

import time
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
from sklearn import clone
from sklearn.metrics import check_scoring
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils.parallel import Parallel, delayed

from jaxmh.selection.scoring.encoding import Target
from jaxmh.selection.scoring.metrics import Metric
from jaxmh.selection.scoring.splits import Split, preprocess

_STARTUP_SECONDS = 2.0  # work done in this process before starting workers is worth it
_HANDOVER_SECONDS = 0.05  # the least work that is worth sending to running workers


@dataclass(frozen=True)
class _Task:
    """All that a worker needs beside the table, the split and the masks."""

    estimator: Any
    scorer: Any
    metric: Metric | None
    target: Target
    scale: bool

    def scores(self, values: np.ndarray, pairs: list[tuple[np.ndarray, Split]]) -> list[float]:
        return [self.score(values, columns, split) for columns, split in pairs]

    def score(self, values: np.ndarray, columns: np.ndarray, split: Split) -> float:
        try:
            return self._fit_and_score(values, columns, split)
        except np.linalg.LinAlgError:
            return np.nan
        except ValueError:
            # The subset is to blame only if the whole table works; else this raises the cause.
            self._fit_and_score(values, np.arange(values.shape[1]), split)
            return np.nan

    def _fit_and_score(self, values: np.ndarray, columns: np.ndarray, split: Split) -> float:
        train, test = split
        chosen = values[:, columns]
        X_train, X_test = preprocess(
            chosen[train], chosen[test], impute=bool(np.isnan(chosen).any()), scale=self.scale
        )
        model = clone(self.estimator)
        neighbours = isinstance(model, KNeighborsClassifier | KNeighborsRegressor)
        if neighbours and (model.n_neighbors or 0) > len(train):
            model.n_neighbors = len(train)
        model.fit(X_train, self.target.labels[train])
        if self.metric is None:
            return float(self.scorer(model, X_test, self.target.labels[test]))
        predicted = self._predict(model, X_test, self.metric)[..., None]
        return self.metric(predicted, self.target.values[test], np.ones(len(test), bool)).item()

    def _predict(self, model: Any, X: np.ndarray, metric: Metric) -> np.ndarray:
        classes = self.target.classes
        if classes is None:
            return np.ravel(model.predict(X))
        if not metric.needs_probabilities:
            return np.searchsorted(classes, np.ravel(model.predict(X)))
        chance = np.zeros((len(classes), len(X)))
        if metric.name == "roc_auc" and hasattr(model, "decision_function"):
            chance[1] = model.decision_function(X)
        else:
            chance[np.searchsorted(classes, model.classes_)] = model.predict_proba(X).T
        return chance


class HostScorer:
    """Fits a clone of the estimator per subset and split, in worker processes once that pays."""

    def __init__(
        self,
        values: np.ndarray,
        target: Target,
        splits: list[Split],
        estimator: Any,
        scoring: Any,
        metric: Metric | None,
        scale: bool,
    ) -> None:
        estimator = clone(estimator)
        # Without a seed, a subset's score would change from call to call.
        for name, value in estimator.get_params().items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                estimator.set_params(**{name: 0})
        scorer = None if metric else check_scoring(estimator, scoring)
        self._task = _Task(estimator, scorer, metric, target, scale)
        self._values, self._splits = values, splits
        self._seconds, self._fits = 0.0, 0

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        """Return the (masks, splits) scores."""
        pairs = [(columns, s) for columns in map(np.flatnonzero, masks) for s in self._splits]
        workers = joblib.cpu_count()
        scores: list[float] = []
        while len(scores) < len(pairs):
            if workers > 1 and self._workers_pay(len(pairs) - len(scores)):
                scores += self._in_parallel(pairs[len(scores) :], workers)
            else:
                start = time.perf_counter()
                scores.append(self._task.score(self._values, *pairs[len(scores)]))
                self._seconds += time.perf_counter() - start
                self._fits += 1
        return np.reshape(scores, (len(masks), len(self._splits)))

    def _workers_pay(self, fits: int) -> bool:
        ahead = fits * self._seconds / max(self._fits, 1)
        return fits > 1 and self._seconds > _STARTUP_SECONDS and ahead > _HANDOVER_SECONDS

    def _in_parallel(self, pairs: list[tuple[np.ndarray, Split]], workers: int) -> list[float]:
        size = -(-len(pairs) // (2 * workers))
        parts = Parallel(workers)(
            delayed(self._task.scores)(self._values, pairs[start : start + size])
            for start in range(0, len(pairs), size)
        )
        return [score for part in parts for score in part]
