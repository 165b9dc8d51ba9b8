"""The results of runs, as NumPy arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np

from jaxmh.engine.state import NEVER, State


class Runs(NamedTuple):
    """One row per run."""

    x: np.ndarray  # the best solution, as the objective saw it
    fun: np.ndarray  # its value; +inf if the run found no finite one
    nfev: np.ndarray
    solved_at: np.ndarray  # evaluations when the error first fell below 1e-8, else 0
    history: np.ndarray  # the best value at each of `checkpoints`


class Standing(NamedTuple):
    """The part of a state that results are made from."""

    solution: jax.Array
    fitness: jax.Array
    evaluations: jax.Array
    solved_at: jax.Array
    history: jax.Array


def standing(state: State) -> Standing:
    best, ledger = state.best, state.ledger
    return Standing(
        best.solution, best.fitness, state.evaluations, ledger.solved_at, ledger.history
    )


def summarize(standings: Standing) -> Runs:
    x, fun, nfev, solved_at, history = map(np.array, standings)
    return Runs(x, fun, nfev, solved_at % NEVER, np.minimum.accumulate(history, axis=1))


def join(blocks: Sequence[Runs], count: int) -> Runs:
    """Return the first `count` runs of consecutive blocks, without the padding."""
    return Runs(*(np.concatenate(column)[:count] for column in zip(*blocks, strict=True)))
