"""The host loop: any algorithm as ask and tell, derived from its `step`.

A step is pure, so it can be replayed with the values told so far. The first batch that it
finds unanswered is the next question. Once nothing is unanswered, the step is committed.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.engine.arrays import over_runs
from jaxmh.engine.compiler import compiled
from jaxmh.engine.loop import take_over
from jaxmh.engine.problem import HostObjective
from jaxmh.engine.pytree import static
from jaxmh.engine.rules import Rules
from jaxmh.engine.runs import Runs, summarize
from jaxmh.engine.shapes import batch_sizes
from jaxmh.engine.state import State


class Tape(NamedTuple):
    values: jax.Array  # told values, in a ring indexed by the evaluation's number
    told: jax.Array
    question: jax.Array  # (rows, dim) solutions
    asked: jax.Array  # (rows,) which of them need a value


class _Replay(Rules):
    rows: int = static()

    def measure(
        self, state: State, solution: jax.Array, number: jax.Array, charged: jax.Array
    ) -> tuple[State, jax.Array, jax.Array]:
        tape = state.ledger.tape
        unanswered = charged & (number > tape.told)
        is_first = unanswered.any() & ~tape.asked.any()
        head = slice(len(solution))
        tape = tape._replace(
            question=jnp.where(is_first, tape.question.at[head].set(solution), tape.question),
            asked=jnp.where(is_first, tape.asked.at[head].set(unanswered), tape.asked),
        )
        values = tape.values[number % len(tape.values)]
        return _with_tape(state, tape), values, charged & ~unanswered

    def blank_tape(self, values: jax.Array, told: jax.Array) -> Tape:
        question = jnp.broadcast_to(self.space.blank(), (self.rows, self.space.dim))
        return Tape(values, told, question, jnp.zeros(self.rows, bool))


def _with_tape(state: State, tape: Tape | None) -> State:
    return state._replace(ledger=state.ledger._replace(tape=tape))


# Both return the state to carry on from, and the attempt that ran out of answers.
@compiled
def _start(rules: _Replay, seeds: jax.Array, values: jax.Array, told: jax.Array) -> Any:
    attempt = over_runs(rules.start)(seeds, over_runs(rules.blank_tape)(values, told))
    return _with_tape(attempt, None), attempt


@compiled
def _advance(rules: _Replay, states: State, values: jax.Array, told: jax.Array) -> Any:
    def answered(pair: tuple[State, State]) -> jax.Array:
        return rules.has_more(pair[1]) & ~pair[1].ledger.tape.asked.any()

    def commit_and_try(pair: tuple[State, State]) -> tuple[State, State]:
        return _with_tape(pair[1], None), rules.step(pair[1])

    def one_run(state: State, values: jax.Array, told: jax.Array) -> tuple[State, State]:
        attempt = _with_tape(state, rules.blank_tape(values, told))
        return jax.lax.while_loop(answered, commit_and_try, (state, attempt))

    return over_runs(one_run)(states, values, told)


class Dialogue:
    """A block of runs whose objective is answered from outside.

    `question` holds the solutions that all its runs are waiting for, and is empty at the end.
    """

    def __init__(self, rules: Rules, seeds: np.ndarray) -> None:
        stages = rules.stages(narrowing=False)
        sizes = batch_sizes([stage.algorithm for stage in stages], rules.space)
        with jax.enable_x64(True):
            self._stages = jax.device_put([_Replay(**vars(s), rows=sizes.largest) for s in stages])
        self._seeds = seeds
        self._values = np.zeros((len(seeds), sum(sizes.start + sizes.step)))
        self._told = np.zeros(len(seeds), np.int64)
        self._committed = np.zeros(len(seeds), np.int64)
        self._states: State | None = None
        self._replay()

    @property
    def done(self) -> bool:
        return not len(self.question)

    @property
    def evaluations(self) -> np.ndarray:
        return self._told

    def answer(self, values: np.ndarray) -> None:
        """Take the values of the question's rows, or of only its first few."""
        run = self._asking_run[: len(values)]
        counts = np.bincount(run, minlength=len(self._seeds))
        rank = np.arange(len(run)) - (counts.cumsum() - counts)[run]
        number = self._told[run] + rank + 1
        self._told = self._told + counts
        while (self._told - self._committed).max() > self._values.shape[1]:
            self._values = np.tile(self._values, 2)  # each number still finds its value
        self._values[run, number % self._values.shape[1]] = values
        self._replay()

    def runs(self) -> Runs:
        """Return the results so far, with every value told."""
        return summarize(self._attempt)

    def _replay(self) -> None:
        with jax.enable_x64(True):
            if self._states is None:
                states = self._try(_start, self._seeds)
                if not self.done:
                    return
                self._states = states
            self._states = self._try(_advance, self._states)
            while self.done and self._stages[1:] and self._still_running:
                self._stages = self._stages[1:]
                handed_over = take_over(self._stages[0], _with_tape(self._attempt, None))
                self._states = self._try(_advance, handed_over)
            self._committed = np.asarray(self._states.evaluations)

    def _try(self, program: Callable[..., Any], given: Any) -> State:
        states, self._attempt = program(self._stages[0], given, self._values, self._told)
        ledger = self._attempt.ledger
        running = np.asarray(self._attempt.evaluations) < np.asarray(ledger.limit)
        asked = np.asarray(ledger.tape.asked) & running[:, None]
        self._still_running, self._asking_run = running.any(), asked.nonzero()[0]
        self.question: np.ndarray = np.asarray(ledger.tape.question)[asked]
        return states


class HostSearch(Dialogue):
    """A block of runs whose questions go to a `HostObjective`."""

    def __init__(self, rules: Rules, seeds: np.ndarray, objective: HostObjective) -> None:
        super().__init__(rules, seeds)
        self._objective = objective

    def advance(self, *, one_step: bool = False) -> None:
        """Answer one question. If the objective fails midway, the values it gave are kept."""
        given: list[np.ndarray] = []
        try:
            for values in self._objective.in_parts(self.question):
                given.append(values)
        finally:
            if given:
                self.answer(np.hstack(given))
