"""The compiled loop: a block of runs advances on the device, without the host."""

import dataclasses
import functools
import math
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxmh.engine.arrays import over_runs
from jaxmh.engine.compiler import Compiled, is_new_kind
from jaxmh.engine.parallel import current_device
from jaxmh.engine.rules import Rules
from jaxmh.engine.runs import Runs, standing, summarize
from jaxmh.engine.shapes import batch_sizes
from jaxmh.engine.state import State

# Testing a loop's condition makes a GPU wait for the host, so there it is tested rarely.
_GPU_STEPS_PER_TEST = 32
_SECONDS_PER_CALL = 0.25  # how soon Ctrl-C is noticed
_SMALL_BATCH = 4000  # coordinates, in all runs; beyond, a single kernel gains nothing


def _for_each_run(method: Callable[..., Any], effort: str = "hasty") -> Compiled:
    """Compile a method of `Rules` that is called once, vectorised over the runs of a block."""

    def each_run(rules: Rules, *arguments: Any) -> Any:
        return over_runs(functools.partial(method, rules))(*arguments)

    return Compiled(each_run, effort)


_sample, _first_states = _for_each_run(Rules.sample), _for_each_run(Rules.first_state)
_init, _take_over = _for_each_run(Rules.init), _for_each_run(Rules.take_over, "least")


def start(rules: Rules, seeds: np.ndarray, call: Callable[..., Any] = Compiled.__call__) -> State:
    """Start one run for each seed or, with `Compiled.prepare`, get ready to.

    Each part is given only what it needs, so that a study compiles it once per algorithm or
    once per problem, not once per pair.
    """
    sample = call(_sample, _without_objective(rules), seeds)
    states = call(_first_states, dataclasses.replace(rules, algorithm=None), seeds, *sample)  # type: ignore[arg-type]
    init_evaluates = next(batch_sizes([rules.algorithm], rules.space)).init
    return call(_init, rules if init_evaluates else _without_objective(rules), states)


def _without_objective(rules: Rules) -> Rules:
    return dataclasses.replace(rules, objective=None)


def repeat(rules: Rules, states: State, steps: int, *, stride: int) -> tuple[State, jax.Array]:
    """Make `steps` steps, `stride` at a time. Also return whether the stage has more to do."""

    def has_more(states: State) -> jax.Array:
        return over_runs(rules.has_more)(states).any()

    def stride_on(carry: tuple[State, int]) -> tuple[State, int]:
        states = jax.lax.fori_loop(0, stride, lambda _, old: over_runs(step)(old), carry[0])
        return states, carry[1] + stride

    never_waits = stride == len(jax.tree.leaves(states)[0]) == 1
    step = rules.step if never_waits else rules.step_or_wait
    states, _ = jax.lax.while_loop(
        lambda carry: has_more(carry[0]) & (carry[1] < steps), stride_on, (states, 0)
    )
    return states, has_more(states)


def _advance(rules: Rules, states: State, steps: int) -> tuple[State, jax.Array]:
    on_cpu = current_device().platform == "cpu"
    return repeat(rules, states, steps, stride=1 if on_cpu else _GPU_STEPS_PER_TEST)


_advance_unstaged, _advance_a_stage = Compiled(_advance), Compiled(_advance, "hasty")
_advance_small = Compiled(_advance, small=True)


def _loop_for(stages: list[Rules], runs: int) -> Compiled:
    first, *later = stages
    if later:
        return _advance_a_stage
    rows = next(batch_sizes([first.algorithm], first.space)).widest_step
    return _advance_small if runs * rows * first.space.dim <= _SMALL_BATCH else _advance_unstaged


class DeviceSearch:
    """A block of runs on this thread's device."""

    def __init__(self, rules: Rules, seeds: np.ndarray) -> None:
        self._steps, stages = 8, rules.stages(narrowing=True)
        self._advance, first_is_busy = _loop_for(stages, len(seeds)), stages[0].has_work()
        with jax.enable_x64(True):
            self._stages = jax.device_put(stages)
            if is_new_kind(self._stages, seeds):
                self._prepare(seeds, first_is_busy=first_is_busy)
            self._states = start(self._stages[0], seeds)
            if not first_is_busy:
                self._hand_over()

    def _prepare(self, seeds: np.ndarray, *, first_is_busy: bool) -> None:
        """Compile the start and the stages side by side."""
        first, *later = self._stages
        shapes = start(first, seeds, Compiled.prepare)
        if first_is_busy:
            shapes, _ = self._advance.prepare(first, shapes, self._steps)
        for stage in later:
            shapes = _take_over.prepare(_without_objective(stage), shapes)
            shapes, _ = self._advance.prepare(stage, shapes, self._steps)

    @property
    def done(self) -> bool:
        return not self._stages

    @property
    def evaluations(self) -> np.ndarray:
        return np.asarray(self._states.evaluations)

    def advance(self, *, one_step: bool = False) -> None:
        """Go on for a fraction of a second, or for one step."""
        began = time.perf_counter()
        with jax.enable_x64(True):
            steps = 1 if one_step else self._steps
            self._states, has_more = self._advance(self._stages[0], self._states, steps)
            if has_more:
                speedup = _SECONDS_PER_CALL / (time.perf_counter() - began)
                self._steps = math.ceil(steps * min(speedup, 64))
            else:
                self._hand_over()

    def _hand_over(self) -> None:
        self._stages = self._stages[1:]
        if self._stages:
            self._states = _take_over(_without_objective(self._stages[0]), self._states)

    def runs(self) -> Runs:
        """Return the results so far."""
        return summarize(standing(self._states))
