"""How many runs fit on a GPU."""

import dataclasses
import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
from jax.tree_util import Partial

from jaxmh.engine.idle_gpu import mention_idle_gpu
from jaxmh.engine.keys import make_key
from jaxmh.engine.one_kernel import operations
from jaxmh.engine.parallel import THREADS_PER_GPU, current_device
from jaxmh.engine.rules import Rules

_ASSUMED_MEMORY = 4 * 2**30  # some of JAX's allocators do not tell
_ARRAYS_ALIVE = 16  # a generous guess at how many of a step's largest arrays exist at once


def gpu_memory() -> int:
    """Return the bytes that JAX may use on this thread's GPU, or 0 on a CPU.

    It is the limit rather than what is free now, so that a call always gets the same shapes.
    """
    device = current_device()
    if device.platform == "cpu":
        mention_idle_gpu()
        return 0
    return (device.memory_stats() or {}).get("bytes_limit", _ASSUMED_MEMORY)


def runs_that_fit(rules: Rules, rows: int, memory: int) -> int:
    """Estimate how many runs one thread can hold, if they evaluate up to `rows` points at once."""
    stages = dataclasses.replace(rules, objective=Partial(_zeros)).stages(narrowing=False)
    with jax.enable_x64(True):
        # Traced apart, so that a study traces each algorithm and each problem once.
        traces = _each_stage.trace(stages), _values.trace(rules.objective, rules.space, rows)
    largest = max(_largest_array(trace.jaxpr.jaxpr) for trace in traces)
    return memory // THREADS_PER_GPU // (8 * _ARRAYS_ALIVE * largest)


def _zeros(solutions: jax.Array, key: jax.Array) -> jax.Array:
    return jnp.zeros(len(solutions))


@jax.jit
def _each_stage(stages: list[Rules]) -> Any:
    state = stages[0].step(stages[0].start(jnp.uint64(0)))
    for stage in stages[1:]:
        state = stage.step(stage.take_over(state))
    return state


@functools.partial(jax.jit, static_argnums=2)
def _values(objective: Any, space: Any, rows: int) -> jax.Array:
    return objective(jnp.broadcast_to(space.blank(), (rows, space.dim)), make_key(0))


def _largest_array(jaxpr: Any) -> int:
    results = (result for operation in operations(jaxpr) for result in operation.outvars)
    return max([1, *(math.prod(getattr(result.aval, "shape", ())) for result in results)])
