"""scikit-learn's scores of one split, for a block of subsets at once, in NumPy or JAX."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxmh.selection.scoring.encoding import Target

_PER_CLASS = ("f1", "precision", "recall")
_OF_LABELS = (
    "accuracy",
    "balanced_accuracy",
    "matthews_corrcoef",
    *(name + average for name in _PER_CLASS for average in ("", "_macro", "_micro", "_weighted")),
)
_OF_PROBABILITIES = ("neg_brier_score", "neg_log_loss", "roc_auc")
_OF_NUMBERS = (
    "r2",
    "neg_mean_squared_error",
    "neg_root_mean_squared_error",
    "neg_mean_absolute_error",
)
_ALIASES = {"mcc": "matthews_corrcoef"}


@dataclass(frozen=True)
class Metric:
    """A named score. Hashable, so that it can select a compiled program."""

    name: str
    classes: int  # 0 in a regression
    positive: int = 1  # the class that a binary score is about

    @property
    def needs_probabilities(self) -> bool:
        return self.name in _OF_PROBABILITIES

    def is_defined(self, truth: np.ndarray) -> bool:
        """Whether a test part with these targets has a score at all."""
        if self.name == "roc_auc":
            return truth.min() != truth.max()
        return self.name != "r2" or len(truth) > 1

    def __call__(self, predicted: Any, truth: Any, real: Any) -> Any:
        """Score (rows, subsets) predictions or (classes, rows, subsets) probabilities.

        Rows where `real` is false are padding.
        """
        xp = predicted.__array_namespace__()
        if not self.classes:
            return self._of_numbers(xp, predicted, truth, real)
        member = (truth == xp.arange(self.classes)[:, None]) & real  # (classes, rows)
        if self.needs_probabilities:
            return self._of_probabilities(xp, predicted, member, real)
        return self._of_labels(xp, predicted, truth, member, real)

    def _of_labels(self, xp: Any, predicted: Any, truth: Any, member: Any, real: Any) -> Any:
        # Products count faster than sums do, and whole numbers add up exactly.
        member = member.astype(float)
        actual = member.sum(axis=1, keepdims=True)
        hits = member @ (predicted == truth[:, None]).astype(float)
        rows = actual.sum()
        name, _, average = self.name.partition("_")
        if name == "accuracy" or average == "micro":
            return hits.sum(axis=0) / rows
        if self.name == "balanced_accuracy":
            return _ratio(xp, hits, actual).sum(axis=0) / (actual > 0).sum()
        chosen = (predicted == xp.arange(self.classes)[:, None, None]) & real[:, None]
        claimed = chosen.sum(axis=1, dtype=float)
        if self.name == "matthews_corrcoef":
            covariance = hits.sum(axis=0) * rows - (actual * claimed).sum(axis=0)
            spread = (rows**2 - (claimed**2).sum(axis=0)) * (rows**2 - (actual**2).sum())
            return _ratio(xp, covariance, xp.sqrt(spread))
        total = {"f1": (actual + claimed) / 2, "precision": claimed, "recall": actual}[name]
        scores = _ratio(xp, hits, total)
        if average == "macro":
            return scores.sum(axis=0) / (actual + claimed > 0).sum(axis=0)
        if average == "weighted":
            return (scores * actual).sum(axis=0) / rows
        return scores[self.positive]

    def _of_probabilities(self, xp: Any, chance: Any, member: Any, real: Any) -> Any:
        if self.name == "roc_auc":
            return _area_under_curve(xp, chance[1], member)
        if self.name == "neg_log_loss":
            tiny = np.finfo(float).eps
            of_truth = xp.where(member[:, :, None], chance, 0).sum(axis=0)
            return _mean(xp, xp.log(xp.clip(of_truth, tiny, 1 - tiny)), real)
        loss = _mean(xp, ((chance - member[:, :, None]) ** 2).sum(axis=0), real)
        return -loss / 2 if self.classes == 2 else -loss

    def _of_numbers(self, xp: Any, predicted: Any, truth: Any, real: Any) -> Any:
        truth = truth[:, None]
        if self.name == "neg_mean_absolute_error":
            return -_mean(xp, abs(predicted - truth), real)
        error = _mean(xp, (predicted - truth) ** 2, real)
        if self.name != "r2":
            return -xp.sqrt(error) if "root" in self.name else -error
        offset = truth - truth[0]
        variance = _mean(xp, (offset - _mean(xp, offset, real)) ** 2, real)
        return xp.where(variance > 0, 1 - _ratio(xp, error, variance), error == 0)


def _ratio(xp: Any, numerator: Any, denominator: Any) -> Any:
    return xp.where(denominator > 0, numerator / xp.where(denominator > 0, denominator, 1), 0)


def _mean(xp: Any, values: Any, real: Any) -> Any:
    return xp.where(real[:, None], values, 0).sum(axis=0) / real.sum()


def _area_under_curve(xp: Any, chance: Any, member: Any) -> Any:
    """The share of (negative, positive) pairs in the right order; a tie counts half."""
    ordered = 0
    for negatives_first in (True, False):
        key = chance if negatives_first else -chance
        # Equal chances keep their order, so one pass counts each tie as won and one as lost.
        first = xp.argsort(member[1], stable=True)
        order = first[xp.argsort(key[first], axis=0, stable=True)]
        pairs = (xp.cumsum(member[0][order], axis=0) * member[1][order]).sum(axis=0)
        ordered = ordered + (pairs if negatives_first else -pairs)
    return 0.5 + ordered / (2.0 * member[0].sum() * member[1].sum())


def find_metric(scoring: Any, target: Target) -> Metric | None:
    """The metric that `scoring` names, or None if only scikit-learn can compute it."""
    if not isinstance(scoring, str):
        return scoring if isinstance(scoring, Metric) else None
    name = _ALIASES.get(scoring, scoring)
    if target.classes is None:
        if name in _OF_LABELS + _OF_PROBABILITIES:
            raise ValueError(f"scoring={scoring!r} is for classes, but the estimator regresses.")
        return Metric(name, 0) if name in _OF_NUMBERS else None
    if name not in _OF_LABELS + _OF_PROBABILITIES:
        return None
    classes = target.classes.tolist()
    if name in (*_PER_CLASS, "roc_auc") and len(classes) > 2:
        other = "roc_auc_ovr" if name == "roc_auc" else f"{name}_macro"
        raise ValueError(
            f"scoring={scoring!r} is for two classes, but y has {len(classes)}. Use {other!r}."
        )
    return Metric(name, len(classes), 0 if name in _PER_CLASS and classes[0] == 1 else 1)
