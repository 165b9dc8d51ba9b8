"""The runner: plans the blocks that a folder lacks, runs them and saves each as it ends."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from jaxmh.engine import Problem, block_width
from jaxmh.engine.blocks import MAX_BUDGET, MAX_RUNS
from jaxmh.engine.messages import unknown, whole_number
from jaxmh.studies import variants
from jaxmh.studies.batches import batches
from jaxmh.studies.blocks import Cell, Key, Record
from jaxmh.studies.changes import ON_CHANGE, fresh_traces, reconcile
from jaxmh.studies.files import check_name, digest
from jaxmh.studies.fingerprint import excuse, fingerprint
from jaxmh.studies.jobs import Job, ThisMachine, failed, on_host
from jaxmh.studies.notices import Progress, announce_failures
from jaxmh.studies.results import Results, publish
from jaxmh.studies.store import Store

MOST_RUNS_IN_ALL = 10_000_000
_CELLS_AT_ONCE = 8


class Study:
    """Run every algorithm on every problem, many times.

    Parameters
    ----------
    algorithms : list or dict
        Names or `Algorithm` objects. A dict gives them names of your choice, and a list may
        hold such dicts, for instance from `grid`.
    problems : list of Problem
    runs : int
        Per algorithm and problem.
    budget : int or callable
        Evaluations per run, or a function that gives them for a problem, such as
        ``lambda problem: 10_000 * problem.dim``.
    seed : int
    path : path, optional
        The folder in which runs are saved as they finish. Running again continues the study,
        and may add algorithms, problems or runs. Without it nothing outlives the results.

    Examples
    --------
    >>> from jaxmh.problems import classical
    >>> study = Study(["de", "pso"], [classical("sphere", dim=2)], runs=4, budget=300)
    >>> study.run().runs.shape
    (8, 7)
    """

    def __init__(
        self,
        algorithms: variants.Algorithms,
        problems: Problem | Iterable[Problem],
        runs: int = 30,
        budget: int | Callable[[Problem], int] = 300_000,
        seed: int = 0,
        path: str | Path | None = None,
    ) -> None:
        self.algorithms = variants.named(algorithms)
        self.problems = _by_name(problems)
        self.runs = whole_number("runs", runs, 1, MAX_RUNS)
        self.seed = whole_number("seed", seed, 0, 2**128 - 1)
        self.path = path
        self.budgets = {
            pair: whole_number("budget", budget(p) if callable(budget) else budget, 1, MAX_BUDGET)
            for pair, p in self.problems.items()
        }
        self._budget = None if callable(budget) else int(budget)
        if (total := len(self.algorithms) * len(self.problems) * self.runs) > MOST_RUNS_IN_ALL:
            raise ValueError(f"This study has {total:,} runs; the limit is {MOST_RUNS_IN_ALL:,}.")

    def run(
        self, client: Any = None, *, progress: bool = False, on_change: str = "error"
    ) -> Results:
        """Make the runs that are not saved yet.

        A cell that fails does not stop the others: it gives a warning, is listed in
        `Results.missing`, and is tried again next time.

        Parameters
        ----------
        client : distributed.Client or str, optional
            A Dask client, or a scheduler's address. By default this machine's cores or GPUs work.
        progress : bool
            Show a bar with the time left.
        on_change : {"error", "rerun", "keep"}
            What to do with saved results of other settings, code or data: refuse, or move them
            to `set-aside` and run again. "keep" is your word that an edit to code or data does
            not alter results; other settings are still refused.

        Returns
        -------
        Results
            The runs declared here, with any added from files on the same problems. The folder's
            runs.csv, and `Results.load`, also have those of earlier declarations.
        """
        if on_change not in ON_CHANGE:
            raise ValueError(unknown("value of on_change", on_change, ON_CHANGE))
        store, definitions = Store(self.path), self._definitions()
        fingerprints = {name: fingerprint(thing) for name, thing in definitions.items()}
        records = self._records(fingerprints)
        with store.writing():
            reconcile(store, records, self._budget, on_change)
            store.expect(list(records), self.runs)
            store.save_index()
            objectives = [p.objective for p in self.problems.values() if not on_host(p)]
            try:
                with fresh_traces([*self.algorithms.values(), *objectives]):
                    self._execute(store, records, client, progress)
            finally:
                for name, thing in self._definitions().items():
                    excuse(thing, fingerprints[name])
            everything = publish(store)

        cells = {key: _first_runs(store.cells[key], self.runs) for key in records}
        for key, cell in store.cells.items():
            if key[1:] in self.problems and cell.blocks and cell.first.imported:
                cells[key] = cell
        results = everything if cells == store.cells else Results(store, cells)
        if len(results.runs) < sum(cell.runs for cell in cells.values()):
            announce_failures(results)
        return results

    def _definitions(self) -> dict[Any, object]:
        return dict(
            [*self.algorithms.items(), *((k, p.identity()) for k, p in self.problems.items())]
        )

    def _records(self, fingerprints: dict[Any, str]) -> dict[Key, Record]:
        algorithms = [
            {
                "name": name,
                "class": type(algorithm).__name__,
                "settings": variants.settings(algorithm),
                "fingerprint": fingerprints[name],
            }
            for name, algorithm in self.algorithms.items()
        ]
        problems = [
            {
                "problem": {
                    "name": problem.name,
                    "dim": problem.dim,
                    "optimum": problem.optimum,
                    "suite": problem.suite,
                    "number": problem.number,
                    "selects_features": problem.space.binary,
                    "fingerprint": fingerprints[pair],
                },
                "budget": self.budgets[pair],
                "seed": self.seed,
                "stream": int(digest(f"{problem.name}/{problem.dim}"), 16),
                "runs": self.runs,
            }
            for pair, problem in self.problems.items()
        ]
        records = ({"algorithm": a, **p} for a in algorithms for p in problems)
        return {Key.of(record): record for record in records}

    def _execute(
        self, store: Store, records: dict[Key, Record], client: Any, progress: bool
    ) -> None:
        with _workers(client) as workers:
            memory = functools.cache(workers.gpu_memory)  # not asked if nothing is left to do
            jobs = list(self._jobs(store, records, memory))
            total = len(records) * self.runs
            saved = total - sum(_wanted_runs(job.record) for job in jobs)
            finishing = workers.run(batches(jobs, memory()) if jobs else [])
            with closing(finishing), Progress(total, saved, shown=progress) as bar:
                for key in records:  # some failed as they were planned
                    bar.mention(key, store.cells[key].failure)
                for record, arrays, failure in finishing:
                    if failure is None:
                        store.add(record, arrays)
                    else:
                        store.cells[Key.of(record)].failure = failure
                    bar.mention(Key.of(record), failure)
                    bar.update(_wanted_runs(record))

    def _jobs(
        self, store: Store, records: dict[Key, Record], memory: Callable[[], int]
    ) -> Iterator[Job]:
        # Easy and hard problems are mixed, so that the time left is about right from the start.
        spread = sorted(enumerate(self.problems), key=lambda item: item[0] * 0.618 % 1)
        keys = [Key(name, *pair) for _, pair in spread for name in self.algorithms]
        # Cells take turns, so that two workers seldom compile the same program at once.
        for first in range(0, len(keys), _CELLS_AT_ONCE):
            group = keys[first : first + _CELLS_AT_ONCE]
            cells = (self._cell_jobs(store.cells[key], records[key], memory) for key in group)
            yield from sorted(itertools.chain(*cells), key=lambda job: job.record["block"])

    def _cell_jobs(self, cell: Cell, record: Record, memory: Callable[[], int]) -> list[Job]:
        key = Key.of(record)
        algorithm, problem = self.algorithms[key.algorithm], self.problems[key[1:]]
        if cell.blocks:
            width = cell.first.record["width"]
        else:
            room = memory()
            try:
                width = block_width(algorithm, problem, self.runs, memory=room)
            except Exception as error:  # The algorithm is traced here, so its bugs show here first.
                cell.failure = failed(record, error).failure
                return []
        lacking = (
            block for block in range(math.ceil(self.runs / width)) if block not in cell.blocks
        )
        return [Job(algorithm, problem, record | {"width": width, "block": b}) for b in lacking]


def _workers(client: Any) -> AbstractContextManager[Any]:
    if client is None:
        return nullcontext(ThisMachine())
    from jaxmh.studies.cluster import connect  # Dask is optional

    return connect(client)


def _by_name(problems: Problem | Iterable[Problem]) -> dict[tuple[str, int], Problem]:
    found = {}
    for problem in problems if isinstance(problems, Iterable) else [problems]:
        if not isinstance(problem, Problem):
            raise ValueError(
                "A study takes problems such as jaxmh.cec2017(5), jaxmh.Problem(jax_fun, bounds) "
                f"or jaxmh.PythonProblem(fun, bounds), not {problem!r}."
            )
        if (pair := (check_name(problem.name, "a problem"), problem.dim)) in found:
            raise ValueError(
                f"Two problems with {problem.dim} variables are called {problem.name!r}. "
                "Leave one out, or give each its own name."
            )
        found[pair] = problem
    if not found:
        raise ValueError("A study needs at least one problem.")
    return found


def _first_runs(cell: Cell, runs: int) -> Cell:
    return cell if cell.runs == runs else replace(cell, runs=runs)


def _wanted_runs(record: Record) -> int:
    """The runs of a block, without those that only pad it."""
    return min(record["width"], record["runs"] - record["block"] * record["width"])
