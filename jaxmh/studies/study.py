"""The runner: plans the blocks that a folder lacks, runs them and saves each as it ends."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jaxmh.engine import Problem, block_width
from jaxmh.engine.blocks import MAX_BUDGET, MAX_RUNS
from jaxmh.engine.messages import unknown, whole_number
from jaxmh.studies import variants
from jaxmh.studies.batches import Batches
from jaxmh.studies.blocks import Cell, Key, Record, wanted_runs
from jaxmh.studies.changes import ON_CHANGE, fresh_traces, reconcile
from jaxmh.studies.files import check_name, digest
from jaxmh.studies.fingerprint import excuse, fingerprint
from jaxmh.studies.index import Entry, Index
from jaxmh.studies.jobs import Job, ThisMachine, failed, on_host
from jaxmh.studies.notices import Progress, announce_failures, announce_incomparable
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
        built_in = {n for n, a in self.algorithms.items() if a.__module__.startswith("jaxmh.")}
        with store.writing():
            reconcile(store, records, self._budget, on_change, built_in)
            announce_incomparable(store.cells, self.problems)
            store.expect(records, self.runs)
            store.save_manifest()
            objectives = [p.objective for p in self.problems.values() if not on_host(p)]
            try:
                with fresh_traces([*self.algorithms.values(), *objectives]):
                    self._execute(store, records, client, progress)
            finally:
                for name, thing in self._definitions().items():
                    excuse(thing, fingerprints[name])
            results = publish(store)

        if not all(self._covers(key, cell) for key, cell in store.cells.items()):
            store.cells.arrange(self._own_entries(store.cells, records))
            results = Results(store, store.cells)
        announce_failures(store.cells)
        return results

    def _covers(self, key: Key, cell: Cell) -> bool:
        """Whether all of a cell belongs in this study's results."""
        declared = key.algorithm in self.algorithms and cell.runs == self.runs
        return key[1:] in self.problems and (declared or cell.imported)

    def _own_entries(self, cells: Index, declared: Iterable[Key]) -> Iterator[Entry]:
        for key in declared:
            yield key, self.runs, cells[key].failure
        for key, cell in cells.items():
            if cell.imported and self._covers(key, cell):
                yield key, cell.runs, cell.failure

    def _definitions(self) -> dict[Any, object]:
        return dict(
            [*self.algorithms.items(), *((k, p.identity()) for k, p in self.problems.items())]
        )

    def _records(self, fingerprints: dict[Any, str]) -> "_Records":
        algorithms = {
            name: {
                "name": name,
                "class": type(algorithm).__name__,
                "settings": variants.settings(algorithm),
                "fingerprint": fingerprints[name],
            }
            for name, algorithm in self.algorithms.items()
        }
        problems = {
            pair: {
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
        }
        return _Records(algorithms, problems)

    def _execute(self, store: Store, records: "_Records", client: Any, progress: bool) -> None:
        with _workers(client) as workers:
            memory = functools.cache(workers.gpu_memory)  # not asked if nothing is left to do
            batches = Batches(self._jobs(store.cells, records, memory), memory)
            total = len(records) * self.runs
            finishing = workers.run(batches)
            with closing(finishing), Progress(total, total - batches.runs, shown=progress) as bar:
                for key, cell in store.cells.items():
                    if cell.failure and key in records:  # as it was planned
                        bar.mention(key, cell.failure)
                for record, arrays, failure in finishing:
                    if failure is None:
                        store.add(record, arrays)
                    else:
                        store.cells.fail(Key.of(record), failure)
                    bar.mention(Key.of(record), failure)
                    bar.update(wanted_runs(record, self.runs))

    def _jobs(self, cells: Index, records: "_Records", memory: Callable[[], int]) -> Iterator[Job]:
        # Easy and hard problems are mixed, so that the time left is about right from the start.
        spread = sorted(enumerate(self.problems), key=lambda item: item[0] * 0.618 % 1)
        keys = (Key(name, *pair) for _, pair in spread for name in self.algorithms)
        # Cells take turns, so that two workers seldom compile the same program at once.
        while group := list(itertools.islice(keys, _CELLS_AT_ONCE)):
            jobs = (job for key in group for job in self._cell_jobs(cells, records[key], memory))
            yield from sorted(jobs, key=lambda job: job.record["block"])

    def _cell_jobs(self, cells: Index, record: Record, memory: Callable[[], int]) -> list[Job]:
        cell = cells[key := Key.of(record)]
        algorithm, problem = self.algorithms[key.algorithm], self.problems[key[1:]]
        if cell.blocks:
            width = cell.first.record["width"]
        else:
            room = memory()
            try:
                width = block_width(algorithm, problem, self.runs, memory=room)
            except Exception as error:  # The algorithm is traced here, so its bugs show here first.
                cells.fail(key, failed(record, error).failure)
                return []
        lacking = (
            block for block in range(math.ceil(self.runs / width)) if block not in cell.blocks
        )
        return [Job(algorithm, problem, record | {"width": width, "block": b}) for b in lacking]


@dataclass
class _Records(Mapping[Key, Record]):
    """The record of each declared cell, put together when it is asked for."""

    algorithms: dict[str, Record]
    problems: dict[tuple[str, int], Record]

    def __getitem__(self, key: Key) -> Record:
        return {"algorithm": self.algorithms[key.algorithm], **self.problems[key[1:]]}

    def __iter__(self) -> Iterator[Key]:
        return (Key(name, *pair) for name in self.algorithms for pair in self.problems)

    def __len__(self) -> int:
        return len(self.algorithms) * len(self.problems)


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
