"""Spreading independent work over cores or devices."""

import itertools
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, ThreadPoolExecutor, wait
from typing import Any, TypeVar

import jax
import joblib

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

THREADS_PER_GPU = 2  # one compiles while the other keeps the device busy

_worker = threading.local()


def current_device() -> Any:
    """Return the device that this thread's programs run on."""
    chosen = jax.default_device.value
    if chosen is None or isinstance(chosen, str):
        return jax.local_devices(backend=chosen)[0]
    return chosen


def lanes() -> list[Any]:
    """Return a ``jax.default_device`` for each thread that is worth running."""
    chosen, on_cpu = jax.default_device.value, current_device().platform == "cpu"
    # JAX keeps its traces by this setting, so with one device the caller's stays.
    devices = [chosen] if chosen or jax.local_device_count() == 1 else jax.local_devices()
    count = max(joblib.cpu_count(), len(devices)) if on_cpu else THREADS_PER_GPU * len(devices)
    return list(itertools.islice(itertools.cycle(devices), count))


def stop_if_cancelled() -> None:
    """Raise in a worker whose results are no longer wanted."""
    if hasattr(_worker, "cancelled") and _worker.cancelled.is_set():
        raise CancelledError


def in_parallel(function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """Yield ``function(item)`` for each item, as they finish, using every core or device.

    Items are drawn only as workers come free. An error or Ctrl-C stops the running searches.
    """
    devices = lanes()
    unclaimed: queue.SimpleQueue[Any] = queue.SimpleQueue()
    for device in devices:
        unclaimed.put(device)
    cancelled = threading.Event()

    def claim_device() -> None:
        _worker.device, _worker.cancelled = unclaimed.get(), cancelled

    def work(item: Item) -> Outcome:
        stop_if_cancelled()
        with jax.default_device(_worker.device):
            return function(item)

    waiting = iter(items)
    with ThreadPoolExecutor(len(devices), "jaxmh", claim_device) as pool:
        try:
            active = {
                pool.submit(work, item) for item in itertools.islice(waiting, 2 * len(devices))
            }
            while active:
                finished, active = wait(active, return_when=FIRST_COMPLETED)
                active |= {
                    pool.submit(work, item) for item in itertools.islice(waiting, len(finished))
                }
                yield from (future.result() for future in finished)
        finally:
            cancelled.set()
