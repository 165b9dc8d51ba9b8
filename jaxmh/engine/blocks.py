"""Runs execute in blocks of fixed width: run ``i`` takes slot ``i % width`` of its block.

Rounding depends on a program's shapes, so the width never depends on the number of threads.
"""

import math
import os
import time

import jax
import numpy as np

from jaxmh.engine import loop
from jaxmh.engine.algorithm import Algorithm
from jaxmh.engine.history import geometric_marks
from jaxmh.engine.keys import run_seeds
from jaxmh.engine.messages import whole_number
from jaxmh.engine.parallel import current_device, in_parallel, stop_if_cancelled
from jaxmh.engine.problem import HostObjective, Problem
from jaxmh.engine.replay import Dialogue
from jaxmh.engine.rules import SOLVED_ERROR, Rules
from jaxmh.engine.runs import Runs, join, summarize
from jaxmh.engine.shapes import batch_sizes
from jaxmh.engine.space import Space

MAX_BUDGET = 10**12
MAX_RUNS = 1_000_000
MAX_COORDINATES = 200_000_000  # in one run's batch: 1.6 GB for each copy of the population

# Coordinates evaluated at once: a CPU wants them in its cache, a GPU wants to be filled,
# and a host objective wants few calls.
_CPU_BLOCK, _GPU_BLOCK, _HOST_BLOCK = 13_500, 8_000_000, 2_000_000
_SMALLEST_CPU_BLOCK = 2_700  # below this, the fixed cost of each operation dominates
_SECONDS_PER_CALL = 0.25  # how soon Ctrl-C is noticed


def block_width(algorithm: Algorithm, problem: Problem, runs: int, *, alone: bool = False) -> int:
    """Return how many of `runs` runs should share one program.

    `alone` says that there is no other work, so that these runs should fill the machine.
    """
    runs = whole_number("runs", runs, 1, MAX_RUNS)
    sizes = batch_sizes(algorithm, _space(algorithm, problem))
    if sizes.largest * problem.dim > MAX_COORDINATES:
        raise ValueError(
            f"{sizes.largest:,} points of {problem.dim:,} variables are more than the limit of "
            f"{MAX_COORDINATES:,} numbers at once. Use a smaller population."
        )
    per_run = max(sizes.step, default=1) * problem.dim
    if isinstance(problem.objective, HostObjective):
        room, spread = _HOST_BLOCK, 1
    elif current_device().platform == "cpu":
        # All of the machine's cores count, even those not given, so that pinning keeps the bits.
        worthwhile = max(2, runs * per_run // _SMALLEST_CPU_BLOCK)
        room, spread = _CPU_BLOCK, min(os.cpu_count() or 1, worthwhile) if alone else 1
    else:
        room, spread = _GPU_BLOCK, jax.local_device_count() if alone else 1
    widest = max(1, min(room // per_run, _GPU_BLOCK // (sizes.largest * problem.dim)))
    return math.ceil(runs / (math.ceil(runs / widest / spread) * spread))


def _space(algorithm: Algorithm, problem: Problem) -> Space:
    if not algorithm.binary:
        return problem.space
    if not problem.space.binary:
        raise ValueError(
            f"{algorithm.name} searches over bits, as in feature selection, "
            f"but {problem.name} has continuous variables"
        )
    return problem.space.for_bits()


def make_rules(algorithm: Algorithm, problem: Problem, budget: int) -> Rules:
    budget = whole_number("budget", budget, 1, MAX_BUDGET)
    return Rules(
        algorithm=algorithm,
        space=_space(algorithm, problem),
        objective=None if isinstance(problem.objective, HostObjective) else problem.objective,
        budget=budget,
        marks=geometric_marks(budget, problem.dim),
        solved_below=-math.inf if problem.optimum is None else problem.optimum + SOLVED_ERROR,
    )


def block_seeds(seed: int, stream: int, block: int, width: int) -> np.ndarray:
    seed = whole_number("seed", seed, 0, 2**128 - 1)
    return run_seeds(seed, stream, range(block * width, (block + 1) * width))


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
    seeds = block_seeds(seed, stream, block, width)
    if isinstance(problem.objective, HostObjective):
        dialogue = Dialogue(rules, seeds)
        while len(dialogue.question):
            stop_if_cancelled()
            dialogue.answer(problem.objective(dialogue.question))
        return dialogue.runs()

    with jax.enable_x64(True):
        rules = jax.device_put(rules)
        states, steps = loop.start(rules, seeds), 8
        while (np.asarray(states.evaluations) < np.asarray(states.ledger.limit)).any():
            stop_if_cancelled()
            began = time.perf_counter()
            states = loop.advance(rules, states, steps)
            states.evaluations.block_until_ready()
            speedup = _SECONDS_PER_CALL / (time.perf_counter() - began)
            steps = math.ceil(steps * min(speedup, 64))
        return summarize(states)


def run_all(algorithm: Algorithm, problem: Problem, *, budget: int, seed: int, runs: int) -> Runs:
    """Make `runs` runs, with their blocks spread over the cores or devices."""
    width = block_width(algorithm, problem, runs, alone=True)
    blocks = range(math.ceil(runs / width))

    def numbered(block: int) -> tuple[int, Runs]:
        return block, run_block(
            algorithm, problem, budget=budget, seed=seed, block=block, width=width
        )

    # A user's Python function need not be safe to call from several threads.
    on_this_thread = len(blocks) == 1 or isinstance(problem.objective, HostObjective)
    finished = dict(map(numbered, blocks) if on_this_thread else in_parallel(numbered, blocks))
    return join([finished[block] for block in blocks], int(runs))
