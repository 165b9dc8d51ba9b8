"""Which jobs share a program: none on a CPU, and on a GPU as many as fill it."""

from collections.abc import Hashable, Iterator, Sequence

from jaxmh.engine.blocks import most_runs
from jaxmh.engine.stack import stack_key
from jaxmh.studies.jobs import Batch, Job, on_host

# Each problem adds code to compile, and a batch is what an interruption loses.
_MOST_PROBLEMS, _MOST_JOBS = 10, 128


def batches(jobs: Sequence[Job], memory: int) -> list[Batch]:
    """Group jobs for a GPU with `memory` bytes, or for a CPU if that is 0."""
    if not memory:
        return [[job] for job in jobs]
    kinds: dict[Hashable, dict[int, list[Job]]] = {}
    for job in jobs:
        kind = id(job) if on_host(job.problem) else stack_key(job.rules())
        kinds.setdefault(kind, {}).setdefault(id(job.problem), []).append(job)
    return [
        batch
        for by_problem in kinds.values()
        for batch in _filled([job for same in by_problem.values() for job in same], memory)
    ]


def _filled(jobs: list[Job], memory: int) -> Iterator[Batch]:
    batch: Batch = []
    load = 0.0
    for job in jobs:
        share = job.record["width"] / most_runs(job.algorithm, job.problem, memory)
        problems = {id(member.problem) for member in (*batch, job)}
        full = load + share > 1 or len(problems) > _MOST_PROBLEMS or len(batch) == _MOST_JOBS
        if batch and full:
            yield batch
            batch, load = [], 0.0
        batch.append(job)
        load += share
    yield batch
