"""Running a kernel: padding to a few shapes, and sharing the work among threads."""

import functools
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import joblib
import numpy as np

from jaxmh.engine.parallel import current_device
from jaxmh.selection.scoring.encoding import Target
from jaxmh.selection.scoring.kernels.base import Kernel
from jaxmh.selection.scoring.metrics import Metric
from jaxmh.selection.scoring.program import PaddedSplits, Program, run_program
from jaxmh.selection.scoring.splits import Split

_SPLITS_PER_CALL = 8
_MASKS_PER_CALL = 512
_TABLES_PER_CALL = 32
_CELLS_PER_CALL = 1 << 23  # bounds the largest arrays of one call


class _Job(NamedTuple):
    """One call of a compiled program."""

    own_tables: bool
    size: int
    subsets: np.ndarray
    splits: range


class DeviceScorer:
    """Scores masks with a kernel.

    A subset is either a mask over the whole table, or gets a table of its own columns. That
    choice and every shape follow from its size alone, so its batch cannot change its rounding.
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
        self._program = Program(kernel, metric, bool(np.isnan(values).any()), scale)
        self._values = values
        self._rows, self._columns = _round_up(len(values), 64), _round_up(values.shape[1], 4)
        self._targets = _padded(target.values, (self._rows,))
        self._split_count = len(splits)
        train, test = zip(*splits, strict=True)
        hints = zip(*kernel.prepare(values, target, splits, metric, scale), strict=True)
        counts = tuple(np.array([len(part) for part in split]) for split in splits)
        self._splits = PaddedSplits(
            _stack(train, 16), _stack(test), _stack(counts), tuple(map(_stack, hints))
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_whole_table"}

    @functools.cached_property
    def _whole_table(self) -> jax.Array:
        return jax.device_put(_padded(self._values[None], (1, self._rows, self._columns)))

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        """Return the (masks, splits) scores."""
        scores = np.empty((len(masks), self._split_count))
        device = current_device()

        def run(job: _Job) -> None:
            with (
                jax.enable_x64(True),
                jax.default_device(device),
                jax.numpy_rank_promotion("allow"),
                jax.numpy_dtype_promotion("standard"),
            ):
                found = self._run(job, masks[job.subsets], device.platform)
            scores[job.subsets, job.splits.start : job.splits.stop] = found

        jobs = list(self._plan(masks, _cores()))
        list((map if min(_cores(), len(jobs)) == 1 else _threads().map)(run, jobs))
        return scores

    def _plan(self, masks: np.ndarray, workers: int) -> Iterator[_Job]:
        kernel = self._program.kernel
        owns, sizes = kernel.route(np.count_nonzero(masks, axis=1), masks.shape[1])
        for own, size in set(zip(owns.tolist(), sizes.tolist(), strict=True)):
            chosen = np.flatnonzero((owns == own) & (sizes == size))
            unit = 1 if own else kernel.block
            units = -(-len(chosen) // unit)
            capacity = self._table_capacity(size) if own else self._block_capacity()
            step = unit * min(capacity, -(-units // workers))
            # Workers that the subsets leave idle share the splits.
            stride = min(_SPLITS_PER_CALL, -(-self._split_count // -(-workers // units)))
            for start in range(0, len(chosen), step):
                for first in range(0, self._split_count, stride):
                    splits = range(self._split_count)[first : first + stride]
                    yield _Job(own, size, chosen[start : start + step], splits)

    def _table_capacity(self, columns: int) -> int:
        return max(min((1 << 18) // (self._rows * columns), _TABLES_PER_CALL), 1)

    def _block_capacity(self) -> int:
        outputs = max(self._program.metric.classes, 1) * self._splits.test.shape[1]
        masks = min(_MASKS_PER_CALL, _CELLS_PER_CALL // max(outputs, self._columns))
        return max(masks // self._program.kernel.block, 1)

    def _run(self, job: _Job, masks: np.ndarray, platform: str) -> np.ndarray:
        tables: Any
        if job.own_tables:
            tables = np.zeros((self._table_capacity(job.size), self._rows, job.size))
            blocks = np.zeros((len(tables), 1, job.size, 1), bool)
            for index, columns in enumerate(map(np.flatnonzero, masks)):
                tables[index, : len(self._values), : len(columns)] = self._values[:, columns]
                blocks[index, 0, : len(columns)] = True
            used = [len(masks), len(job.splits), 1]
        else:
            tables, width = self._whole_table, self._program.kernel.block
            padded = _padded(masks, (self._block_capacity() * width, self._columns))
            blocks = padded.reshape(1, -1, width, self._columns).swapaxes(2, 3)
            used = [1, len(job.splits), -(-len(masks) // width)]
        window = slice(job.splits.start, job.splits.start + _SPLITS_PER_CALL)
        splits = jax.tree.map(lambda array: array[window], self._splits)
        program = self._program._replace(size=job.size)
        scores = run_program(
            program, platform, tables, blocks, self._targets, splits, np.array(used)
        )
        return np.asarray(scores).reshape(-1, _SPLITS_PER_CALL)[: len(masks), : len(job.splits)]


@functools.cache
def _cores() -> int:
    return joblib.cpu_count()


@functools.cache
def _threads() -> ThreadPoolExecutor:
    """One pool for all scorers: starting threads takes as long as scoring a small batch."""
    return ThreadPoolExecutor(_cores(), "jaxmh-scoring")


def _stack(arrays: tuple[np.ndarray, ...], multiple: int = 4) -> np.ndarray:
    """Stack the splits' row numbers, with room for a full window from any split on."""
    length = max(map(len, arrays))
    if length > 2:  # leave-one-out is not padded to four times its work
        length = _round_up(length, multiple)
    shape = (len(arrays) + _SPLITS_PER_CALL - 1, length, *arrays[0].shape[1:])
    stacked = np.full(shape, -1, np.int32)
    for index, array in enumerate(arrays):
        stacked[index, : len(array)] = array
    return stacked


def _round_up(size: int, multiple: int) -> int:
    """Round up by about a sixteenth at most, so that similar tables share a compiled program."""
    step = max(multiple, 1 << max(size.bit_length() - 5, 0))
    return max(-(-size // step), 1) * step


def _padded(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    padded = np.zeros(shape, array.dtype)
    padded[tuple(map(slice, array.shape))] = array
    return padded
