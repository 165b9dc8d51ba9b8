"""k nearest neighbours."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import lax

from jaxmh.selection.scoring.kernels.base import Kernel, Part, Predict, first_best, product
from jaxmh.selection.scoring.metrics import Metric


@dataclass(frozen=True)
class Neighbours(Kernel):
    k: int
    power: int
    by_distance: bool

    def fit(
        self, part: Part, masks: jax.Array, blocks: jax.Array, metric: Metric, size: int
    ) -> Predict:
        rows, columns = part.train.shape
        width = masks.shape[2]
        tile = 1
        while 2 * tile * rows * max(width, columns) <= 1 << 16 and len(part.test) % (2 * tile) == 0:
            tile *= 2
        k = jnp.minimum(self.k, part.train_count)
        if metric.classes:
            ballots = part.membership(metric.classes).astype(jnp.float32)
        else:
            ballots = part.targets[None]

        def do_tile(index: jax.Array, out: jax.Array) -> jax.Array:
            test = lax.dynamic_slice_in_dim(part.test, index * tile, tile)
            gaps = jnp.minimum(abs(part.train[:, None] - test) ** self.power, 1e28)
            gaps = jnp.where(part.real[:, None, None], gaps, 1e32).astype(jnp.float32)

            def do_block(block: jax.Array, out: jax.Array) -> jax.Array:
                d = product(gaps.reshape(-1, columns), masks[block].astype(jnp.float32))
                d = d.reshape(rows, -1)

                def step(_: jax.Array, t: jax.Array) -> jax.Array:
                    following = jnp.where(d > t, d, jnp.inf).min(axis=0)
                    return jnp.where((d <= t).sum(axis=0, dtype=jnp.int32) < k, following, t)

                t = lax.fori_loop(1, k, step, d.min(axis=0))
                below, at = (d < t).sum(axis=0), (d == t).sum(axis=0)
                w = (d < t) * at + (d == t) * (k - below)
                if self.by_distance:
                    w = jnp.where(d.min(axis=0) == 0, d == 0, w / d ** (1 / self.power))
                w = w.astype(ballots.dtype)
                votes = product(ballots, w).astype(float) / w.sum(axis=0)
                votes = votes.reshape(1, -1, tile, width)
                return lax.dynamic_update_slice(out, votes, (block, 0, index * tile, 0))

            return lax.fori_loop(0, blocks, do_block, out)

        out = jnp.zeros((len(masks), len(ballots), len(part.test), width))
        out = lax.fori_loop(0, -(-part.test_count // tile), do_tile, out)

        def predict(block: jax.Array) -> tuple[jax.Array, bool]:
            if not metric.classes:
                return out[block, 0], True
            return out[block] if metric.needs_probabilities else first_best(out[block]), True

        return predict
