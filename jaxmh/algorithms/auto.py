"""The default: L-SRTDE finds a valley, and BFGS and CMA-ES go to the bottom of it."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.algorithms.binary.chc import CHC
from jaxmh.algorithms.binary.unibfs import UniBFS
from jaxmh.algorithms.cmaes import CMAES, fold, in_unit_box, unfold
from jaxmh.algorithms.episodes import (
    LONGEST_DESCENT,
    MOST_FOR_CMA,
    MOST_FOR_DESCENT,
    Episodes,
    LastEpisodes,
)
from jaxmh.algorithms.gaussian import gaussian
from jaxmh.algorithms.quasi_newton import Descent, descend, descent_from
from jaxmh.engine import Algorithm, Evaluate, Population, Space, State

_MOST_FOR_CHC = 100  # bits
_FIRST_STEP = 0.25  # CMA-ES's, as a share of the range
_LAST_DESCENT = 15  # evaluations per variable


class Auto(Algorithm):
    """L-SRTDE on all variables and on each separable group, then BFGS and CMA-ES in turns.

    Source: our own design, which looks only at the dimension, the budget and the values that it
    gets. Below 700 evaluations per variable it leaves out L-SRTDE. Above 300 variables it leaves
    out CMA-ES instead, and above 2,000 BFGS too. On subsets it is CHC, or UniBFS above 100
    features. With inequality constraints, `minimize` ends it with SLSQP.

    Evaluations per step: those of the phase that it is in.

    Departures: L-SRTDE is sized to the budget, and has RDEx's jitter, scaled to the box.
    """

    def search_space(self, space: Space) -> Space:
        return space.for_bits()

    def stages(self, space: Space, *, narrowing: bool) -> tuple[Algorithm, ...]:
        if space.binary:
            return (CHC() if space.dim <= _MOST_FOR_CHC else UniBFS(),)
        exploring = Episodes().stages(space, narrowing=narrowing)
        if space.dim > MOST_FOR_DESCENT:
            return exploring
        if space.dim > MOST_FOR_CMA:
            return *exploring, _Descend(), _Resume(**vars(exploring[-1]))
        (cma,) = CMAES(first_step=_FIRST_STEP).stages(space, narrowing=narrowing)
        return (
            *exploring,
            _Sample(cma=cma, share=0.3),
            _Descend(),
            _Sample(cma=cma, share=0.9, reserve=_LAST_DESCENT * space.dim),
            _Descend(),
            _Sample(cma=cma, share=1),
        )


class _Turns(NamedTuple):
    strategy: Any  # the memory of the phase that waits
    descent: Descent
    began: jax.Array  # when the descent did


class _Sample(Algorithm):
    """CMA-ES, until a share of the budget is spent or only a reserve is left."""

    cma: CMAES
    share: float
    reserve: float = 0.0

    def take_over(self, key: jax.Array, state: State) -> State:
        """Resume, or start at the best point with steps as long as the spread of the best few."""
        if isinstance(state.memory, _Turns):
            return state
        top, batch = state.memory.top, self.cma.batch_size(len(state.lower))
        best, points = in_unit_box(state, state.best.position), in_unit_box(state, top.position)
        few = jnp.arange(len(points)) < (state.memory.size // 2).clip(2, 12)
        step = jnp.sqrt(few @ ((points - best) ** 2).mean(axis=1) / few.sum())
        # The best of a random sample says little; the mean of its better half says more.
        centre = jnp.where(state.iteration == 0, few @ points / few.sum(), best)
        strategy = self.cma.strategy(key, gaussian(unfold(centre), step.clip(1e-9, _FIRST_STEP)))
        memory = _Turns(strategy, descent_from(state.best.position), state.evaluations)
        population = Population(top.position[:batch], top.fitness[:batch])
        return state._replace(population=population, memory=memory)

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        after = self.cma.step(key, state._replace(memory=state.memory.strategy), evaluate)
        return after._replace(memory=state.memory._replace(strategy=after.memory))

    def hands_over(self, state: State) -> jax.Array:
        due = jnp.minimum(self.share * state.budget, state.budget - self.reserve)
        return (state.evaluations >= due) & (state.memory.strategy.generation.filled == 0)


class _Descend(Algorithm):
    """BFGS, for as long as it gains. On a rough objective that is a few evaluations."""

    def take_over(self, key: jax.Array, state: State) -> State:
        """Start at the best point, or at CMA-ES's mean if the last descent ended there."""
        if not isinstance(state.memory, _Turns):
            start = descent_from(state.best.position)
            return state._replace(memory=_Turns(state.memory, start, state.evaluations))
        strategy, last, _ = state.memory
        mean = state.lower + (state.upper - state.lower) * fold(strategy.gaussian.mean)
        is_new = state.best.fitness + 1e-6 * jnp.abs(state.best.fitness) < last.fitness
        start = descent_from(jnp.where(is_new, state.best.position, mean))
        return state._replace(memory=_Turns(strategy, start, state.evaluations))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        state, descent = descend(state, state.memory.descent, evaluate)
        return state._replace(memory=state.memory._replace(descent=descent))

    def hands_over(self, state: State) -> jax.Array:
        spent = state.evaluations - state.memory.began
        return state.memory.descent.is_over | (spent >= LONGEST_DESCENT * len(state.lower))


class _Resume(LastEpisodes):
    def take_over(self, key: jax.Array, state: State) -> State:
        return super().take_over(key, state._replace(memory=state.memory.strategy))
