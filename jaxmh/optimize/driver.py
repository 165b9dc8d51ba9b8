"""Driving the blocks of one `minimize` call, with its progress bar and callback."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from jaxmh.engine import HostObjective, Problem, Runs, block_width, in_parallel
from jaxmh.engine.blocks import Search, begin, block_seeds
from jaxmh.engine.parallel import stop_if_cancelled
from jaxmh.engine.rules import Rules
from jaxmh.engine.runs import join
from jaxmh.optimize.constrained import ConstrainedObjective
from jaxmh.optimize.sqp import Sqp

Spent = Callable[[int], Any] | None  # is told of new evaluations


class Driver:
    """All runs of one algorithm on one problem."""

    def __init__(self, rules: Rules, problem: Problem, runs: int, seed: int) -> None:
        self._rules, self._problem, self._seed = rules, problem, seed
        self._width = block_width(rules.algorithm, problem, runs, alone=True)
        self._runs = int(runs)
        self._blocks = range(math.ceil(runs / self._width))
        self._begun: dict[int, Search | Runs] = {}  # a finished block keeps only its results

    @property
    def has_values(self) -> bool:
        return bool(self._begun) and bool(self.runs().nfev.any())

    def runs(self) -> Runs:
        """Return the results so far of the runs that have begun."""
        begun = (self._begun[block] for block in sorted(self._begun))
        blocks = [block if isinstance(block, Runs) else block.runs() for block in begun]
        return join(blocks, self._runs)

    def finish(self, spent: Spent) -> None:
        """Run to the end on every core, telling `spent` about the evaluations made."""

        def finish_block(block: int) -> None:
            search, counted = self._begin(block), 0
            while not search.done:
                stop_if_cancelled()
                search.advance()
                counted += self._report(search, block, counted, spent)
            self._begun[block] = search.runs()

        # A user's Python function need not be safe to call from several threads.
        serial = len(self._blocks) == 1 or isinstance(self._problem.objective, HostObjective)
        list((map if serial else in_parallel)(finish_block, self._blocks))

    def step_through(self, spent: Spent, stop: Callable[[], bool]) -> bool:
        """Advance all blocks in step, asking `stop` each time. Return whether it said yes."""
        searches = {block: self._begin(block) for block in self._blocks}
        counted = dict.fromkeys(searches, 0)
        while searches := {block: search for block, search in searches.items() if not search.done}:
            for block, search in searches.items():
                search.advance(one_step=True)
                counted[block] += self._report(search, block, counted[block], spent)
            if stop():
                return True
        return False

    def follow_with_sqp(
        self, allowance: int, spent: Spent, stop: Callable[[], bool] | None
    ) -> bool:
        """Improve each finished run of a constrained search. Return whether `stop` said yes."""
        objective, runs, stopped = self._problem.objective, self.runs(), False
        assert isinstance(objective, ConstrainedObjective)
        self._begun = {0: runs}

        def goes_on(evaluations: int) -> bool:
            nonlocal stopped
            if spent:
                spent(evaluations)
            stopped = stop is not None and stop()
            return not stopped

        for run in itertools.takewhile(lambda _: not stopped, range(self._runs)):
            sqp = Sqp(objective, self._problem.space, runs, run, goes_on)
            sqp.spend(allowance, np.random.default_rng([int(self._seed), run]))
        return stopped

    def _begin(self, block: int) -> Search:
        seeds = block_seeds(self._seed, 0, block, self._width)
        if isinstance(self._problem.objective, HostObjective):
            seeds = seeds[: self._runs - block * self._width]  # padding would cost real calls
        search = self._begun[block] = begin(self._rules, self._problem, seeds)
        return search

    def _report(self, search: Search, block: int, counted: int, spent: Spent) -> int:
        if spent is None:
            return 0
        new = int(search.evaluations[: self._runs - block * self._width].sum()) - counted
        spent(new)
        return new
