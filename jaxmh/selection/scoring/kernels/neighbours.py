"""k nearest neighbours."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from sklearn.neighbors import NearestNeighbors

from jaxmh.engine import arrays
from jaxmh.selection.scoring.encoding import Target
from jaxmh.selection.scoring.kernels.base import Kernel, Part, Predict, first_best, product
from jaxmh.selection.scoring.kernels.nearest import (
    column_gaps,
    leading_distances,
    least_distinct,
    nearest,
)
from jaxmh.selection.scoring.metrics import Metric
from jaxmh.selection.scoring.splits import Split, preprocess

_TILE_CELLS = 1 << 17  # distances per tile, so that they stay in the processor's cache
_WITNESSES = 16  # per vote that the largest class needs
_WITNESS_CELLS = 1 << 25  # bounds the memory that they take


@dataclass(frozen=True)
class Neighbours(Kernel):
    """The distances under a block of masks are one product: column gaps times masks.

    Where one class dominates, most votes are settled without most of its rows: it has won
    once a few of them, the witnesses, are known to be nearer than enough of all other rows.
    Only the doubtful rest meets the whole training part. The answer is the same.
    """

    k: int
    power: int
    by_distance: bool

    @property
    def _majority(self) -> int:
        return self.k // 2 + 1

    def prepare(
        self, values: np.ndarray, target: Target, splits: list[Split], metric: Metric, scale: bool
    ) -> list[tuple[Any, ...]]:
        """Give each split its (witnesses of each test row, rows of the smaller classes)."""
        plain = super().prepare(values, target, splits, metric, scale)
        if self.by_distance or metric.needs_probabilities or not metric.classes:
            return plain
        largest = target.values == np.bincount(target.values).argmax()
        witnesses = _WITNESSES * self._majority
        if len(splits) > 100 or not all(
            len(train) >= 400  # below this, the time saved is less than the time to compile
            and largest[train].sum() - witnesses >= 0.65 * len(train)
            and 16 <= len(test) <= _WITNESS_CELLS / (witnesses * values.shape[1])
            for train, test in splits
        ):
            return plain
        hints = []
        for train, test in splits:
            known, asked = preprocess(values[train], values[test], impute=True, scale=scale)
            own = np.flatnonzero(largest[train])
            index = NearestNeighbors(n_neighbors=witnesses, algorithm="brute").fit(known[own])
            close = own[index.kneighbors(asked, return_distance=False)]
            hints.append((close, np.flatnonzero(~largest[train])))
        return hints

    def fit(
        self, part: Part, masks: jax.Array, blocks: jax.Array, metric: Metric, size: int
    ) -> Predict:
        train = jnp.where(part.real[:, None], part.train, jnp.inf)

        def vote(distances: jax.Array) -> jax.Array:
            return self._vote(part, distances, metric)

        if size:
            predicted = self._on_own_table(part, train, masks.sum(), vote)
        elif part.hints:
            predicted = self._by_witnesses(part, train, masks.astype(jnp.float32), blocks, vote)
        else:
            predicted = self._sweep(part, [train[:, None]], masks.astype(jnp.float32), blocks, vote)
        return lambda block: (predicted[..., block, :], True)

    def _vote(self, part: Part, distances: jax.Array, metric: Metric) -> jax.Array:
        """Each lane's class, number or class probabilities."""
        rows, distances = nearest(distances, min(self.k, len(distances)))
        weights = (rows < part.train_count).astype(float)  # there may be fewer rows than k
        if self.by_distance:
            inverse = weights / distances.astype(float) ** (1 / self.power)
            weights = jnp.where(distances[0] == 0, distances == 0, inverse)
        targets = arrays.rows(part.targets, rows)
        if not metric.classes:
            return _total(weights * targets) / _total(weights)
        votes = _total(weights[:, None] * (targets[:, None] == jnp.arange(metric.classes)[:, None]))
        return votes / _total(weights) if metric.needs_probabilities else first_best(votes)

    def _sweep(
        self,
        part: Part,
        references: list[jax.Array],
        masks: jax.Array,
        blocks: jax.Array,
        judge: Callable[..., jax.Array],
    ) -> jax.Array:
        """Judge each test row's distances to each set of reference rows.

        A set is (rows, 1, columns) if all test rows share it, else (rows, test rows, columns).
        Returns (..., test rows, blocks, subsets).
        """
        _, columns, width = masks.shape
        rows = [len(reference) for reference in references]
        # On wide tables a tile outgrows the cache, since a product of few rows is slower still.
        pairs = min(max(4 * _TILE_CELLS // columns, 512), (1 << 24) // columns)
        pairs = min(pairs, _TILE_CELLS // width)
        tile = _even_tile(len(part.test), pairs // sum(rows))

        def judge_tile(index: jax.Array, out: jax.Array) -> jax.Array:
            test = lax.dynamic_slice_in_dim(part.test, index * tile, tile)
            gaps = []
            for known in references:
                if known.shape[1] > 1:
                    known = lax.dynamic_slice_in_dim(known, index * tile, tile, axis=1)
                gaps.append(column_gaps(known, test, self.power).reshape(-1, columns))

            def judge_block(block: jax.Array, out: jax.Array) -> jax.Array:
                distances = [product(gap, masks[block]).reshape(-1, tile * width) for gap in gaps]
                return _store(out, judge(*distances), index * tile, block)

            return lax.fori_loop(0, blocks, judge_block, out)

        out = _buffer(judge, rows, (len(part.test), len(masks), width))
        return lax.fori_loop(0, -(-part.test_count // tile), judge_tile, out)

    def _on_own_table(
        self, part: Part, train: jax.Array, columns: jax.Array, vote: Callable[..., jax.Array]
    ) -> jax.Array:
        tile = _even_tile(len(part.test), max(_TILE_CELLS // (2 * len(train)), 8))
        known, asked = train.T, part.test.T

        def vote_tile(index: jax.Array, out: jax.Array) -> jax.Array:
            test = lax.dynamic_slice_in_dim(asked, index * tile, tile, axis=1)
            distances = leading_distances(known, test, columns, self.power)
            return _store(out, vote(distances), index * tile, 0)

        out = _buffer(vote, [len(train)], (len(part.test), 1, 1))
        return lax.fori_loop(0, -(-part.test_count // tile), vote_tile, out)

    def _by_witnesses(
        self,
        part: Part,
        train: jax.Array,
        masks: jax.Array,
        blocks: jax.Array,
        vote: Callable[..., jax.Array],
    ) -> jax.Array:
        witnesses, rivals = part.hints
        rival_rows = jnp.where(rivals[:, None] >= 0, train[rivals], jnp.inf)

        def is_doubtful(to_witnesses: jax.Array, to_rivals: jax.Array) -> jax.Array:
            minima = functools.reduce(jnp.minimum, jnp.split(to_witnesses, 4))
            radius = least_distinct(minima, self._majority)[-1]
            inside = (to_rivals <= radius).sum(axis=0, dtype=jnp.float32)
            return inside > self.k - self._majority

        references = [train[witnesses.T], rival_rows[:, None]]
        doubtful = self._sweep(part, references, masks, blocks, is_doubtful)
        _, columns, width = masks.shape
        flat_masks = masks.swapaxes(1, 2).reshape(-1, columns)
        real = jnp.arange(len(doubtful))[:, None] < part.test_count
        doubts = doubtful.reshape(len(real), -1) & real & flat_masks.any(axis=1)
        doubts = doubts.astype(jnp.float32)
        counts = product(doubts, jnp.ones(len(flat_masks), jnp.float32))

        def settle_row(row: jax.Array, labels: jax.Array) -> jax.Array:
            gaps = column_gaps(train, part.test[row], self.power)
            subsets = arrays.nth_set(doubts[row] > 0)
            is_doubt = jnp.arange(len(subsets)) < counts[row]
            places = jnp.where(is_doubt, subsets, len(subsets))  # the others are dropped

            def settle_block(block: jax.Array, labels: jax.Array) -> jax.Array:
                chosen = arrays.rows(flat_masks, subsets.reshape(-1, width)[block])
                found = vote(product(gaps, chosen.T))
                return labels.at[row, places.reshape(-1, width)[block]].set(found, mode="drop")

            return lax.fori_loop(0, jnp.ceil(counts[row] / width).astype(int), settle_block, labels)

        _, rows = lax.top_k(counts, len(counts))
        labels = jnp.full(doubts.shape, part.targets[witnesses[0, 0]])
        labels = lax.fori_loop(
            0, (counts > 0).sum(), lambda i, out: settle_row(rows[i], out), labels
        )
        return labels.reshape(doubtful.shape)


def _total(terms: jax.Array) -> jax.Array:
    """Sum over the neighbours. A few additions fuse with what is around them; a sum does not."""
    return sum(terms[1:], terms[0]) if len(terms) <= 16 else terms.sum(axis=0)


def _even_tile(rows: int, most: int) -> int:
    tiles = -(-rows // max(most, 1))
    return -(-rows // tiles)


def _buffer(judge: Callable[..., jax.Array], rows: list[int], shape: tuple[int, ...]) -> jax.Array:
    lane = jax.eval_shape(judge, *(jax.ShapeDtypeStruct((n, 1), jnp.float32) for n in rows))
    return jnp.zeros(lane.shape[:-1] + shape, lane.dtype)


def _store(out: jax.Array, lanes: jax.Array, row: jax.Array, block: Any) -> jax.Array:
    """A tile that overhangs the end is moved back, exactly as the slice that it came from."""
    leading = lanes.shape[:-1]
    tile = lanes.reshape(*leading, -1, 1, out.shape[-1])
    return lax.dynamic_update_slice(out, tile, (*[0] * len(leading), row, block, 0))
