"""Which jobs share a program: none on a CPU, and on a GPU as many as fill it."""

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

from jaxmh.engine.blocks import most_runs
from jaxmh.engine.stack import stack_key
from jaxmh.studies.blocks import wanted_runs
from jaxmh.studies.jobs import Batch, Job, on_host
from jaxmh.studies.scratch import Spool

# Each problem adds code to compile, and a batch is what an interruption loses.
_MOST_PROBLEMS, _MOST_JOBS = 10, 128


class Batches:
    """Jobs waiting on disk, grouped for a GPU with `memory()` bytes, or for a CPU if that is 0."""

    def __init__(self, jobs: Iterable[Job], memory: Callable[[], int]) -> None:
        self.runs = 0
        self._waiting = Spool()
        self._things: dict[int, Any] = {}
        kinds: dict[Hashable, int] = {}
        problems: dict[int, int] = {}
        for job in jobs:
            algorithm, problem, record = job
            kind, place, share = 0, 0, math.inf  # of a program
            if memory() and not on_host(problem):
                kind = kinds.setdefault(stack_key(job.rules()), len(kinds) + 1)
                place = problems.setdefault(id(problem), len(problems))
                share = record["width"] / most_runs(algorithm, problem, memory())
            self._things |= {id(algorithm): algorithm, id(problem): problem}
            self._waiting.add([kind, share, id(algorithm), id(problem), record], kind << 32 | place)
            self.runs += wanted_runs(record, record["runs"])

    def __iter__(self) -> Iterator[Batch]:
        for _, same in itertools.groupby(self._waiting, lambda item: item[0]):
            yield from _filled(
                (Job(self._things[algorithm], self._things[problem], record), share)
                for _, share, algorithm, problem, record in same
            )


def _filled(jobs: Iterable[tuple[Job, float]]) -> Iterator[Batch]:
    batch: Batch = []
    load = 0.0
    for job, share in jobs:
        problems = {id(member.problem) for member in (*batch, job)}
        full = load + share > 1 or len(problems) > _MOST_PROBLEMS or len(batch) == _MOST_JOBS
        if batch and full:
            yield batch
            batch, load = [], 0.0
        batch.append(job)
        load += share
    yield batch
