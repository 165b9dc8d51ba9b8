"""Processes that call a slow Python function on many points at once."""

import contextlib
import functools
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import joblib

from jaxmh.engine.messages import whole_number
from jaxmh.optimize.objectives import Map

FAILED = float("nan"), 0.0  # the value and violation of a call that did not finish
_MOST_WORKERS = 4096


@contextlib.contextmanager
def mapper(workers: int | Map) -> Iterator[Map]:
    """Give a function like `map` that uses `workers` processes; -1 means one per core."""
    if callable(workers):
        yield workers
    elif workers == 1:
        yield map
    else:
        count = -1 if workers == -1 else whole_number("workers", workers, 1, _MOST_WORKERS)
        with joblib.Parallel(count, return_as="generator_unordered") as pool:
            yield functools.partial(_in_processes, pool)


def _in_processes(
    pool: Any, function: Callable[[Any], Any], points: Iterable[Any]
) -> Iterator[Any]:
    """Yield in order. All that has finished is yielded before an error or Ctrl-C is raised."""
    finished: dict[int, Any] = {}
    stop = None
    try:
        finished.update(pool(joblib.delayed(_caught)(function, *job) for job in enumerate(points)))
    except BaseException as error:
        stop = error
    for number in range(max(finished, default=-1) + 1):
        outcome = finished.get(number, stop)
        if isinstance(outcome, BaseException):
            stop, outcome = stop or outcome, FAILED
        yield outcome
    if stop:
        raise stop


def _caught(function: Callable[[Any], Any], number: int, x: Any) -> tuple[int, Any]:
    """joblib would drop finished values on an error, so errors travel as values."""
    try:
        return number, function(x)
    except Exception as error:
        error.add_note(f"In a worker process:\n{traceback.format_exc()}")
        return number, error
