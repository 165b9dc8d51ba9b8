"""Several blocks in one program, for a GPU that a single block would leave mostly idle.

The blocks share an algorithm's code and shapes. Its numbers, the bounds and the objective may
differ. The algorithm then moves all their runs at once, and each objective sees only its own.
"""

import dataclasses
import itertools
from collections.abc import Hashable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_batching import custom_vmap

from jaxmh.engine.compiler import Compiled
from jaxmh.engine.loop import repeat, start
from jaxmh.engine.parallel import stop_if_cancelled
from jaxmh.engine.pytree import Pytree, static
from jaxmh.engine.rules import Rules
from jaxmh.engine.runs import Runs, standing, summarize
from jaxmh.engine.state import State

_STEPS_PER_CALL = 64

Run = tuple[Rules, State]


def stack_key(rules: Rules) -> Hashable:
    """Blocks can be stacked if this is equal."""
    leaves, structure = jax.tree.flatten(_stages(rules))
    return structure, rules.budget, *((np.shape(leaf), np.result_type(leaf)) for leaf in leaves)


def run_stack(rules: Sequence[Rules], seeds: Sequence[np.ndarray]) -> list[Runs]:
    """Make a block of runs for each of `rules`. Neighbours with one objective evaluate as one."""
    widths = [len(block) for block in seeds]
    neighbours = itertools.groupby(range(len(rules)), lambda block: id(rules[block].objective))
    groups = [list(blocks) for _, blocks in neighbours]
    owner = np.repeat(np.arange(len(widths)), widths)
    with jax.enable_x64(True):
        stack = jax.device_put(
            _Stack(
                objectives=[rules[group[0]].objective for group in groups],
                runs=tuple(sum(widths[block] for block in group) for group in groups),
            )
        )
        firsts = (block.stages(narrowing=True)[0] for block in rules)
        states = _joined(list(map(start, firsts, seeds)))
        for number, stage in enumerate(zip(*map(_stages, rules), strict=True)):
            per_run, has_more = _per_run(stage, owner), True
            if number:
                states = _take_over(per_run, states)
            while has_more:
                stop_if_cancelled()
                states, has_more = _advance(stack, per_run, states)
    parts = (np.split(column, np.cumsum(widths[:-1])) for column in summarize(standing(states)))
    return [Runs(*block) for block in zip(*parts, strict=True)]


def _stages(rules: Rules) -> list[Rules]:
    return dataclasses.replace(rules, objective=None).stages(narrowing=True)


class _Stack(Pytree):
    """Stands in for `Rules` in the loop, where each run now brings rules of its own."""

    objectives: list[Any]
    runs: tuple[int, ...] = static()  # of each objective

    def has_more(self, run: Run) -> jax.Array:
        return run[0].has_more(run[1])

    def step_or_wait(self, run: Run) -> Run:
        return run[0], dataclasses.replace(run[0], objective=self._values).step_or_wait(run[1])

    def _values(self, solutions: jax.Array, key: jax.Array) -> jax.Array:
        """Choosing the objective run by run would, under vmap, compute all of them for all."""

        @custom_vmap
        def one_run(objectives: Any, solutions: jax.Array, key: jax.Array) -> jax.Array:
            return jnp.zeros(len(solutions))  # only its shape is used

        @one_run.def_vmap
        def all_runs(_: int, __: Any, objectives: Any, solutions: Any, keys: Any) -> Any:
            ends = itertools.pairwise([0, *itertools.accumulate(self.runs)])
            values = [
                jax.vmap(lambda *given, f=objective: f(*given))(solutions[a:b], keys[a:b])
                for objective, (a, b) in zip(objectives, ends, strict=True)
            ]
            return jnp.concatenate(values, dtype=jnp.float64), True

        return one_run(self.objectives, solutions, key)


@Compiled
def _joined(blocks: list[State]) -> State:
    return jax.tree.map(lambda *leaves: jnp.concatenate(leaves), *blocks)


@Compiled
def _per_run(blocks: Sequence[Rules], owner: jax.Array) -> Rules:
    return jax.tree.map(lambda *leaves: jnp.stack(leaves)[owner], *blocks)


@Compiled
def _take_over(per_run: Rules, states: State) -> State:
    return jax.vmap(Rules.take_over)(per_run, states)


@Compiled
def _advance(stack: Any, per_run: Rules, states: State) -> tuple[State, jax.Array]:
    runs: Any = per_run, states
    runs, has_more = repeat(stack, runs, _STEPS_PER_CALL, stride=_STEPS_PER_CALL)
    return runs[1], has_more
