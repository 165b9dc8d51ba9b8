"""The public scorer: checks its input, then hands masks to the cache, the device or the host."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.neighbors import KNeighborsClassifier

from jaxmh.selection.scoring.cache import ScoreCache
from jaxmh.selection.scoring.device import DeviceScorer
from jaxmh.selection.scoring.encoding import encode_table, encode_target
from jaxmh.selection.scoring.host import HostScorer
from jaxmh.selection.scoring.kernels import find_kernel
from jaxmh.selection.scoring.metrics import find_metric
from jaxmh.selection.scoring.splits import make_splits


class SubsetScorer:
    """Cross-validated scores of an estimator on many subsets of a table's columns.

    Nearest neighbours, Gaussian naive Bayes and QDA run as JAX kernels that score a whole
    batch at once. Any other estimator, setting or score runs through scikit-learn, in
    parallel. A subset's score never depends on the batch that it comes in. A scorer can be
    pickled, and called from several threads at once.

    Parameters
    ----------
    X : array-like or DataFrame of shape (rows, features)
        Missing cells get the mean of each training part. A text or categorical column is
        one-hot encoded, and kept or dropped whole.
    y : array-like of shape (rows,)
        Class labels of any type, or numbers if `estimator` is a regressor.
    estimator : scikit-learn classifier or regressor, default KNeighborsClassifier(5)
    cv : int, splitter or iterable of (train, test) row numbers, default 5
        A number means unshuffled folds, stratified for classes, that keep `groups` whole.
    scoring : str or callable, optional
        As in scikit-learn: higher is better. The default is accuracy, or R² for a regressor.
    scale : bool, default True
        Min-max scaling, fitted on each training part.
    cache : bool, default True
        Remember scores, in at most 128 MB.
    groups : array-like of shape (rows,), optional
        Rows of one group never stand on both sides of a split.
    kernels : bool, default True
        False leaves everything to scikit-learn, which is quicker for a few subsets, since
        nothing is compiled.

    Attributes
    ----------
    n_features : int
        The length of a mask.
    classes : ndarray or None
        The sorted class labels; None in a regression.
    splits : list of (train, test) row numbers
        Without those on which the score is undefined, such as ROC AUC on one class.
    on_device : bool
        Whether a kernel does the work.

    Notes
    -----
    Of equally distant neighbours, the one that comes first in the training part wins.
    Among classes with equal votes or likelihood, the first in sorted order wins.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> scorer = SubsetScorer(*load_iris(return_X_y=True))
    >>> scorer([[True, True, False, False], [False, False, True, True]]).round(2)
    array([0.77, 0.97])
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        estimator: Any = None,
        cv: Any = 5,
        scoring: Any = None,
        scale: bool = True,
        cache: bool = True,
        *,
        groups: Any = None,
        kernels: bool = True,
    ) -> None:
        estimator = KNeighborsClassifier(5) if estimator is None else estimator
        regression = _is_regression(estimator)
        values, self._source = encode_table(X)
        target = encode_target(y, len(values), regression=regression)
        if scoring is None:
            scoring = "r2" if regression else "accuracy"
        elif not (isinstance(scoring, str) or callable(scoring)):
            raise ValueError(f"scoring must be one name or one callable, not {scoring!r}.")
        metric = find_metric(scoring, target)
        splits = make_splits(cv, values, target, groups)
        if metric:
            splits = [split for split in splits if metric.is_defined(target.values[split[1]])]
            if not splits:
                raise ValueError(f"The test parts of cv are too small for scoring={scoring!r}.")
        kernel = find_kernel(estimator, metric, values, scale) if kernels and metric else None

        self.n_features = int(self._source[-1]) + 1
        self.classes = target.classes
        self.splits = splits
        self.on_device = kernel is not None
        self._cache = ScoreCache(len(splits)) if cache else None
        self._backend = (
            DeviceScorer(values, target, splits, kernel, metric, bool(scale))
            if kernel and metric
            else HostScorer(values, target, splits, estimator, scoring, metric, bool(scale))
        )

    def __call__(self, masks: Any) -> np.ndarray:
        """Return the mean score over the splits.

        Parameters
        ----------
        masks : array-like of bool, shape (..., features)

        Returns
        -------
        ndarray of shape (...)
            NaN for the empty subset, and for one that the estimator cannot be fitted on.
        """
        return self.split_scores(masks).mean(axis=-1)

    def split_scores(self, masks: Any) -> np.ndarray:
        """Return the score on each split: masks (..., features) give (..., splits)."""
        masks = np.asarray(masks)
        if masks.shape[-1:] != (self.n_features,):
            raise ValueError(
                f"A mask needs one entry for each of the {self.n_features} columns; "
                f"masks has shape {masks.shape}."
            )
        if masks.dtype != bool and not np.isin(masks, (0, 1)).all():
            raise ValueError("masks must hold only True and False, or 1 and 0.")
        flat = masks.reshape(-1, self.n_features).astype(bool, copy=False)
        scores = self._score(flat) if self._cache is None else self._cache.fetch(flat, self._score)
        return scores.reshape(*masks.shape[:-1], len(self.splits))

    def _score(self, masks: np.ndarray) -> np.ndarray:
        scores = np.full((len(masks), len(self.splits)), np.nan)
        filled = masks.any(axis=1)
        if len(self._source) > self.n_features:
            masks = masks[:, self._source]
        if filled.any():
            scores[filled] = self._backend(masks if filled.all() else masks[filled])
        return scores


def _is_regression(estimator: Any) -> bool:
    if not isinstance(estimator, type) and hasattr(estimator, "__sklearn_tags__"):
        if is_regressor(estimator):
            return True
        if is_classifier(estimator):
            return False
    raise ValueError(
        "estimator must be a scikit-learn classifier or regressor, such as "
        f"KNeighborsClassifier(5), not {estimator!r}."
    )
