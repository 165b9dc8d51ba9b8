"""One run's start and step, with the rules that every result obeys.

The compiled loop and the host loop differ only in where `Rules.measure` gets its values.
"""

import dataclasses
from typing import Any, Self

import jax
import jax.numpy as jnp

from jaxmh.engine.algorithm import Algorithm
from jaxmh.engine.arrays import once, pick, running_count, settled
from jaxmh.engine.history import CHECKPOINTS, interval_of
from jaxmh.engine.keys import derived_key
from jaxmh.engine.pytree import Pytree
from jaxmh.engine.space import Space
from jaxmh.engine.state import NEVER, Best, Ledger, Population, State

SOLVED_ERROR = 1e-8  # the CEC competitions count a smaller error as zero
MAX_IDLE_STEPS = 1000  # a run that charges nothing for this long has ended

_SAMPLE, _INIT, _STEP, _DECODE, _NOISE, _TAKE_OVER = range(6)


class Rules(Pytree):
    """Everything about a search that is the same for all of its runs."""

    algorithm: Algorithm
    space: Space
    objective: Any
    budget: Any
    marks: Any  # the geometric checkpoints
    solved_below: Any
    target: Any = None  # a run ends with the batch that reaches it

    def stages(self, *, narrowing: bool) -> list[Self]:
        """Return the stage that starts a run, and the later ones that have work."""
        algorithms = self.algorithm.stages(self.space, narrowing=narrowing)
        first, *later = (dataclasses.replace(self, algorithm=stage) for stage in algorithms)
        return [first, *(stage for stage in later if stage.has_work())]

    def has_work(self) -> bool:
        return self.algorithm.has_work(self.budget, self.space.dim)

    def has_more(self, state: State) -> jax.Array:
        """Say whether this stage has steps left to make."""
        return is_running(state) & jnp.logical_not(self.algorithm.hands_over(state))

    def take_over(self, state: State) -> State:
        key = derived_key(state.ledger.seed, _TAKE_OVER, state.evaluations)
        return self.algorithm.take_over(key, state)

    def start(self, seed: jax.Array, tape: Any = None) -> State:
        """Sample and evaluate the first population, and let the algorithm set up its memory."""
        return self.init(self.first_state(seed, *self.sample(seed), tape))

    def sample(self, seed: jax.Array) -> tuple[jax.Array, jax.Array | None]:
        """Return the starting positions, and which of them to evaluate."""
        x = self.algorithm.sample(derived_key(seed, _SAMPLE), self.space)
        count = self.algorithm.first_rows(self.budget, self.space.dim)
        rows = 0 if isinstance(count, int) and not count else len(x)
        return x, None if count is None else jnp.arange(rows) < count

    def first_state(
        self, seed: jax.Array, x: jax.Array, where: jax.Array | None, tape: Any = None
    ) -> State:
        zero, budget = jnp.int64(0), jnp.int64(self.budget)
        history = jnp.full(CHECKPOINTS, jnp.inf, jnp.float64)
        state = State(
            population=Population(x, jnp.full(len(x), jnp.inf)),
            memory=None,
            best=Best(x[0], jnp.float64(jnp.inf), self.space.blank()),
            lower=self.space.lower,
            upper=self.space.upper,
            evaluations=zero,
            budget=budget,
            iteration=zero,
            ledger=Ledger(seed, budget, zero, history, jnp.int64(NEVER), tape),
        )
        if where is not None and not len(where):
            return state
        state, population = self.evaluate(state, x, where)
        return state._replace(population=population)

    def init(self, state: State) -> State:
        return self.algorithm.init(derived_key(state.ledger.seed, _INIT), state, self.evaluate)

    def step(self, state: State) -> State:
        """Make one iteration. A run that has ended is charged nothing, so its answer stays."""
        key = derived_key(state.ledger.seed, _STEP, state.iteration)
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

    def step_or_wait(self, state: State) -> State:
        """Make one iteration, unless the run waits for the rest of its block to end the stage."""
        waits, after = self.algorithm.hands_over(state), self.step(state)
        if waits is False:
            return after
        return pick(once(jnp.asarray(waits), after.population), state, after)

    def evaluate(
        self, state: State, x: jax.Array, where: jax.Array | None = None
    ) -> tuple[State, Population]:
        """See `jaxmh.engine.Evaluate`."""
        if x.ndim != 2 or x.shape[1] != self.space.dim:
            raise ValueError(f"evaluate takes rows of shape (n, {self.space.dim}), not {x.shape}")
        lower, upper = self.space.lower, self.space.upper
        position = jnp.where(x > lower, jnp.where(x < upper, x, upper), lower)  # NaN goes too
        position = settled(position, self.budget < 0)  # or it might be rounded in two ways
        key_decode = derived_key(state.ledger.seed, _DECODE, state.evaluations)
        solution = self.space.decode(key_decode, position, state.best.solution)

        number = state.evaluations + (
            jnp.arange(1, len(x) + 1) if where is None else running_count(where)
        )
        charged = number <= state.ledger.limit
        if where is not None:
            charged &= where
        state, values, charged = self.measure(state, solution, number, charged)
        fitness = jnp.where(charged & ~jnp.isnan(values), values, jnp.inf)

        row = jnp.argmin(fitness)
        improved = (fitness[row] < state.best.fitness) | (state.evaluations == 0)
        challenger = Best(position[row], fitness[row], solution[row])
        best = pick(improved, challenger, state.best)
        evaluations = state.evaluations + charged.sum()
        ledger = self._record(state.ledger, number, fitness)
        if self.target is not None:
            limit = jnp.where(best.fitness <= self.target, evaluations, ledger.limit)
            ledger = ledger._replace(limit=limit)
        state = state._replace(best=best, evaluations=evaluations, ledger=ledger)
        return state, Population(position, fitness)

    def measure(
        self, state: State, solution: jax.Array, number: jax.Array, charged: jax.Array
    ) -> tuple[State, jax.Array, jax.Array]:
        """Return the state, the rows' values, and which of the `charged` rows got one."""
        key = derived_key(state.ledger.seed, _NOISE, state.evaluations)
        return state, self.objective(solution, key), charged

    def _record(self, ledger: Ledger, number: jax.Array, fitness: jax.Array) -> Ledger:
        interval = interval_of(number, self.budget, self.marks)
        history = ledger.history.at[interval].min(fitness, mode="drop")
        solving = jnp.where(fitness < self.solved_below, number, NEVER)
        solved_at = jnp.minimum(ledger.solved_at, solving.min())
        return ledger._replace(history=history, solved_at=solved_at)


def is_running(state: State) -> jax.Array:
    return state.evaluations < state.ledger.limit
