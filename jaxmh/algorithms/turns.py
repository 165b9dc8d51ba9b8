"""The last phase of `Auto`: CMA-ES and BFGS in turns."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.algorithms.cmaes import CMAES, Strategy, fold, unfold
from jaxmh.algorithms.gaussian import gaussian
from jaxmh.algorithms.quasi_newton import Descent, descend, descent_from, next_points
from jaxmh.engine import Algorithm, Evaluate, State, static
from jaxmh.engine.arrays import only_if, pick

FIRST_STEP = 0.25  # CMA-ES's, as a share of the range
_FIRST_SHARE, _SECOND_SHARE = 0.3, 0.9  # of the budget: BFGS gets a turn after each
_LAST_DESCENT = 15  # evaluations per variable that are left for it, at least
_LAST_TURN = 4


class Turn(NamedTuple):
    number: jax.Array  # odd for BFGS
    descent: Descent

    @property
    def descends(self) -> jax.Array:
        return self.number & 1 == 1


class Both(NamedTuple):
    strategy: Strategy
    turn: Turn


class Turns(Algorithm):
    """The two share one call of `evaluate`, so that the objective is compiled once for them."""

    has_light_steps = True

    lead: Callable[[State], tuple[jax.Array, jax.Array]] = static()  # of the phase before
    cma: CMAES
    least_rows: int = static(0)  # in a batch; a gradient that does not fit takes several

    def take_over(self, key: jax.Array, state: State) -> State:
        centre, step = self.lead(state)
        strategy = self.cma.strategy(key, gaussian(unfold(centre), step.clip(1e-9, FIRST_STEP)))
        turn = Turn(jnp.int32(0), descent_from(state.best.position, state.evaluations))
        batch = self.cma.batch_size(len(state.lower))
        population = jax.tree.map(lambda array: array[:batch], state.population)
        return state._replace(population=population, memory=Both(strategy, turn))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        strategy = state.memory.strategy
        turn = _current(state)
        z, *samples = self.cma.draw(key, state, strategy)
        rows = max(len(z), self.least_rows)
        samples = [jnp.pad(a, [(0, rows - len(a)), (0, 0)][: a.ndim]) for a in samples]
        x, wanted = pick(turn.descends, [*next_points(state, turn.descent, rows)], samples)
        after, trial = evaluate(state, x, wanted)

        sampled = jnp.where(turn.descends, 0, after.evaluations - state.evaluations)
        strategy = self.cma.gather(key, after, strategy, z, trial.fitness[: len(z)], sampled)
        descent = only_if(turn.descends, lambda d: descend(after, d, trial.fitness), turn.descent)
        return after._replace(memory=Both(strategy, turn._replace(descent=descent)))


def _current(state: State) -> Turn:
    """Pass over the turns that have ended. The loop carries its test, which XLA would repeat."""

    def tested(turn: Turn) -> tuple[jax.Array, Turn]:
        return _is_over(state, turn), turn

    first = tested(state.memory.turn)
    return jax.lax.while_loop(lambda c: c[0], lambda c: tested(_next(state, c[1])), first)[1]


def _is_over(state: State, turn: Turn) -> jax.Array:
    second = jnp.minimum(
        _SECOND_SHARE * state.budget, state.budget - _LAST_DESCENT * len(state.lower)
    )
    due = jnp.where(turn.number == 0, _FIRST_SHARE * state.budget, second)
    has_sampled = (state.evaluations >= due) & (state.memory.strategy.generation.filled == 0)
    has_descended = turn.descent.is_over(state.evaluations)
    return jnp.where(turn.descends, has_descended, has_sampled) & (turn.number < _LAST_TURN)


def _next(state: State, turn: Turn) -> Turn:
    """BFGS starts at the best point, or at CMA-ES's mean if the last descent ended there."""
    mean = state.lower + (state.upper - state.lower) * fold(state.memory.strategy.gaussian.mean)
    is_new = state.best.fitness + 1e-6 * jnp.abs(state.best.fitness) < turn.descent.fitness
    start = descent_from(jnp.where(is_new, state.best.position, mean), state.evaluations)
    return Turn(turn.number + 1, pick(turn.descends, turn.descent, start))
