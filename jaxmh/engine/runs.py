"""The results of runs, as NumPy arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxmh.engine.state import NEVER, State


class Runs(NamedTuple):
    """One row per run."""

    x: np.ndarray  # the best solution, as the objective saw it
    fun: np.ndarray  # its value; +inf if the run found no finite one
    nfev: np.ndarray
    solved_at: np.ndarray  # evaluations when the error first fell below 1e-8, else 0
    history: np.ndarray  # the best value at each of `checkpoints`


def summarize(states: State) -> Runs:
    return Runs(
        x=np.array(states.best.solution),
        fun=np.array(states.best.fitness),
        nfev=np.array(states.evaluations),
        solved_at=np.asarray(states.ledger.solved_at) % NEVER,
        history=np.minimum.accumulate(np.asarray(states.ledger.history), axis=1),
    )


def join(blocks: Sequence[Runs], count: int) -> Runs:
    """Return the first `count` runs of consecutive blocks, without the padding."""
    return Runs(*(np.concatenate(column)[:count] for column in zip(*blocks, strict=True)))
