"""The host loop: any algorithm as ask and tell, derived from its `step`.

A step is pure, so it can be replayed with the values told so far. The first batch that it
finds unanswered is the next question. Once nothing is unanswered, the step is committed.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.engine.compiler import compiled
from jaxmh.engine.pytree import static
from jaxmh.engine.rules import Rules, is_running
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
    attempt = jax.vmap(rules.start)(seeds, jax.vmap(rules.blank_tape)(values, told))
    return _with_tape(attempt, None), attempt


@compiled
def _advance(rules: _Replay, states: State, values: jax.Array, told: jax.Array) -> Any:
    def answered(pair: tuple[State, State]) -> jax.Array:
        return is_running(pair[1]) & ~pair[1].ledger.tape.asked.any()

    def commit_and_try(pair: tuple[State, State]) -> tuple[State, State]:
        return _with_tape(pair[1], None), rules.step(pair[1])

    def one_run(state: State, values: jax.Array, told: jax.Array) -> tuple[State, State]:
        attempt = _with_tape(state, rules.blank_tape(values, told))
        return jax.lax.while_loop(answered, commit_and_try, (state, attempt))

    return jax.vmap(one_run)(states, values, told)


class Dialogue:
    """A block of runs whose objective is answered from outside.

    `question` holds the solutions that all its runs are waiting for, and is empty at the end.
    """

    def __init__(self, rules: Rules, seeds: np.ndarray) -> None:
        sizes = batch_sizes(rules.algorithm, rules.space)
        with jax.enable_x64(True):
            self._rules = jax.device_put(_Replay(**vars(rules), rows=sizes.largest))
        self._seeds = seeds
        self._values = np.zeros((len(seeds), sum(sizes.start + sizes.step)))
        self._told = np.zeros(len(seeds), np.int64)
        self._committed = np.zeros(len(seeds), np.int64)
        self._states: State | None = None
        self._replay()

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
                states, self._attempt = _start(self._rules, self._seeds, self._values, self._told)
                if not np.asarray(self._attempt.ledger.tape.asked).any():
                    self._states = states
            if self._states is not None:
                self._states, self._attempt = _advance(
                    self._rules, self._states, self._values, self._told
                )
                self._committed = np.asarray(self._states.evaluations)
        tape = self._attempt.ledger.tape
        asked = np.asarray(tape.asked)
        self._asking_run = asked.nonzero()[0]
        self.question: np.ndarray = np.asarray(tape.question)[asked]
