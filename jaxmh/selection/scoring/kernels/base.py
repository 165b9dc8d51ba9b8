"""What every kernel is given, and what it gives back."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.selection.scoring.encoding import Target
from jaxmh.selection.scoring.metrics import Metric
from jaxmh.selection.scoring.splits import Split

# Takes a block's number. Gives what the metric reads, and which of its subsets could be fitted.
Predict = Callable[[jax.Array], tuple[jax.Array, jax.Array | bool]]


class Part(NamedTuple):
    """One split, preprocessed. Rows past the counts are padding."""

    train: jax.Array  # (training rows, columns) float64
    test: jax.Array  # (test rows, columns)
    targets: jax.Array  # (training rows,)
    train_count: jax.Array
    test_count: jax.Array
    hints: tuple[jax.Array, ...]  # from `Kernel.prepare`

    @property
    def real(self) -> jax.Array:
        return jnp.arange(len(self.train)) < self.train_count

    def membership(self, classes: int) -> jax.Array:
        """(classes, training rows) indicators."""
        return (self.targets == jnp.arange(classes)[:, None]) & self.real


class Kernel:
    """An estimator that is fitted on many subsets at once. Subclasses are frozen dataclasses."""

    block = 32  # subsets that are computed side by side

    def route(self, sizes: np.ndarray, columns: int) -> tuple[np.ndarray, np.ndarray]:
        """For each subset size: whether to copy the subset out of the table, and `fit`'s `size`."""
        padded = next_step(sizes, 64, 4)
        own_table = 8 * padded <= columns
        return own_table, np.where(own_table, padded, 0)

    def prepare(
        self, values: np.ndarray, target: Target, splits: list[Split], metric: Metric, scale: bool
    ) -> list[tuple[Any, ...]]:
        """Work that all subsets share: for each split, arrays of row numbers, padded with -1."""
        return [()] * len(splits)

    def fit(
        self, part: Part, masks: jax.Array, blocks: jax.Array, metric: Metric, size: int
    ) -> Predict:
        """Fit the first `blocks` blocks of `masks`, shaped (blocks, columns, subsets)."""
        raise NotImplementedError


def next_step(sizes: np.ndarray, first: int, ratio: int) -> np.ndarray:
    """Round up to a term of a geometric series."""
    steps = first * ratio ** np.arange(24, dtype=np.int64)
    return steps[np.searchsorted(steps, sizes)]


def product(left: jax.Array, right: jax.Array) -> jax.Array:
    return jnp.matmul(left, right, precision="highest")


def first_best(support: jax.Array) -> jax.Array:
    """The argmax over the leading axis; for a few classes, comparisons are much faster."""
    if len(support) > 8:
        return support.argmax(axis=0).astype(jnp.int32)
    best, label = support[0], jnp.zeros(support.shape[1:], jnp.int32)
    for index in range(1, len(support)):
        better = support[index] > best
        best, label = jnp.where(better, support[index], best), jnp.where(better, index, label)
    return label


def decide(log_joint: jax.Array, metric: Metric) -> jax.Array:
    """Turn (classes, rows, subsets) log-likelihoods into what the metric reads."""
    if metric.needs_probabilities:
        return jax.nn.softmax(log_joint, axis=0)
    return first_best(log_joint)


def log_priors(priors: tuple[float, ...] | None, counts: jax.Array) -> jax.Array:
    """Minus infinity for a class without training rows, so that it is never predicted."""
    return jnp.log(counts if priors is None else jnp.where(counts > 0, jnp.array(priors), 0))


def class_means(part: Part, classes: int) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Return the membership as numbers, the rows per class and the (classes, columns) means."""
    member = part.membership(classes).astype(float)
    counts = member.sum(axis=1)
    origin = part.train[0]  # keeps a constant column exactly constant
    return member, counts, origin + product(member, part.train - origin) / counts.clip(1)[:, None]
