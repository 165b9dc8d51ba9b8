"""What one run carries from step to step."""

from typing import Any, NamedTuple, Protocol

import jax

NEVER = 2**62  # later than any evaluation


class Population(NamedTuple):
    """Points and their fitness. Lower is better, and +inf marks a row without a value."""

    position: jax.Array  # (n, dim)
    fitness: jax.Array  # (n,)


class Best(NamedTuple):
    """The first point to reach the lowest fitness so far."""

    position: jax.Array
    fitness: jax.Array
    solution: jax.Array  # what the objective saw: the position, decoded by the space


class Ledger(NamedTuple):
    """The engine's own records of a run. Algorithms leave it alone."""

    seed: jax.Array
    limit: jax.Array  # the run ends at this many evaluations
    idle_steps: jax.Array
    history: jax.Array  # lowest fitness between each checkpoint and the one before
    solved_at: jax.Array
    tape: Any  # used when the objective is answered from the host


class State(NamedTuple):
    """One run. An algorithm sets `population` and `memory`, and reads the rest."""

    population: Population
    memory: Any
    best: Best
    lower: jax.Array
    upper: jax.Array
    evaluations: jax.Array
    budget: jax.Array
    iteration: jax.Array  # steps completed
    ledger: Ledger

    @property
    def progress(self) -> jax.Array:
        """The share of the budget used, from 0 to 1."""
        return self.evaluations / self.budget


class Evaluate(Protocol):
    """The only way to the objective."""

    def __call__(
        self, state: State, x: jax.Array, where: jax.Array | None = None
    ) -> tuple[State, Population]:
        """Clip the rows of `x` to the box, evaluate those in `where`, and charge for them.

        NaN, masked and over-budget rows get the fitness +inf. Carry on from the returned state.
        """
        ...
