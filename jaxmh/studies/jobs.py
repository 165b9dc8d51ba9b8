"""A job makes one block of runs, here or on another machine."""

import functools
import platform
import time
import traceback
from collections.abc import Generator, Iterable
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxmh.engine import Algorithm, HostObjective, Problem, Runs, checkpoints, in_parallel
from jaxmh.engine.blocks import block_seeds, make_rules, run_block
from jaxmh.engine.gpu import gpu_memory
from jaxmh.engine.parallel import current_device, stop_if_cancelled
from jaxmh.engine.rules import Rules
from jaxmh.engine.stack import run_stack
from jaxmh.studies.blocks import MEASURE, Arrays, Record
from jaxmh.studies.fingerprint import is_users_file
from jaxmh.studies.runs_table import COLUMNS

_PLACE = ("seed", "stream", "block", "width")  # what fixes the random numbers of a block


class Job(NamedTuple):
    algorithm: Algorithm
    problem: Problem
    record: Record

    def rules(self) -> Rules:
        return make_rules(self.algorithm, self.problem, self.record["budget"])


class Done(NamedTuple):
    """The arrays of a block, or the error that stopped it."""

    record: Record
    arrays: Arrays
    failure: str | None = None


Batch = list[Job]  # runs as one program


class ThisMachine:
    """Works with every core or GPU here. `cluster.Cluster` is its counterpart."""

    gpu_memory = staticmethod(gpu_memory)

    def run(self, batches: Iterable[Batch]) -> Generator[Done, None, None]:
        """Yield the jobs' results as they finish. `batches` is gone through twice."""
        for outcomes in in_parallel(execute, (b for b in batches if not on_host(b[0].problem))):
            yield from outcomes
        # A user's Python function need not be safe to call from several threads.
        for batch in batches:
            if on_host(batch[0].problem):
                yield from execute(batch)


def on_host(problem: Problem) -> bool:
    return isinstance(problem.objective, HostObjective)


def execute(batch: Batch) -> list[Done]:
    began = time.perf_counter()
    try:
        blocks = [_arrays(job, runs) for job, runs in zip(batch, _run(batch), strict=True)]
    except Exception as error:  # One failing cell must not end the study.
        if len(batch) == 1:
            return [failed(batch[0].record, error)]
    else:
        facts = {
            "seconds": (time.perf_counter() - began) / len(batch),
            "finished": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "environment": {**versions(), "device": current_device().device_kind},
        }
        return [Done(job.record | facts, arrays) for job, arrays in zip(batch, blocks, strict=True)]
    # One of the jobs is at fault, or together they ran out of memory.
    stop_if_cancelled()
    return execute(batch[: len(batch) // 2]) + execute(batch[len(batch) // 2 :])


def _run(batch: Batch) -> list[Runs]:
    places = [{name: job.record[name] for name in _PLACE} for job in batch]
    algorithm, problem, record = batch[0]
    if len(batch) == 1:
        return [run_block(algorithm, problem, budget=record["budget"], **places[0])]
    return run_stack([job.rules() for job in batch], [block_seeds(**place) for place in places])


def failed(record: Record, error: BaseException) -> Done:
    """The first line of a failure says what went wrong, and where; the traceback follows."""
    summary = str(error).strip().partition("\n")[0]
    frames = [f for f in traceback.extract_tb(error.__traceback__) if is_users_file(f.filename)]
    where = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    trace = "".join(traceback.format_exception(error))
    return Done(record, {}, f"{type(error).__name__}: {summary}{where}\n\n{trace}")


@functools.cache
def versions() -> dict[str, Any]:
    return {
        **{package: version(package) for package in ("jaxmh", "jax", "jaxlib", "numpy")},
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
    }


def _arrays(job: Job, runs: Runs) -> Arrays:
    _, problem, record = job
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
