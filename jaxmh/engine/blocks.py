"""Runs execute in blocks of fixed width: run ``i`` takes slot ``i % width`` of its block.

Rounding depends on a program's shapes, so the width never depends on the number of threads.
"""

import math
import os

import jax
import numpy as np

from jaxmh.engine.algorithm import Algorithm
from jaxmh.engine.dialogue import HostSearch
from jaxmh.engine.gpu import gpu_memory, runs_that_fit
from jaxmh.engine.history import geometric_marks
from jaxmh.engine.host import host_device
from jaxmh.engine.keys import run_seeds
from jaxmh.engine.loop import DeviceSearch
from jaxmh.engine.messages import whole_number
from jaxmh.engine.parallel import stop_if_cancelled
from jaxmh.engine.problem import HostObjective, Problem
from jaxmh.engine.rules import SOLVED_ERROR, Rules
from jaxmh.engine.runs import Runs
from jaxmh.engine.shapes import BatchSizes, batch_sizes
from jaxmh.engine.space import Space

MAX_BUDGET = 10**12
MAX_RUNS = 1_000_000

# Coordinates evaluated at once: a CPU wants them in its cache, a GPU wants to be filled,
# and a host objective wants few calls, but none so large that its memory is mapped afresh.
_CPU_BLOCK, _GPU_BLOCK, _HOST_BLOCK = 13_500, 8_000_000, 500_000
_SMALLEST_CPU_BLOCK = 2_700  # below this, the fixed cost of each operation dominates


def block_width(
    algorithm: Algorithm,
    problem: Problem,
    runs: int,
    *,
    alone: bool = False,
    memory: int | None = None,
) -> int:
    """Return how many of `runs` runs should share one program.

    `alone` says that there is no other work, so that these runs should fill the machine.
    `memory` is the `gpu_memory` of the machine that will do the work, if that is another.
    """
    runs = whole_number("runs", runs, 1, MAX_RUNS)
    if runs == 1:
        _sizes(algorithm, problem, first_only=True)  # a check; the rest are traced as they compile
        return 1
    memory = gpu_memory() if memory is None else memory
    if not alone or isinstance(problem.objective, HostObjective):
        spread = 1
    elif memory:
        spread = jax.local_device_count()
    else:
        # All of the machine's cores count, even those not given, so that pinning keeps the bits.
        worthwhile = runs * _rows(algorithm, problem)[0] * problem.dim // _SMALLEST_CPU_BLOCK
        spread = min(os.cpu_count() or 1, max(2, worthwhile))
    widest = most_runs(algorithm, problem, memory)
    return math.ceil(runs / (math.ceil(runs / widest / spread) * spread))


def most_runs(algorithm: Algorithm, problem: Problem, memory: int) -> int:
    """Return the most runs that one program should hold, on a CPU if `memory` is 0."""
    on_host = isinstance(problem.objective, HostObjective)
    usual, largest = _rows(algorithm, problem)
    room = _HOST_BLOCK if on_host else _GPU_BLOCK if memory else _CPU_BLOCK
    most = min(room // (usual * problem.dim), _GPU_BLOCK // (largest * problem.dim))
    if memory and not on_host:
        most = min(most, runs_that_fit(make_rules(algorithm, problem, 1), largest, memory))
    return max(1, most)


def _rows(algorithm: Algorithm, problem: Problem) -> tuple[int, int]:
    """The most points that one run evaluates at once: in a step, and at any time."""
    sizes = _sizes(algorithm, problem)
    return max(s.widest_step for s in sizes), max(rows for s in sizes for rows in s.calls)


def _sizes(algorithm: Algorithm, problem: Problem, *, first_only: bool = False) -> list[BatchSizes]:
    on_host = isinstance(problem.objective, HostObjective)
    stages = algorithm.stages(problem.space, narrowing=not on_host)
    traced = stages if on_host and not first_only else stages[:1]
    # JAX keeps its traces by device, and the search can use these again.
    with jax.default_device(host_device() if on_host else jax.default_device.value):
        return list(batch_sizes(traced, _space(algorithm, problem)))


def _space(algorithm: Algorithm, problem: Problem) -> Space:
    if algorithm.binary and not problem.space.binary:
        raise ValueError(
            f"{algorithm.name} searches over bits, as in feature selection, "
            f"but {problem.name} has continuous variables"
        )
    return algorithm.search_space(problem.space)


def make_rules(
    algorithm: Algorithm, problem: Problem, budget: int, target: float | None = None
) -> Rules:
    budget = whole_number("budget", budget, 1, MAX_BUDGET)
    return Rules(
        algorithm=algorithm,
        space=_space(algorithm, problem),
        objective=None if isinstance(problem.objective, HostObjective) else problem.objective,
        budget=budget,
        marks=geometric_marks(budget, problem.dim),
        solved_below=-math.inf if problem.optimum is None else problem.optimum + SOLVED_ERROR,
        target=target,
    )


def block_seeds(seed: int, stream: int, block: int, width: int) -> np.ndarray:
    seed = whole_number("seed", seed, 0, 2**128 - 1)
    return run_seeds(seed, stream, range(block * width, (block + 1) * width))


Search = DeviceSearch | HostSearch


def begin(rules: Rules, problem: Problem, seeds: np.ndarray) -> Search:
    """Start a block of runs, in the loop that suits the problem's objective."""
    if isinstance(problem.objective, HostObjective):
        return HostSearch(rules, seeds, problem.objective)
    return DeviceSearch(rules, seeds)


def run_block(
    algorithm: Algorithm,
    problem: Problem,
    *,
    budget: int,
    seed: int,
    stream: int = 0,
    block: int = 0,
    width: int = 1,
) -> Runs:
    """Make runs ``block * width`` to ``(block + 1) * width - 1``, on this thread's device.

    A run's random numbers depend only on `seed`, `stream` and the run's number.
    """
    rules = make_rules(algorithm, problem, budget)
    search = begin(rules, problem, block_seeds(seed, stream, block, width))
    while not search.done:
        stop_if_cancelled()
        search.advance()
    return search.runs()
