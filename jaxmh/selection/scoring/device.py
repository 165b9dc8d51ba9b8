"""Running a kernel: padding to a few shapes, the compiled loop over splits, and threads."""

import functools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import joblib
import numpy as np
from jax import lax

from jaxmh.selection.scoring.encoding import Target
from jaxmh.selection.scoring.kernels.base import Kernel, Part
from jaxmh.selection.scoring.metrics import Metric
from jaxmh.selection.scoring.splits import Split, preprocess

_SPLITS_PER_CALL = 16
_MASKS_PER_CALL = 512
_TABLES_PER_CALL = 32
_CELLS_PER_CALL = 1 << 23  # bounds the largest arrays of one call


class _Splits(NamedTuple):
    """Row numbers of some splits, padded to one shape."""

    train: Any  # (splits, training rows)
    test: Any  # (splits, test rows)
    counts: Any  # (splits, 2): the real rows of each


class _Program(NamedTuple):
    """All that selects compiled code, apart from shapes."""

    kernel: Kernel
    metric: Metric
    impute: bool
    scale: bool
    size: int = 0


@functools.partial(jax.jit, static_argnums=0)
def _score(
    program: _Program,
    tables: jax.Array,  # (tables, rows, columns)
    masks: jax.Array,  # (tables, blocks, columns, subsets)
    targets: jax.Array,
    splits: _Splits,
    used: jax.Array,  # how many tables, splits and blocks are real
) -> jax.Array:
    """Return (tables, blocks, subsets, splits) scores. Padding along `used` costs no time."""
    kernel, metric, impute, scale, size = program

    def score_split(index: jax.Array, scores: jax.Array) -> jax.Array:
        table, split = lax.div(index, used[1]), lax.rem(index, used[1])
        train_rows, test_rows = splits.train[split], splits.test[split]
        train_count, test_count = splits.counts[split]
        train, test = tables[table, train_rows], tables[table, test_rows]
        if impute:
            train = jnp.where(jnp.arange(len(train))[:, None] < train_count, train, jnp.nan)
        train, test = preprocess(train, test, impute=impute, scale=scale)
        part = Part(train, test, targets[train_rows], train_count, test_count)
        predict = kernel.fit(part, masks[table], used[2], metric, size)
        truth, real = targets[test_rows], jnp.arange(len(test)) < test_count

        def score_block(block: jax.Array, scores: jax.Array) -> jax.Array:
            predicted, fitted = predict(block)
            score = jnp.where(fitted, metric(predicted, truth, real), jnp.nan)
            return lax.dynamic_update_slice(
                scores, score[None, None, :, None], (table, block, 0, split)
            )

        return lax.fori_loop(0, used[2], score_block, scores)

    scores = jnp.zeros((*masks.shape[:2], masks.shape[3], len(splits.train)))
    return lax.fori_loop(0, used[0] * used[1], score_split, scores)


class DeviceScorer:
    """Scores masks with a kernel.

    A subset's route and shapes follow from its own size alone, so its batch cannot change its
    rounding. A large subset is a mask over the whole table; a small one gets a table of its own.
    """

    def __init__(
        self,
        values: np.ndarray,
        target: Target,
        splits: list[Split],
        kernel: Kernel,
        metric: Metric,
        scale: bool,
    ) -> None:
        self._program = _Program(kernel, metric, bool(np.isnan(values).any()), scale)
        self._values = values
        self._rows = _round_up(len(values), 16)
        self._targets = _padded(target.values, (self._rows,))
        self._split_count = len(splits)
        self._splits = _pad_splits(splits)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_whole_table"}

    @functools.cached_property
    def _whole_table(self) -> jax.Array:
        shape = (1, self._rows, _round_up(self._values.shape[1], 4))
        return jax.device_put(_padded(self._values[None], shape))

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        """Return the (masks, splits) scores."""
        scores = np.empty((len(masks), self._split_count))
        workers = _cores()
        jobs = list(self._plan(masks, workers))

        def run(job: tuple[Callable[..., Any], np.ndarray, int, range]) -> None:
            route, chosen, size, splits = job
            with _jax_settings():
                scores[chosen, splits.start : splits.stop] = route(masks[chosen], size, splits)

        if workers == 1 or len(jobs) == 1:
            for job in jobs:
                run(job)
        else:
            with ThreadPoolExecutor(workers) as pool:
                list(pool.map(run, jobs))
        return scores

    def _plan(self, masks: np.ndarray, workers: int) -> Iterator[Any]:
        kernel = self._program.kernel
        sizes = np.count_nonzero(masks, axis=1)
        own = 16 * 4 ** np.searchsorted(16 * 4 ** np.arange(12), sizes)
        gathered = own <= kernel.gather_share * masks.shape[1]
        routes = np.where(gathered, -own, kernel.variant(sizes))
        for route in np.unique(routes).tolist():
            chosen = np.flatnonzero(routes == route)
            if route < 0:
                method, unit, most = self._on_own_tables, 1, self._table_capacity(-route)
            else:
                method, unit, most = self._on_whole_table, kernel.block, self._block_capacity()
            units = -(-len(chosen) // unit)
            step = unit * min(most, -(-units // workers))
            for start in range(0, len(chosen), step):
                for first in range(0, self._split_count, _SPLITS_PER_CALL):
                    splits = range(first, min(first + _SPLITS_PER_CALL, self._split_count))
                    yield method, chosen[start : start + step], abs(route), splits

    def _table_capacity(self, columns: int) -> int:
        return int(np.clip((1 << 18) // (self._rows * columns), 1, _TABLES_PER_CALL))

    def _block_capacity(self) -> int:
        outputs = max(self._program.metric.classes, 1) * self._splits.test.shape[1]
        masks = min(_MASKS_PER_CALL, _CELLS_PER_CALL // max(outputs, self._values.shape[1]))
        return max(masks // self._program.kernel.block, 1)

    def _on_whole_table(self, masks: np.ndarray, size: int, splits: range) -> np.ndarray:
        width, columns = self._program.kernel.block, self._whole_table.shape[2]
        padded = _padded(masks, (self._block_capacity() * width, columns))
        blocks = padded.reshape(1, -1, width, columns).swapaxes(2, 3)
        used = (1, len(splits), -(-len(masks) // width))
        return self._run(self._whole_table, blocks, size, splits, used)[: len(masks)]

    def _on_own_tables(self, masks: np.ndarray, size: int, splits: range) -> np.ndarray:
        tables = np.zeros((self._table_capacity(size), self._rows, size))
        kept = np.zeros((len(tables), 1, size, 1), bool)
        for index, columns in enumerate(map(np.flatnonzero, masks)):
            tables[index, : len(self._values), : len(columns)] = self._values[:, columns]
            kept[index, 0, : len(columns)] = True
        return self._run(tables, kept, size, splits, (len(masks), len(splits), 1))[: len(masks)]

    def _run(
        self, tables: Any, masks: np.ndarray, size: int, splits: range, used: tuple[int, int, int]
    ) -> np.ndarray:
        window = slice(splits.start, splits.start + _SPLITS_PER_CALL)
        some = _Splits(*(array[window] for array in self._splits))
        program = self._program._replace(size=size)
        scores = _score(program, tables, masks, self._targets, some, np.array(used))
        return np.asarray(scores).reshape(-1, _SPLITS_PER_CALL)[:, : len(splits)]


def _jax_settings() -> Any:
    return jax.enable_x64(True)


@functools.cache
def _cores() -> int:
    return joblib.cpu_count()


def _pad_splits(splits: list[Split]) -> _Splits:
    counts = np.array([(len(train), len(test)) for train, test in splits])
    total = len(splits) + _SPLITS_PER_CALL - 1
    widths = _round_up(counts[:, 0].max(), 16), _round_up(counts[:, 1].max(), 8)
    train, test = (np.zeros((total, width), np.int32) for width in widths)
    for index, (train_rows, test_rows) in enumerate(splits):
        train[index], test[index] = (
            np.resize(train_rows, widths[0]),
            np.resize(test_rows, widths[1]),
        )
    return _Splits(train, test, _padded(counts, (total, 2)))


def _round_up(size: int, multiple: int) -> int:
    """Round up by at most an eighth, so that similar tables share a compiled program."""
    step = max(multiple, 1 << max(int(size).bit_length() - 4, 0))
    return -(-int(size) // step) * step


def _padded(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    padded = np.zeros(shape, array.dtype)
    padded[tuple(map(slice, array.shape))] = array
    return padded
