"""One run's start and step, with the rules that every result obeys.

The compiled loop and the host loop differ only in where `Rules.measure` gets its values.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.engine.algorithm import Algorithm
from jaxmh.engine.keys import make_key
from jaxmh.engine.pytree import Pytree
from jaxmh.engine.space import Space
from jaxmh.engine.state import Best, Ledger, Population, State

SOLVED_ERROR = 1e-8  # the CEC competitions count a smaller error as zero
MAX_IDLE_STEPS = 1000  # a run that charges nothing for this long has ended

_SAMPLE, _INIT, _STEP, _DECODE, _NOISE = range(5)


def checkpoints(budget: int, dim: int) -> np.ndarray:
    """Return the 116 evaluation counts, ascending, at which a run's best value is kept.

    They are every 1% of the budget and the 16 geometric marks of CEC2022. Some repeat.
    """
    percents = np.arange(1, 101) * budget // 100
    # The nudge keeps products that are whole in exact arithmetic from rounding down.
    geometric = np.floor(float(dim) ** (np.arange(16) / 5 - 3) * budget * (1 + 1e-14))
    return np.sort(np.concatenate([percents, geometric]).astype(np.int64)).clip(1, budget)


class Rules(Pytree):
    """Everything about a search that is the same for all of its runs."""

    algorithm: Algorithm
    space: Space
    objective: Any
    checkpoints: Any  # the last one is the budget
    solved_below: Any

    def start(self, seed: jax.Array, tape: Any = None) -> State:
        """Evaluate the first population, and let the algorithm set up its memory."""
        zero, budget = jnp.int64(0), self.checkpoints[-1]
        history = jnp.full(self.checkpoints.shape, jnp.inf)
        x = self.algorithm.sample(_key(seed, _SAMPLE), self.space)
        state = State(
            population=Population(x, jnp.full(len(x), jnp.inf)),
            memory=None,
            best=Best(x[0], jnp.float64(jnp.inf), self.space.blank()),
            lower=self.space.lower,
            upper=self.space.upper,
            evaluations=zero,
            budget=budget,
            iteration=zero,
            ledger=Ledger(seed, budget, zero, history, zero, tape),
        )
        state, population = self.evaluate(state, x)
        state = state._replace(population=population)
        return self.algorithm.init(_key(seed, _INIT), state, self.evaluate)

    def step(self, state: State) -> State:
        """Make one iteration. A run that has ended is charged nothing, so its answer stays."""
        key = _key(state.ledger.seed, _STEP, state.iteration)
        after = self.algorithm.step(key, state, self.evaluate)
        if not isinstance(after, State):
            name = type(self.algorithm).__name__
            raise TypeError(f"{name}.step must return the state, not {type(after).__name__}")
        idle_steps = jnp.where(
            after.evaluations > state.evaluations, 0, state.ledger.idle_steps + 1
        )
        limit = jnp.where(idle_steps < MAX_IDLE_STEPS, after.ledger.limit, after.evaluations)
        ledger = after.ledger._replace(idle_steps=idle_steps, limit=limit)
        return after._replace(iteration=state.iteration + 1, ledger=ledger)

    def evaluate(
        self, state: State, x: jax.Array, where: jax.Array | None = None
    ) -> tuple[State, Population]:
        """See `jaxmh.engine.Evaluate`."""
        if x.ndim != 2 or x.shape[1] != self.space.dim:
            raise ValueError(f"evaluate takes rows of shape (n, {self.space.dim}), not {x.shape}")
        lower, upper = self.space.lower, self.space.upper
        position = jnp.where(x > lower, jnp.where(x < upper, x, upper), lower)  # NaN goes too
        key_decode = _key(state.ledger.seed, _DECODE, state.evaluations)
        solution = self.space.decode(key_decode, position, state.best.solution)

        number = state.evaluations + (
            jnp.arange(1, len(x) + 1) if where is None else where.cumsum()
        )
        charged = number <= state.ledger.limit
        if where is not None:
            charged &= where
        state, values, charged = self.measure(state, solution, number, charged)
        fitness = jnp.where(charged & ~jnp.isnan(values), values, jnp.inf)

        row = jnp.argmin(fitness)
        improved = (fitness[row] < state.best.fitness) | (state.evaluations == 0)
        challenger = Best(position[row], fitness[row], solution[row])
        best = jax.tree.map(lambda new, old: jnp.where(improved, new, old), challenger, state.best)
        state = state._replace(
            best=best,
            evaluations=state.evaluations + charged.sum(),
            ledger=self._record(state.ledger, number, fitness),
        )
        return state, Population(position, fitness)

    def measure(
        self, state: State, solution: jax.Array, number: jax.Array, charged: jax.Array
    ) -> tuple[State, jax.Array, jax.Array]:
        """Return the state, the rows' values, and which of the `charged` rows got one."""
        key = _key(state.ledger.seed, _NOISE, state.evaluations)
        return state, self.objective(solution, key), charged

    def _record(self, ledger: Ledger, number: jax.Array, fitness: jax.Array) -> Ledger:
        interval = jnp.searchsorted(self.checkpoints, number, method="compare_all")
        history = ledger.history.at[interval].min(fitness, mode="drop")
        solved = fitness < self.solved_below
        first = jnp.where(solved.any(), number[solved.argmax()], 0)
        solved_at = jnp.where(ledger.solved_at > 0, ledger.solved_at, first)
        return ledger._replace(history=history, solved_at=solved_at)


def is_running(state: State) -> jax.Array:
    return state.evaluations < state.ledger.limit


def _key(seed: jax.Array, purpose: int, count: jax.Array | int = 0) -> jax.Array:
    # Not fold_in, whose 32-bit counter a long run would exhaust.
    word = jax.random.bits(jax.random.fold_in(make_key(seed), purpose), dtype=jnp.uint64)
    return make_key(jax.random.bits(make_key(word + jnp.uint64(count)), dtype=jnp.uint64))
