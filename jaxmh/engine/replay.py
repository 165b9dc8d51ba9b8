"""The host loop: any algorithm as ask and tell, derived from its `step`.

A step is pure, so it can be replayed with the values told so far. The first batch that it
finds unanswered is the next question. Once nothing is unanswered, the step is committed.
"""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.engine.arrays import only_if, over_runs
from jaxmh.engine.compiler import Compiled, Program, is_new_kind
from jaxmh.engine.deferral import defer
from jaxmh.engine.packing import Packed, pack
from jaxmh.engine.problem import HostObjective
from jaxmh.engine.pytree import static
from jaxmh.engine.rules import Rules, is_running
from jaxmh.engine.runs import Runs, Standing, standing, summarize
from jaxmh.engine.shapes import batch_sizes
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
_RUNNING, _HAS_MORE, _NEEDED, _ASKED = range(4)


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


_START, _TAKE_OVER = Compiled(_start, "least"), Compiled(_take_over, "least")
_ADVANCE, _ADVANCE_BRIEFLY = (
    Compiled(_advance, effort, small=True) for effort in ("hasty", "least")
)
# Coordinates in a question. With fewer, a lone run's later stage loses under 5 µs an evaluation
# to the least effort, and the first call gains most of a second.
_BRIEF = 1000


class _Stage(NamedTuple):
    rules: Packed
    advance: Compiled


class _Turn(NamedTuple):
    """Where a dialogue stands. It is replaced whole, so that Ctrl-C leaves no half of one."""

    stage: int
    states: Packed | None  # None until the start is over
    status: np.ndarray
    question: np.ndarray
    places: np.ndarray  # of the question's rows, in the block's tapes


class Dialogue:
    """A block of runs whose objective is answered from outside."""

    def __init__(self, rules: Rules, seeds: np.ndarray) -> None:
        stages = rules.stages(narrowing=False)
        algorithms = [stage.algorithm for stage in stages]
        self._seeds, self._stages = seeds, list[_Stage]()
        self._ring_length = sum(next(batch_sizes(algorithms, rules.space)).calls)
        self._answers = np.zeros((len(seeds), 1 + self._ring_length))
        self._programs: dict[Any, Program] = {}  # spares each call the search for its own
        is_new, shapes, follows_work = is_new_kind(stages, seeds), None, False
        with jax.enable_x64(True):
            for stage, sizes in zip(stages, batch_sizes(algorithms, rules.space), strict=True):
                replay = _Replay(**vars(stage), rows=max(sizes.calls, default=1))
                is_brief = (
                    follows_work and len(seeds) == 1 and replay.rows * rules.space.dim < _BRIEF
                )
                advance = _ADVANCE_BRIEFLY if is_brief else _ADVANCE
                self._stages.append(_Stage(jax.device_put(pack(replay)), advance))
                follows_work = stage.has_work()
                if is_new:
                    shapes = self._prepare(self._stages[-1], shapes, is_busy=stage.has_work())
            self._turn = self._replay(0, None)

    @property
    def question(self) -> np.ndarray:
        """The solutions that all runs are waiting for; none at the end."""
        return self._turn.question

    @property
    def done(self) -> bool:
        return not len(self.question)

    @property
    def evaluations(self) -> np.ndarray:
        return self._answers[:, 0].astype(np.int64)

    def answer(self, values: np.ndarray) -> None:
        """Take the values of the question's rows, or of only its first few."""
        turn = self._turn
        places, asked = turn.places[: len(values)], turn.status[_ASKED:]
        run, number = places // (len(asked) // len(self._seeds)), asked[places]
        while turn.status[_NEEDED] > (length := self._answers.shape[1] - 1):
            # In a ring that is repeated, each number still finds its value.
            self._answers = np.hstack([self._answers, self._answers[:, 1:]])
        self._answers[run, 1 + number % length] = values
        self._answers[run, 0] = number  # a run's last number is its highest
        with jax.enable_x64(True):
            self._turn = self._replay(turn.stage, turn.states)
        if turn.states is None and self._turn.states is not None:
            self._answers = self._fresh_ring()

    def runs(self) -> Runs:
        """Return the results so far, with every value told."""
        return summarize(jax.device_get(self._standing).unpack())

    def _prepare(self, stage: _Stage, shapes: Packed | None, *, is_busy: bool) -> Packed | None:
        """Have a stage compiled while the next is traced. Take and return the states' shapes."""
        if shapes is None:
            shapes, _ = _START.prepare(stage.rules, self._seeds, self._answers)
        else:
            shapes = _TAKE_OVER.prepare(stage.rules, shapes)
        return stage.advance.prepare(stage.rules, shapes, self._answers)[0] if is_busy else shapes

    def _fresh_ring(self) -> np.ndarray:
        """Once a long start is over, the ring goes back to the length that was prepared for."""
        return np.pad(self._answers[:, :1], [(0, 0), (0, self._ring_length)])

    def _replay(self, stage: int, states: Packed | None) -> _Turn:
        answers = self._answers
        turn = self._try(stage, states, answers)
        if states is None:
            if len(turn.question):
                return turn._replace(states=None)
            answers = self._fresh_ring()
            if turn.status[_HAS_MORE]:
                turn = self._try(stage, turn.states, answers)
        for later in range(stage + 1, len(self._stages)):
            if len(turn.question) or not turn.status[_RUNNING]:
                break
            turn = self._try(later, _TAKE_OVER(self._stages[later].rules, turn.states), answers)
        return turn

    def _try(self, stage: int, states: Packed | None, answers: np.ndarray) -> _Turn:
        rules, advance = self._stages[stage]
        function, given = (_START, self._seeds) if states is None else (advance, states)
        arguments = rules, given, answers
        if (function, stage) not in self._programs:
            self._programs[function, stage] = function.program(*arguments)
        states, reply = self._programs[function, stage](*arguments)
        status, self._standing = np.asarray(reply.status), reply.standing
        (places,) = status[_ASKED:].nonzero()
        return _Turn(stage, states, status, np.asarray(reply.question).take(places, 0), places)


class HostSearch(Dialogue):
    """A block of runs whose questions go to a `HostObjective`."""

    def __init__(self, rules: Rules, seeds: np.ndarray, objective: HostObjective) -> None:
        super().__init__(rules, seeds)
        self._objective = objective

    def advance(self, *, one_step: bool = False) -> None:
        """Answer one question. If the objective fails midway, the values it gave are kept."""
        given: list[float] = []
        try:
            self._objective.collect(self.question, given)
        finally:
            if given:
                self.answer(np.array(given))
