"""The compiled loop over splits and blocks of subsets."""

import functools
import threading
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from jaxmh.selection.scoring.kernels.base import Kernel, Part
from jaxmh.selection.scoring.metrics import Metric
from jaxmh.selection.scoring.splits import preprocess

_MOST_PROGRAMS = 48
_lock = threading.Lock()


class Program(NamedTuple):
    """All that selects compiled code, apart from shapes."""

    kernel: Kernel
    metric: Metric
    impute: bool
    scale: bool
    size: int = 0


class PaddedSplits(NamedTuple):
    """Row numbers, padded with -1. The first axis of each array counts splits."""

    train: Any
    test: Any
    counts: Any  # (splits, 2): the real training and test rows
    hints: tuple[Any, ...]


def run_program(program: Program, platform: str, *arguments: Any) -> jax.Array:
    """Call `_scores`, compiled. Only the latest programs are kept, since each holds memory."""
    shapes = tuple(leaf.shape for leaf in jax.tree.leaves(arguments))
    with _lock:  # threads that ask at once then share one compilation
        compiled = _jitted(program, platform, shapes)
    return compiled(*arguments)


@functools.lru_cache(_MOST_PROGRAMS)
def _jitted(program: Program, platform: str, shapes: Any) -> Any:
    # Level 1 compiles a fifth faster, and runs as fast.
    options = {"xla_backend_optimization_level": 1} if platform == "cpu" else None
    return jax.jit(functools.partial(_scores, program), compiler_options=options)


def _scores(
    program: Program,
    tables: jax.Array,  # (tables, rows, columns)
    masks: jax.Array,  # (tables, blocks, columns, subsets)
    targets: jax.Array,
    splits: PaddedSplits,
    used: jax.Array,  # how many tables, splits and blocks are real
) -> jax.Array:
    """Return (tables, blocks, subsets, splits) scores. Padding along `used` costs no time."""
    kernel, metric, impute, scale, size = program

    def score_split(index: jax.Array, scores: jax.Array) -> jax.Array:
        table, split = lax.div(index, used[1]), lax.rem(index, used[1])
        train_rows, test_rows, counts, hints = jax.tree.map(lambda array: array[split], splits)
        train_count, test_count = counts.astype(int)
        is_train, is_test = train_rows >= 0, test_rows >= 0
        # Padding repeats a training row, which moves no minimum or maximum.
        train_rows = jnp.where(is_train, train_rows, train_rows[0])
        train, test = tables[table, train_rows], tables[table, test_rows]
        if impute:
            train = jnp.where(is_train[:, None], train, jnp.nan)
        train, test = preprocess(train, test, impute=impute, scale=scale)
        part = Part(train, test, targets[train_rows], train_count, test_count, hints)
        predict = kernel.fit(part, masks[table], used[2], metric, size)
        truth = targets[test_rows]

        def score_block(block: jax.Array, scores: jax.Array) -> jax.Array:
            predicted, fitted = predict(block)
            score = jnp.where(fitted, metric(predicted, truth, is_test), jnp.nan)
            return lax.dynamic_update_slice(
                scores, score[None, None, :, None], (table, block, 0, split)
            )

        return lax.fori_loop(0, used[2], score_block, scores)

    scores = jnp.zeros((*masks.shape[:2], masks.shape[3], len(splits.train)))
    return lax.fori_loop(0, used[0] * used[1], score_split, scores)
