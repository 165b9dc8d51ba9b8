"""Scores already computed, so that no subset is scored twice."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import numpy as np

MAX_BYTES = 128 << 20
_ENTRY_BYTES = 200  # a key, a bytes object and their place in the dictionary


class ScoreCache:
    """Maps masks to their scores on each split, dropping the oldest when full. Thread-safe."""

    def __init__(self, splits: int) -> None:
        self._splits = splits
        self._capacity = MAX_BYTES // (_ENTRY_BYTES + 8 * splits)
        self._scores: OrderedDict[bytes, bytes] = OrderedDict()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return ScoreCache, (self._splits,)  # a copy starts empty

    def __len__(self) -> int:
        return len(self._scores)

    def fetch(self, masks: np.ndarray, compute: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Return (masks, splits) scores, calling `compute` on the distinct new masks."""
        keys = _keys(masks)
        with self._lock:
            found = {key: self._scores[key] for key in keys if key in self._scores}
        new = {key: row for row, key in enumerate(keys) if key not in found}
        if new:
            computed = dict(zip(new, _row_bytes(compute(masks[list(new.values())])), strict=True))
            found |= computed
            with self._lock:
                self._scores.update(computed)
                while len(self._scores) > self._capacity:
                    self._scores.popitem(last=False)
        joined = bytearray().join(found[key] for key in keys)
        return np.frombuffer(joined).reshape(len(masks), self._splits)


def _keys(masks: np.ndarray) -> list[bytes]:
    packed = np.packbits(masks, axis=1)
    keys = _row_bytes(packed)
    return keys if packed.shape[1] <= 32 else [hashlib.sha256(key).digest() for key in keys]


def _row_bytes(array: np.ndarray) -> list[bytes]:
    row: Any = np.dtype((np.void, array.shape[1] * array.itemsize))
    return np.ascontiguousarray(array).view(row).ravel().tolist()
