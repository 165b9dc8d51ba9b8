"""Jobs on a Dask cluster. Everything travels with the job, so workers need no shared disk."""

import functools
import itertools
import pickle
import queue
import threading
import warnings
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from typing import Any

import jax

from jaxmh.engine.parallel import lanes
from jaxmh.studies.blocks import Record
from jaxmh.studies.fingerprint import local_modules
from jaxmh.studies.jobs import Done, Job, execute, failed, on_host, versions

try:
    import cloudpickle
    import distributed
except ImportError:
    raise ValueError("A cluster needs Dask: pip install 'dask[distributed]'") from None

_SECONDS_BETWEEN_COUNTS = 2  # of the workers, which may join at any time
_GONE = "The Dask scheduler has gone. Finished runs are saved; run again to continue."


def run_on_cluster(jobs: Sequence[Job], client: Any) -> Generator[Done, None, None]:
    """Yield the jobs' results as they finish. Dask moves the work of a worker that dies."""
    things = {id(thing): thing for job in jobs for thing in (job.algorithm, job.problem)}
    parcel = functools.lru_cache(maxsize=32)(lambda key: _pack(things[key]))
    waiting, active = deque(jobs), dict[Any, Job]()
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    with _connected(client) as client:
        try:
            while waiting or active:
                # Few jobs are out at once, because each carries its problem's data.
                room = 2 * max(1, _threads(client))
                while waiting and len(active) < room:
                    job = waiting.popleft()
                    try:
                        parcels = parcel(id(job.algorithm)), parcel(id(job.problem))
                    except Exception as error:
                        yield failed(job.record, error)
                    else:
                        future = _submit(client, parcels, job.record)
                        active[future] = job
                        future.add_done_callback(finished.put)
                with suppress(queue.Empty):
                    future = finished.get(timeout=_SECONDS_BETWEEN_COUNTS)
                    yield _outcome(future, active.pop(future))
        finally:
            if client.status == "running":
                client.cancel(list(active))


@contextmanager
def _connected(client: Any) -> Iterator[Any]:
    with ExitStack() as stack:
        if isinstance(client, str):
            client = stack.enter_context(distributed.Client(client, set_as_default=False))
        if not _threads(client):
            warnings.warn("The cluster has no workers yet; waiting for some.", stacklevel=1)
        yield client


def _threads(client: Any) -> int:
    try:
        return sum(client.nthreads().values())
    except (OSError, RuntimeError, AttributeError) as error:  # each is seen as a client closes
        raise OSError(_GONE) from error


def _pack(thing: object) -> bytes:
    """Pickle with the code from the user's own files, which a worker could not import."""
    registered = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for module in local_modules(thing):
            if module.__name__ not in registered:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(thing)


def _submit(client: Any, parcels: tuple[bytes, bytes], record: Record) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_work, *parcels, record, versions()["jaxmh"], pure=False)


def _outcome(future: Any, job: Job) -> Done:
    try:
        return future.result()
    except CancelledError as error:
        raise OSError(_GONE) from error
    except Exception as error:  # such as a job that kills every worker it is given to
        return failed(job.record, error)


# The rest runs on the workers.

_unpack = functools.lru_cache(maxsize=32)(pickle.loads)  # the same object compiles only once
_unpacking, _calling_python = threading.Lock(), threading.Lock()
_thread, _thread_numbers = threading.local(), itertools.count()


def _work(algorithm: bytes, problem: bytes, record: Record, version: str) -> Done:
    if versions()["jaxmh"] != version:
        raise ValueError(f"This worker has jaxmh {versions()['jaxmh']}; the study has {version}.")
    with _unpacking:
        job = Job(_unpack(algorithm), _unpack(problem), record)
    if not hasattr(_thread, "device"):
        devices = lanes()
        _thread.device = devices[next(_thread_numbers) % len(devices)]
    one_at_a_time = _calling_python if on_host(job.problem) else nullcontext()
    with jax.default_device(_thread.device), one_at_a_time:
        return execute(job)
