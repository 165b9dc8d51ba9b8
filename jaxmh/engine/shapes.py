"""What an algorithm will ask for, found by tracing it without running it."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.engine.algorithm import Algorithm
from jaxmh.engine.rules import Rules
from jaxmh.engine.space import Space


def batch_sizes(algorithm: Algorithm, space: Space) -> tuple[int, ...]:
    """Return the number of rows in each call of `evaluate`, over the start and one step."""
    leaves, structure = jax.tree.flatten((algorithm, space))
    with jax.enable_x64(True):
        return _batch_sizes(structure, tuple(jax.typeof(leaf) for leaf in leaves))


@functools.lru_cache(maxsize=256)
def _batch_sizes(structure: Any, types: tuple[Any, ...]) -> tuple[int, ...]:
    sizes = []

    def objective(solution: jax.Array, key: jax.Array) -> jax.Array:
        sizes.append(len(solution))
        return jnp.zeros(len(solution))

    def start_and_step(algorithm: Algorithm, space: Space, marks: jax.Array) -> None:
        rules = Rules(
            algorithm=algorithm, space=space, objective=objective, checkpoints=marks, solved_below=0
        )
        rules.step(rules.start(jnp.uint64(0)))

    leaves = [jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in types]
    jax.eval_shape(start_and_step, *jax.tree.unflatten(structure, leaves), np.ones(1, np.int64))
    return tuple(sizes)
