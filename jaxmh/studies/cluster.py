"""Jobs on a Dask cluster. Everything travels with the job, so workers need no shared disk."""

import functools
import itertools
import pickle
import queue
import threading
import warnings
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from typing import Any

import jax

from jaxmh.engine.gpu import gpu_memory
from jaxmh.engine.parallel import lanes
from jaxmh.studies.blocks import Record
from jaxmh.studies.fingerprint import local_modules
from jaxmh.studies.jobs import Batch, Done, Job, execute, failed, on_host, versions

try:
    import cloudpickle
    import distributed
except ImportError:
    raise ValueError("A cluster needs Dask: pip install 'dask[distributed]'") from None

_SECONDS_BETWEEN_COUNTS = 2  # of the workers, which may join at any time

Packed = tuple[bytes, bytes, Record]  # a job with its algorithm and problem pickled


class _SchedulerGoneError(OSError):
    def __str__(self) -> str:
        return "The Dask scheduler has gone. Finished runs are saved; run again to continue."


@contextmanager
def connect(client: Any) -> Iterator["Cluster"]:
    """Use a Dask client, or make one for a scheduler's address."""
    with ExitStack() as stack:
        if isinstance(client, str):
            client = stack.enter_context(distributed.Client(client, set_as_default=False))
        yield Cluster(client)


class Cluster:
    """The workers of a Dask client, which should all have the same kind of device."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def gpu_memory(self) -> int:
        """That of a worker: the machine that plans the study may have no GPU."""
        if not _threads(self._client):
            warnings.warn("The cluster has no workers yet; waiting for some.", stacklevel=1)
        return _result(self._client.submit(gpu_memory, pure=False))

    def run(self, batches: Iterable[Batch]) -> Generator[Done, None, None]:
        """Yield the jobs' results as they finish. Dask moves the work of a worker that dies."""
        things: dict[int, object] = {}
        parcel = functools.lru_cache(maxsize=32)(lambda key: _pack(things[key]))
        waiting, active = iter(batches), dict[Any, Batch]()
        batch = next(waiting, None)
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        try:
            while batch or active:
                # Few jobs are out at once, because each carries its problem's data.
                room = 2 * max(1, _threads(self._client))
                while batch and len(active) < room:
                    things |= {id(thing): thing for job in batch for thing in job[:2]}
                    try:
                        packed = [(parcel(id(a)), parcel(id(p)), record) for a, p, record in batch]
                    except Exception as error:
                        yield from (failed(job.record, error) for job in batch)
                    else:
                        future = _submit(self._client, packed)
                        active[future] = batch
                        future.add_done_callback(finished.put)
                    batch = next(waiting, None)
                with suppress(queue.Empty):
                    future = finished.get(timeout=_SECONDS_BETWEEN_COUNTS if active else 0)
                    yield from _outcomes(future, active.pop(future))
        finally:
            if self._client.status == "running":
                self._client.cancel(list(active))


def _threads(client: Any) -> int:
    try:
        return sum(client.nthreads().values())
    except (OSError, RuntimeError, AttributeError) as error:  # each is seen as a client closes
        raise _SchedulerGoneError from error


def _pack(thing: object) -> bytes:
    """Pickle with the code from the user's own files, which a worker could not import."""
    registered = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for module in local_modules(thing):
            if module.__name__ not in registered:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(thing)


def _submit(client: Any, packed: list[Packed]) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(functools.partial(_work, packed, versions()["jaxmh"]), pure=False)


def _result(future: Any) -> Any:
    try:
        return future.result()
    except CancelledError as error:
        raise _SchedulerGoneError from error


def _outcomes(future: Any, batch: Batch) -> list[Done]:
    try:
        return _result(future)
    except _SchedulerGoneError:
        raise
    except Exception as error:  # such as a job that kills every worker it is given to
        return [failed(job.record, error) for job in batch]


# The rest runs on the workers.

_unpack = functools.lru_cache(maxsize=32)(pickle.loads)  # the same object compiles only once
_unpacking, _calling_python = threading.Lock(), threading.Lock()
_thread, _thread_numbers = threading.local(), itertools.count()


def _work(packed: list[Packed], version: str) -> list[Done]:
    if versions()["jaxmh"] != version:
        raise ValueError(f"This worker has jaxmh {versions()['jaxmh']}; the study has {version}.")
    with _unpacking:
        batch = [Job(_unpack(a), _unpack(p), record) for a, p, record in packed]
    if not hasattr(_thread, "device"):
        devices = lanes()
        _thread.device = devices[next(_thread_numbers) % len(devices)]
    one_at_a_time = _calling_python if on_host(batch[0].problem) else nullcontext()
    with jax.default_device(_thread.device), one_at_a_time:
        return execute(batch)
