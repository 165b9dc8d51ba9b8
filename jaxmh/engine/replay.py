"""The host loop's compiled programs, derived from an algorithm's `step`.

A step is pure, so it can be replayed with the values told so far. The first batch that it
finds unanswered is the next question. Once nothing is unanswered, the step is committed.
"""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp

from jaxmh.engine.arrays import only_if, over_runs
from jaxmh.engine.compiler import Compiled
from jaxmh.engine.deferral import defer
from jaxmh.engine.packing import Packed, pack
from jaxmh.engine.pytree import static
from jaxmh.engine.rules import Rules, is_running
from jaxmh.engine.runs import Standing, standing
from jaxmh.engine.state import State


class Tape(NamedTuple):
    values: jax.Array  # told values, in a ring indexed by the evaluation's number
    told: jax.Array
    question: jax.Array  # (rows, dim) solutions
    asked: jax.Array  # (rows,) the evaluation's number where a value is needed, else 0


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
            asked=jnp.where(is_first, tape.asked.at[head].set(number * unanswered), tape.asked),
        )
        values = tape.values[number % len(tape.values)]
        return _with_tape(state, tape), values, charged & ~unanswered

    def blank_tape(self, answers: jax.Array) -> Tape:
        """`answers` holds the number of values told, then their ring: one transfer, not two."""
        told, values = answers[0].astype(jnp.int64), answers[1:]
        question = jnp.broadcast_to(self.space.blank(), (self.rows, self.space.dim))
        return Tape(values, told, question, jnp.zeros(self.rows, jnp.int64))


def _with_tape(state: State, tape: Tape | None) -> State:
    return state._replace(ledger=state.ledger._replace(tape=tape))


class _Attempt(NamedTuple):
    """What the host needs of a step, answered or not."""

    question: jax.Array
    asked: jax.Array
    standing: Standing

    @classmethod
    def of(cls, state: State) -> Self:
        tape = state.ledger.tape
        return cls(tape.question, tape.asked * is_running(state), standing(state))


class _Reply(NamedTuple):
    """The attempts of a block, in few arrays: each costs the host time."""

    question: jax.Array  # (runs * rows, dim)
    status: jax.Array
    standing: Packed


# In a status: whether any run goes on, whether its stage does, how long the ring must be, and from
# there on the tapes' `asked`.
RUNNING, HAS_MORE, NEEDED, ASKED = range(4)


def _reply(
    rules: Rules, states: State, attempts: _Attempt, committed: Any
) -> tuple[Packed, _Reply]:
    """`committed` is the number of evaluations that will not be replayed, for each run."""
    question, asked, standings = attempts
    has_more, needed = over_runs(rules.has_more)(states), asked.max(axis=1) - committed
    status = jnp.append(jnp.array([is_running(states).any(), has_more.any(), needed.max()]), asked)
    return pack(states), _Reply(question.reshape(asked.size, -1), status, pack(standings))


def _start(stage: Packed, seeds: jax.Array, answers: jax.Array) -> tuple[Packed, _Reply]:
    def one_run(seed: jax.Array, answers: jax.Array) -> tuple[State, _Attempt]:
        state = rules.start(seed, rules.blank_tape(answers))
        return _with_tape(state, None), _Attempt.of(state)

    rules = stage.unpack()
    states, attempts = over_runs(one_run)(seeds, answers)
    return _reply(rules, states, attempts, committed=0)


def _advance(stage: Packed, packed: Packed, answers: jax.Array) -> tuple[Packed, _Reply]:
    def goes_on(outcome: tuple[State, _Attempt]) -> jax.Array:
        return rules.has_more(outcome[0]) & ~outcome[1].asked.any()

    def one_run(state: State, answers: jax.Array) -> tuple[State, _Attempt]:
        def step(state: State) -> tuple[_Attempt, State]:
            after = rules.step(_with_tape(state, tape))
            return _Attempt.of(after), _with_tape(after, None)

        def try_step(outcome: tuple[State, _Attempt]) -> tuple[State, _Attempt]:
            attempt, commit = defer(step, outcome[0])
            return only_if(~attempt.asked.any(), commit, outcome[0]), attempt

        tape = rules.blank_tape(answers)
        return jax.lax.while_loop(goes_on, try_step, (state, _Attempt.of(_with_tape(state, tape))))

    rules = stage.unpack()
    states, attempts = over_runs(one_run)(packed.unpack(), answers)
    return _reply(rules, states, attempts, states.evaluations)


def _take_over(stage: Packed, packed: Packed) -> Packed:
    return pack(over_runs(stage.unpack().take_over)(packed.unpack()))


_START = {effort: Compiled(_start, effort) for effort in ("hasty", "least")}
_ADVANCE = {effort: Compiled(_advance, effort, small=True) for effort in ("hasty", "least")}
_TAKE_OVER = Compiled(_take_over, "least")
# Coordinates in a question. With fewer, the least effort saves more time than it costs.
_SMALL_START, _SMALL_SEQUEL = 40_000, 1000


class Stage(NamedTuple):
    """The programs of one stage, and their first argument."""

    rules: Packed
    enter: Compiled  # the start, or the take-over
    advance: Compiled

    @classmethod
    def of(cls, stages: list[Rules], number: int, rows: int, runs: int) -> Self:
        rules = stages[number]
        size = runs * rows * rules.space.dim
        start = _START["least" if size < _SMALL_START else "hasty"]
        is_sequel = runs == 1 and number > 0 and stages[number - 1].has_work()
        is_brief = is_sequel and rules.algorithm.has_light_steps and size < _SMALL_SEQUEL
        return cls(
            jax.device_put(pack(_Replay(**vars(rules), rows=rows))),
            _TAKE_OVER if number else start,
            _ADVANCE["least" if is_brief else "hasty"],
        )
