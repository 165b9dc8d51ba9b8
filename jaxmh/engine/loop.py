"""The compiled loop: a block of runs advances on the device, without the host."""

import functools

import jax

from jaxmh.engine.compiler import compiled
from jaxmh.engine.rules import Rules, is_running
from jaxmh.engine.state import State

# Testing a loop's condition makes a GPU wait for the host, so there it is tested rarely.
_GPU_STEPS_PER_TEST = 32


@compiled
def start(rules: Rules, seeds: jax.Array) -> State:
    """Start one run for each seed."""
    return jax.vmap(rules.start)(seeds)


@functools.partial(compiled, static_argnames="platform")
def advance(rules: Rules, states: State, steps: int, platform: str) -> State:
    """Make about `steps` steps, or fewer if every run ends before."""
    stop = states.iteration[0] + steps
    stride = 1 if platform == "cpu" else _GPU_STEPS_PER_TEST

    def unfinished(states: State) -> jax.Array:
        return is_running(states).any() & (states.iteration[0] < stop)

    def stride_on(states: State) -> State:
        return jax.lax.fori_loop(0, stride, lambda _, old: jax.vmap(rules.step)(old), states)

    return jax.lax.while_loop(unfinished, stride_on, states)
