"""The compiled loop: a block of runs advances on the device, without the host."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxmh.engine.compiler import compiled
from jaxmh.engine.parallel import current_device
from jaxmh.engine.rules import Rules, is_running
from jaxmh.engine.shapes import batch_sizes
from jaxmh.engine.state import State

# Testing a loop's condition makes a GPU wait for the host, so there it is tested rarely.
_GPU_STEPS_PER_TEST = 32


def start(rules: Rules, seeds: np.ndarray) -> State:
    """Start one run for each seed.

    Each part is given only what it needs, so that a study compiles it once per algorithm or
    once per problem, not once per pair.
    """
    without_objective = dataclasses.replace(rules, objective=None)
    x = _sample(without_objective, seeds)
    states = _first_states(dataclasses.replace(rules, algorithm=None), seeds, x)  # type: ignore[arg-type]
    init_evaluates = len(batch_sizes(rules.algorithm, rules.space).start) > 1
    return _init(rules if init_evaluates else without_objective, states)


def _for_each_run(method: Callable[..., Any]) -> Any:
    def each_run(rules: Rules, *arguments: Any) -> Any:
        return jax.vmap(functools.partial(method, rules))(*arguments)

    return compiled(each_run)


_sample, _first_states, _init = map(_for_each_run, (Rules.sample, Rules.first_state, Rules.init))


@compiled
def advance(rules: Rules, states: State, steps: int) -> State:
    """Make about `steps` steps, or fewer if every run ends before."""
    stop = states.iteration[0] + steps
    stride = 1 if current_device().platform == "cpu" else _GPU_STEPS_PER_TEST

    def unfinished(states: State) -> jax.Array:
        return is_running(states).any() & (states.iteration[0] < stop)

    def stride_on(states: State) -> State:
        return jax.lax.fori_loop(0, stride, lambda _, old: jax.vmap(rules.step)(old), states)

    return jax.lax.while_loop(unfinished, stride_on, states)
