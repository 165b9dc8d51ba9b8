"""Quadratic discriminant analysis."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxmh.selection.scoring.encoding import Target
from jaxmh.selection.scoring.kernels.base import (
    Kernel,
    Part,
    Predict,
    class_means,
    decide,
    log_priors,
    next_step,
    product,
)
from jaxmh.selection.scoring.metrics import Metric
from jaxmh.selection.scoring.splits import Split

_SHARED_COLUMNS = 256  # up to here, all subsets read one covariance matrix per class


@dataclass(frozen=True)
class Quadratic(Kernel):
    """Each subset factors its part of each class's covariance matrix.

    The matrix is mixed with the identity (`reg_param`) or, with `eigen`, with the identity times
    the subset's mean variance (`shrinkage`).
    """

    mix: float
    tol: float
    priors: tuple[float, ...] | None
    eigen: bool

    block = 4

    def is_accurate_on(self, values: np.ndarray) -> bool:
        """Whether the rounding of a covariance matrix stays far below its least eigenvalue."""
        if self.eigen and self.mix > 1e-8:
            return True
        varying = values[:, np.fmax.reduce(values) > np.fmin.reduce(values)]
        return bool((np.nanvar(varying, axis=0) < 1e13 * max(self.mix, self.tol)).all())

    def route(self, sizes: np.ndarray, columns: int) -> tuple[np.ndarray, np.ndarray]:
        own_table = np.full(len(sizes), columns > _SHARED_COLUMNS)
        return own_table, np.minimum(next_step(sizes, 12, 2), columns)

    def prepare(
        self, values: np.ndarray, target: Target, splits: list[Split], metric: Metric, scale: bool
    ) -> list[tuple[Any, ...]]:
        for train, _ in splits:
            single = np.flatnonzero(np.bincount(target.values[train]) == 1)
            if len(single):
                label = target.labels[target.values == single[0]][0]
                raise ValueError(
                    f"Class {label} has only one row in a training part, so QDA has no "
                    "covariance for it. Drop the class, or use another estimator."
                )
        return super().prepare(values, target, splits, metric, scale)

    def fit(
        self, part: Part, masks: jax.Array, blocks: jax.Array, metric: Metric, size: int
    ) -> Predict:
        if not self.eigen and size // 2 > max(len(part.train), 12):  # no class has enough rows
            shape = (metric.classes, len(part.test), masks.shape[2])
            return lambda block: (decide(jnp.zeros(shape), metric), False)
        member, counts, means = class_means(part, metric.classes)
        centred = part.train - means[part.targets]
        scatter = lax.map(lambda rows: product(centred.T * rows, centred), member)
        covariances = scatter / counts.clip(1)[:, None, None]
        deviations = part.test.T - means[:, :, None]  # (classes, columns, rows)
        prior = log_priors(self.priors, counts)
        identity = jnp.eye(size)

        def fit_subset(mask: jax.Array) -> tuple[jax.Array, jax.Array]:
            kept, columns = lax.top_k(mask.astype(jnp.float32), size)
            kept, count = kept > 0, mask.sum()
            # Padding and absent classes get the identity matrix, which changes nothing.
            live = (counts > 0)[:, None, None] & kept & kept[:, None]
            matrix = jnp.where(live, covariances[:, columns[:, None], columns], 0)
            level = matrix.trace(axis1=1, axis2=2)[:, None, None] / count if self.eigen else 1
            matrix = (1 - self.mix) * matrix + self.mix * level * identity
            factor = _cholesky(jnp.where(live, matrix, identity))
            fitted = jnp.isfinite(factor[:, -1, -1])
            # scikit-learn refuses an eigenvalue below `tol`, and its SVD more columns than rows.
            if self.eigen or self.mix <= self.tol:
                shifted = _cholesky(jnp.where(live, matrix - self.tol * identity, identity))
                fitted &= jnp.isfinite(shifted[:, -1, -1])
            if not self.eigen:
                fitted &= (counts == 0) | (counts >= count)
            start = jnp.broadcast_to(identity * kept, factor.shape)
            whiten = lax.linalg.triangular_solve(factor, start, left_side=True, lower=True)
            distance = (product(whiten, deviations[:, columns]) ** 2).sum(axis=1)
            constant = prior - jnp.log(factor.diagonal(axis1=1, axis2=2)).sum(axis=1)
            return constant[:, None] - 0.5 * distance, fitted.all()

        def predict(block: jax.Array) -> tuple[jax.Array, jax.Array]:
            log_joint, fitted = jax.vmap(fit_subset, 1, -1)(masks[block])
            return decide(log_joint, metric), fitted

        return predict


def _cholesky(matrix: jax.Array) -> jax.Array:
    return lax.linalg.cholesky(matrix, symmetrize_input=False)
