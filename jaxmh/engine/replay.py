"""The host loop: any algorithm as ask and tell, derived from its `step`.

A step is pure, so it can be replayed with the values told so far. The first batch that it
finds unanswered is the next question. Once nothing is unanswered, the step is committed.
"""

import itertools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.engine.arrays import over_runs, pick
from jaxmh.engine.compiler import Compiled, Program, is_new_kind
from jaxmh.engine.packing import Packed, pack
from jaxmh.engine.problem import HostObjective
from jaxmh.engine.pytree import static
from jaxmh.engine.rules import Rules, is_running
from jaxmh.engine.runs import Runs, standing, summarize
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


class Attempt(NamedTuple):
    """What the host needs of a step that ran out of answers. Each array costs it time."""

    question: jax.Array
    status: jax.Array
    standing: Packed


# In a status: whether the run goes on, whether its stage does, the evaluations in its finished
# steps, and from there on the tape's `asked`.
_RUNNING, _HAS_MORE, _COMMITTED, _ASKED = range(4)


def _outcome(rules: Rules, committed: State, attempt: State) -> tuple[State, Attempt]:
    """Return the state to carry on from, and the attempt."""
    tape, running = attempt.ledger.tape, is_running(attempt)
    asked = tape.asked * running
    state = pick(asked.any(), committed, _with_tape(attempt, None))
    status = jnp.append(jnp.array([running, rules.has_more(attempt), state.evaluations]), asked)
    return state, Attempt(tape.question, status, pack(standing(attempt)))


def _start(stage: Packed, seeds: jax.Array, answers: jax.Array) -> Any:
    def one_run(seed: jax.Array, answers: jax.Array) -> Any:
        attempt = rules.start(seed, rules.blank_tape(answers))
        unstarted = _with_tape(attempt, None)._replace(evaluations=jnp.int64(0))
        state, outcome = _outcome(rules, unstarted, attempt)
        return pack(state), outcome

    rules = stage.unpack()
    return over_runs(one_run)(seeds, answers)


def _advance(stage: Packed, states: Packed, answers: jax.Array) -> Any:
    def is_answered(outcome: tuple[State, Attempt]) -> jax.Array:
        return (outcome[1].status[_HAS_MORE] > 0) & ~outcome[1].status[_ASKED:].any()

    def one_run(packed: Packed, answers: jax.Array) -> Any:
        def try_step(outcome: tuple[State, Attempt]) -> tuple[State, Attempt]:
            return _outcome(rules, outcome[0], rules.step(_with_tape(outcome[0], tape)))

        state, tape = packed.unpack(), rules.blank_tape(answers)
        untried = _outcome(rules, state, _with_tape(state, tape))
        state, attempt = jax.lax.while_loop(is_answered, try_step, untried)
        return pack(state), attempt

    rules = stage.unpack()
    return over_runs(one_run)(states, answers)


def _take_over(stage: Packed, states: Packed) -> Packed:
    def one_run(packed: Packed) -> Packed:
        state = packed.unpack()
        after = stage.unpack().take_over(state)
        return packed if after is state else pack(after)

    return over_runs(one_run)(states)


_START, _ADVANCE = Compiled(_start, "hasty"), Compiled(_advance, "hasty")
_TAKE_OVER = Compiled(_take_over, "least")  # it evaluates nothing, so rounding does no harm


class _Turn(NamedTuple):
    """Where a dialogue stands. It is replaced whole, so that Ctrl-C leaves no half of one."""

    stage: int
    states: Packed | None  # None until the start is over
    status: np.ndarray
    question: np.ndarray
    run: np.ndarray  # of each row of the question
    number: np.ndarray


class Dialogue:
    """A block of runs whose objective is answered from outside."""

    def __init__(self, rules: Rules, seeds: np.ndarray) -> None:
        stages = rules.stages(narrowing=False)
        sizes = batch_sizes([stage.algorithm for stage in stages], rules.space)
        rows = max(*sizes.start, sizes.widest[0]), *sizes.widest[1:]
        replays = [_Replay(**vars(stage), rows=n) for stage, n in zip(stages, rows, strict=True)]
        busy = [stage.algorithm.has_work(rules.budget, rules.space.dim) for stage in stages]
        replays[1:] = itertools.compress(replays[1:], busy[1:])
        self._seeds = seeds
        self._ring_length = sum(sizes.start + sizes.step)
        self._answers = np.zeros((len(seeds), 1 + self._ring_length))
        self._programs: dict[Any, Program] = {}  # spares each call the search for its own
        with jax.enable_x64(True):
            self._stages = jax.device_put(list(map(pack, replays)))
            if is_new_kind(self._stages, seeds):
                self._prepare(first_is_busy=busy[0])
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
        run, number = turn.run[: len(values)], turn.number[: len(values)]
        needed = max((number - turn.status[run, _COMMITTED]).tolist())
        while needed > (length := self._answers.shape[1] - 1):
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

    def _prepare(self, *, first_is_busy: bool) -> None:
        """Compile the stages side by side."""
        (first, *later), answers = self._stages, self._answers
        shapes, _ = _START.prepare(first, self._seeds, answers)
        if first_is_busy:
            shapes, _ = _ADVANCE.prepare(first, shapes, answers)
        for stage in later:
            shapes, _ = _ADVANCE.prepare(stage, _TAKE_OVER.prepare(stage, shapes), answers)

    def _fresh_ring(self) -> np.ndarray:
        """Once a long start is over, the ring goes back to the length that was prepared for."""
        return np.pad(self._answers[:, :1], [(0, 0), (0, self._ring_length)])

    def _replay(self, stage: int, states: Packed | None) -> _Turn:
        answers = self._answers
        if states is not None:
            turn = self._try(_ADVANCE, stage, states, answers)
        else:
            turn = self._try(_START, stage, self._seeds, answers)
            if len(turn.question):
                return turn._replace(states=None)
            answers = self._fresh_ring()
            if turn.status[:, _HAS_MORE].any():
                turn = self._try(_ADVANCE, stage, turn.states, answers)
        for later in range(stage + 1, len(self._stages)):
            if len(turn.question) or not turn.status[:, _RUNNING].any():
                break
            turn = self._try(_ADVANCE, later, _TAKE_OVER(self._stages[later], turn.states), answers)
        return turn

    def _try(self, function: Compiled, stage: int, given: Any, answers: np.ndarray) -> _Turn:
        arguments = self._stages[stage], given, answers
        if (function, stage) not in self._programs:
            self._programs[function, stage] = function.program(*arguments)
        states, attempt = self._programs[function, stage](*arguments)
        status, self._standing = np.asarray(attempt.status), attempt.standing
        asked = status[:, _ASKED:]
        places = asked.nonzero()
        question = np.asarray(attempt.question)[places]
        return _Turn(stage, states, status, question, places[0], asked[places])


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
