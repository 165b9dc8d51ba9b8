"""Processes that call a slow Python function on many points at once."""

import contextlib
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import joblib

from jaxmh.engine.messages import whole_number
from jaxmh.optimize.objectives import Map

_MOST_WORKERS = 4096


@contextlib.contextmanager
def mapper(workers: int | Map) -> Iterator[Map]:
    """Give a function like `map` that uses `workers` processes; -1 means one per core.

    A call that fails in a process gives None, and its error is raised after the last outcome.
    """
    if callable(workers):
        yield workers
    elif workers == 1:
        yield map
    else:
        count = -1 if workers == -1 else whole_number("workers", workers, 1, _MOST_WORKERS)
        with joblib.Parallel(count, return_as="generator") as pool:

            def in_processes(
                function: Callable[[Any], Any], points: Iterable[Any]
            ) -> Iterator[Any]:
                # joblib would drop finished values on an error, so errors travel as values.
                failure = None
                for outcome in pool(joblib.delayed(_caught)(function, x) for x in points):
                    failure = failure or (outcome if isinstance(outcome, Exception) else None)
                    yield None if isinstance(outcome, Exception) else outcome
                if failure:
                    raise failure

            yield in_processes


def _caught(function: Callable[[Any], Any], x: Any) -> Any:
    try:
        return function(x)
    except Exception as error:
        error.add_note(f"In a worker process:\n{traceback.format_exc()}")
        return error
