"""The default: a first phase finds a valley, and BFGS and CMA-ES go to the bottom of it."""

from typing import Any, NamedTuple

import jax

from jaxmh.algorithms.binary.chc import CHC
from jaxmh.algorithms.binary.unibfs import UniBFS
from jaxmh.algorithms.cmaes import CMAES
from jaxmh.algorithms.episodes import MOST_FOR_CMA, MOST_FOR_DESCENT, Episodes, LastEpisodes
from jaxmh.algorithms.partition import Partition
from jaxmh.algorithms.quasi_newton import Descent, descend, descent_from, next_points
from jaxmh.algorithms.turns import FIRST_STEP, Turns
from jaxmh.engine import Algorithm, Evaluate, Space, State

_MOST_FOR_CHC = 100  # bits


class Auto(Algorithm):
    """L-SRTDE on all variables and on each separable group, then BFGS and CMA-ES in turns.

    Source: our own design, which looks only at the dimension, the budget and the values that it
    gets. Below 700 evaluations per variable it leaves out L-SRTDE. Above 300 variables it leaves
    out CMA-ES instead, and above 2,000 BFGS too. For one or two continuous variables it has no
    L-SRTDE, and begins by cutting the box into cells (Munos, 2011). On subsets it is CHC, or UniBFS
    above 100 features. With inequality constraints, `minimize` ends it with SLSQP.

    Evaluations per step: those of the phase that it is in.

    Departures: L-SRTDE is sized to the budget, and has RDEx's jitter, scaled to the box.
    """

    def search_space(self, space: Space) -> Space:
        return space.for_bits()

    def stages(self, space: Space, *, narrowing: bool) -> tuple[Algorithm, ...]:
        if space.binary:
            return (CHC() if space.dim <= _MOST_FOR_CHC else UniBFS(),)
        first = Partition(starts=space.starts) if Partition.suits(space) else Episodes()
        exploring = first.stages(space, narrowing=narrowing)
        if space.dim > MOST_FOR_DESCENT:
            return exploring
        if space.dim > MOST_FOR_CMA:
            return *exploring, _Descend(), _Resume(**vars(exploring[-1]))
        (cma,) = CMAES(first_step=FIRST_STEP).stages(space, narrowing=narrowing)
        return *exploring, Turns(lead=first.lead, cma=cma, least_rows=0 if narrowing else space.dim)


class _Interlude(NamedTuple):
    waiting: Any  # the memory of L-SRTDE
    descent: Descent


class _Descend(Algorithm):
    """BFGS, for as long as it gains. On a rough objective that is a few evaluations."""

    def take_over(self, key: jax.Array, state: State) -> State:
        start = descent_from(state.best.position, state.evaluations)
        return state._replace(memory=_Interlude(state.memory, start))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        waiting, descent = state.memory
        state, points = evaluate(state, *next_points(state, descent, len(state.lower)))
        return state._replace(memory=_Interlude(waiting, descend(state, descent, points.fitness)))

    def hands_over(self, state: State) -> jax.Array:
        return state.memory.descent.is_over(state.evaluations)


class _Resume(LastEpisodes):
    def take_over(self, key: jax.Array, state: State) -> State:
        return super().take_over(key, state._replace(memory=state.memory.waiting))
