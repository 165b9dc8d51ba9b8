"""What an algorithm will ask for, found by tracing it without running it."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.engine.algorithm import Algorithm
from jaxmh.engine.rules import Rules
from jaxmh.engine.space import Space


class BatchSizes(NamedTuple):
    """The number of rows in each call of `evaluate`."""

    start: tuple[int, ...]
    init: tuple[int, ...]  # those of the start that `init` makes
    step: tuple[int, ...]  # one step of each kind of stage
    widest: dict[Any, int]  # the most in one call, by the tree structure of the stage

    @property
    def largest(self) -> int:
        return max(self.start + self.step)


def batch_sizes(stages: Sequence[Algorithm], space: Space) -> BatchSizes:
    leaves, structure = jax.tree.flatten((tuple(stages), space))
    with jax.enable_x64(True):
        return _batch_sizes(structure, tuple(jax.typeof(leaf) for leaf in leaves))


@functools.lru_cache(maxsize=256)
def _batch_sizes(structure: Any, types: tuple[Any, ...]) -> BatchSizes:
    sizes: list[int] = []
    start: list[int] = []
    init: list[int] = []
    widest: dict[Any, int] = {}

    def objective(solution: jax.Array, key: jax.Array) -> jax.Array:
        sizes.append(len(solution))
        return jnp.zeros(len(solution))

    def trace(stages: tuple[Algorithm, ...], space: Space) -> None:
        rules = Rules(
            algorithm=stages[0],
            space=space,
            objective=objective,
            budget=1,
            marks=(),
            solved_below=0,
        )
        state = rules.first_state(jnp.uint64(0), *rules.sample(jnp.uint64(0)))
        start.extend(sizes)
        state = rules.init(state)
        init.extend(sizes[len(start) :])
        start.extend(init)
        for kind, stage in {jax.tree.structure(stage): stage for stage in stages}.items():
            rules, known = dataclasses.replace(rules, algorithm=stage), len(sizes)
            state = rules.step(rules.take_over(state) if widest else state)
            widest[kind] = max(sizes[known:], default=1)

    leaves = [jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in types]
    stages, space = jax.tree.unflatten(structure, leaves)
    jax.eval_shape(trace, stages, space)
    return BatchSizes(tuple(start), tuple(init), tuple(sizes[len(start) :]), widest)
