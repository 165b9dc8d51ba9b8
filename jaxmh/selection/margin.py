"""A smooth stand-in for balanced accuracy."""

from dataclasses import dataclass
from typing import Any

from jaxmh.selection.scoring.metrics import Metric


@dataclass(frozen=True)
class BalancedMargin(Metric):
    """Balanced accuracy in which a row counts by the true class's lead over the strongest other.

    A narrow win earns a little over half a point and a narrow loss a little under, so one
    neighbour more or less moves the score little, and a search finds less noise to fit.
    """

    @property
    def needs_probabilities(self) -> bool:
        return True

    def __call__(self, predicted: Any, truth: Any, real: Any) -> Any:
        xp = predicted.__array_namespace__()
        member = (truth == xp.arange(self.classes)[:, None]) & real  # (classes, rows)
        own = xp.where(member[:, :, None], predicted, 0).sum(axis=0)
        rival = xp.where(member[:, :, None], 0, predicted).max(axis=0)
        share = (1 + own - rival) / 2
        # Halfway between that share and the chance that it wins a vote of five.
        credit = (share + share**3 * (10 - 15 * share + 6 * share**2)) / 2
        counts = member.sum(axis=1, keepdims=True)
        weight = (member / xp.maximum(counts, 1)).sum(axis=0) / (counts > 0).sum()
        return (weight[:, None] * credit).sum(axis=0)
