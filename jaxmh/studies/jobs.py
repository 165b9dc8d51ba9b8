"""A job makes one block of runs, here or on another machine."""

import functools
import platform
import time
import traceback
from collections.abc import Generator, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from jaxmh.engine import Algorithm, HostObjective, Problem, checkpoints, in_parallel, run_block
from jaxmh.engine.parallel import current_device
from jaxmh.studies.blocks import Arrays, Record
from jaxmh.studies.runs_table import COLUMNS, MEASURE


class Job(NamedTuple):
    algorithm: Algorithm
    problem: Problem
    record: Record


class Done(NamedTuple):
    """The arrays of a block, or the error that stopped it."""

    record: Record
    arrays: Arrays
    failure: str | None = None


def run_locally(jobs: Sequence[Job]) -> Generator[Done, None, None]:
    """Yield the jobs' results as they finish."""
    yield from in_parallel(execute, [job for job in jobs if not on_host(job.problem)])
    # A user's Python function need not be safe to call from several threads.
    yield from (execute(job) for job in jobs if on_host(job.problem))


def on_host(problem: Problem) -> bool:
    return isinstance(problem.objective, HostObjective)


def execute(job: Job) -> Done:
    began = time.perf_counter()
    try:
        arrays = _arrays(*job)
    except Exception as error:  # One failing cell must not end the study.
        return failed(job.record, error)
    facts = {
        "seconds": time.perf_counter() - began,
        "finished": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "environment": {**versions(), "device": current_device().device_kind},
    }
    return Done(job.record | facts, arrays)


def failed(record: Record, error: BaseException) -> Done:
    """The first line of a failure says what went wrong; the traceback follows."""
    trace = "".join(traceback.format_exception(error))
    return Done(record, {}, f"{type(error).__name__}: {str(error).strip()}\n\n{trace}")


@functools.cache
def versions() -> dict[str, Any]:
    return {
        **{package: version(package) for package in ("jaxmh", "jax", "jaxlib", "numpy")},
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
    }


def _arrays(algorithm: Algorithm, problem: Problem, record: Record) -> Arrays:
    settings = {name: record[name] for name in ("budget", "seed", "stream", "block", "width")}
    runs = run_block(algorithm, problem, **settings)
    arrays = {
        "run": record["block"] * record["width"] + np.arange(record["width"]),
        "best": runs.fun,
        "evaluations": runs.nfev,
        "solved_at": runs.solved_at,
        "x": runs.x,
        "history": runs.history,
        "checkpoints": np.asarray(checkpoints(record["budget"], problem.dim)),
    }
    if record["problem"]["selects_features"]:
        names = getattr(problem, "feature_names", None)
        arrays["feature_names"] = np.array(
            [*map(str, range(problem.dim) if names is None else names)]
        )
    for name, values in problem.measure(runs.x).items():
        values = np.asarray(values)
        if not name.isidentifier() or name in COLUMNS:
            raise ValueError(f"{problem.name} measures {name!r}, which cannot name a new column.")
        if values.shape != runs.fun.shape or values.dtype.kind not in "biuf":
            raise ValueError(f"{problem.name} must measure one number per run as {name!r}.")
        arrays[MEASURE + name] = values
    return arrays
