"""Gaussian naive Bayes."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp

from jaxmh.selection.scoring.kernels.base import (
    Kernel,
    Part,
    Predict,
    class_means,
    decide,
    log_priors,
    product,
)
from jaxmh.selection.scoring.metrics import Metric


@dataclass(frozen=True)
class NaiveBayes(Kernel):
    """Squared deviations are shared by all subsets; a product with their precisions sums them."""

    var_smoothing: float
    priors: tuple[float, ...] | None

    def fit(
        self, part: Part, masks: jax.Array, blocks: jax.Array, metric: Metric, size: int
    ) -> Predict:
        member, counts, means = class_means(part, metric.classes)
        scatter = product(member, (part.train - means[part.targets]) ** 2)
        variances = scatter / counts.clip(1)[:, None]
        offsets = means - part.train[0]
        between = (offsets - product(counts, offsets) / part.train_count) ** 2
        overall = product(counts, variances + between) / part.train_count
        deviations = (part.test - means[:, None]) ** 2  # (classes, rows, columns)
        prior = log_priors(self.priors, counts)[:, None]

        def predict(block: jax.Array) -> tuple[jax.Array, bool]:
            mask = masks[block]
            # As in scikit-learn, the smoothing follows the subset's own widest column.
            widest = jnp.where(mask, overall[:, None], 0).max(axis=0)
            smoothed = variances[:, :, None] + jnp.where(widest > 0, self.var_smoothing * widest, 1)
            constant = prior - 0.5 * jnp.log(jnp.where(mask, smoothed, 1)).sum(axis=1)
            distance = product(deviations, jnp.where(mask, 0.5 / smoothed, 0))
            return decide(constant[:, None] - distance, metric), True

        return predict
