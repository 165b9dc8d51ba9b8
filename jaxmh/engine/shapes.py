"""What an algorithm will ask for, found by tracing it without running it."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.engine.algorithm import Algorithm
from jaxmh.engine.rules import Rules
from jaxmh.engine.space import Space
from jaxmh.engine.state import State

MAX_COORDINATES = 200_000_000  # in one run's batch: 1.6 GB for each copy of the population


class BatchSizes(NamedTuple):
    """The number of rows in each of a stage's calls of `evaluate`. Only the first stage starts."""

    sample: list[int]
    init: list[int]
    step: list[int]

    @property
    def calls(self) -> list[int]:
        return self.sample + self.init + self.step

    @property
    def widest_step(self) -> int:
        return max(self.step, default=1)


def batch_sizes(stages: Iterable[Algorithm], space: Space) -> Iterator[BatchSizes]:
    """Yield those of each stage. A stage is traced only when its turn comes."""
    state = None
    for stage in stages:
        leaves, structure = jax.tree.flatten((stage, space, state))
        with jax.enable_x64(True):
            sizes, state = _traced(structure, tuple(map(jax.typeof, leaves)))
        if (largest := max(sizes.calls, default=0)) * space.dim > MAX_COORDINATES:
            raise ValueError(
                f"{largest:,} points of {space.dim:,} variables are more than the limit of "
                f"{MAX_COORDINATES:,} numbers at once. Use a smaller population."
            )
        yield sizes


@functools.lru_cache(maxsize=256)
def _traced(structure: Any, types: tuple[Any, ...]) -> tuple[BatchSizes, State]:
    """Return a stage's sizes, and the shapes of the state that it hands over."""
    rows: list[int] = []
    parts: list[list[int]] = []

    def objective(solution: jax.Array, key: jax.Array) -> jax.Array:
        rows.append(len(solution))
        return jnp.zeros(len(solution))

    def noted(state: State) -> State:
        """End one of the three parts of `BatchSizes`."""
        parts.append(rows.copy())
        rows.clear()
        return state

    def trace(stage: Algorithm, space: Space, state: State | None) -> State:
        rules = Rules(
            algorithm=stage, space=space, objective=objective, budget=1, marks=(), solved_below=0
        )
        if state is None:
            seed = jnp.uint64(0)
            state = rules.init(noted(rules.first_state(seed, *rules.sample(seed))))
        else:
            state = rules.take_over(noted(state))
        return noted(rules.step(noted(state)))

    leaves = [jax.ShapeDtypeStruct(t.shape, t.dtype, weak_type=t.weak_type) for t in types]
    state = jax.eval_shape(trace, *jax.tree.unflatten(structure, leaves))
    return BatchSizes(*parts), state
