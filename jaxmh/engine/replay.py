"""The host loop: any algorithm as ask and tell, derived from its `step`.

A step is pure, so it can be replayed with the values told so far. The first batch that it
finds unanswered is the next question. Once nothing is unanswered, the step is committed.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.engine.arrays import over_runs, pick
from jaxmh.engine.compiler import program_for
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


class Attempt(NamedTuple):
    """What the host needs of a step that ran out of answers. Each array costs it time."""

    question: jax.Array
    asked: jax.Array
    running: jax.Array
    has_more: jax.Array  # in this stage
    committed: jax.Array  # evaluations in finished steps
    standing: Standing


def _outcome(rules: Rules, committed: State, attempt: State) -> tuple[State, Attempt]:
    """Return the state to carry on from, and the attempt."""
    tape, running = attempt.ledger.tape, is_running(attempt)
    asked = tape.asked & running
    state = pick(asked.any(), committed, _with_tape(attempt, None))
    return state, Attempt(
        tape.question, asked, running, rules.has_more(attempt), state.evaluations, standing(attempt)
    )


def _start(rules: _Replay, seeds: jax.Array, values: jax.Array, told: jax.Array) -> Any:
    def one_run(seed: jax.Array, values: jax.Array, told: jax.Array) -> Any:
        attempt = rules.start(seed, rules.blank_tape(values, told))
        return _outcome(rules, _with_tape(attempt, None), attempt)

    return over_runs(one_run)(seeds, values, told)


def _advance(rules: _Replay, states: State, values: jax.Array, told: jax.Array) -> Any:
    def answered(pair: tuple[State, State]) -> jax.Array:
        return rules.has_more(pair[1]) & ~pair[1].ledger.tape.asked.any()

    def commit_and_try(pair: tuple[State, State]) -> tuple[State, State]:
        return _with_tape(pair[1], None), rules.step(pair[1])

    def one_run(state: State, values: jax.Array, told: jax.Array) -> Any:
        attempt = _with_tape(state, rules.blank_tape(values, told))
        return _outcome(rules, *jax.lax.while_loop(answered, commit_and_try, (state, attempt)))

    return over_runs(one_run)(states, values, told)


def _take_over(rules: _Replay, states: State) -> State:
    return over_runs(rules.take_over)(states)


class Dialogue:
    """A block of runs whose objective is answered from outside.

    `question` holds the solutions that all its runs are waiting for, and is empty at the end.
    """

    def __init__(self, rules: Rules, seeds: np.ndarray) -> None:
        stages = rules.stages(narrowing=False)
        sizes = batch_sizes([stage.algorithm for stage in stages], rules.space)
        rows = max(*sizes.start, sizes.widest[0]), *sizes.widest[1:]
        replays = [_Replay(**vars(stage), rows=n) for stage, n in zip(stages, rows, strict=True)]
        with jax.enable_x64(True):
            self._stages = jax.device_put(replays)
        self._seeds = seeds
        self._values = np.zeros((len(seeds), sum(sizes.start + sizes.step)))
        self._told = np.zeros(len(seeds), np.int64)
        self._committed = np.zeros(len(seeds), np.int64)
        self._states: State | None = None
        self._stage = 0
        self._programs: dict[Any, Any] = {}  # spares each call the search for its program
        if stages[1:]:
            ahead = ThreadPoolExecutor(1, "jaxmh")
            self._compiling = ahead.submit(self._compile_later_stages, jax.default_device.value)
            ahead.shutdown(wait=False)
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
        number = self._told[run] + np.arange(1, len(run) + 1) - run.searchsorted(run)
        self._told = self._told + np.bincount(run, minlength=len(self._seeds))
        while (self._told - self._committed).max() > self._values.shape[1]:
            self._values = np.tile(self._values, 2)  # each number still finds its value
        self._values[run, number % self._values.shape[1]] = values
        self._replay()

    def runs(self) -> Runs:
        """Return the results so far, with every value told."""
        return summarize(self._attempt.standing)

    def _replay(self) -> None:
        with jax.enable_x64(True):
            if self._states is not None:
                self._states = self._try(_advance, self._states)
            else:
                states = self._try(_start, self._seeds)
                if not self.done:
                    return
                has_more = np.asarray(self._attempt.has_more).any()
                self._states = self._try(_advance, states) if has_more else states
            while (
                self.done
                and self._stages[self._stage + 1 :]
                and np.asarray(self._attempt.running).any()
            ):
                self._compiling.result()
                self._stage += 1
                self._states = self._try(
                    _advance, self._call(_take_over, self._stage, self._states)
                )
            self._committed = np.asarray(self._attempt.committed)

    def _try(self, function: Callable[..., Any], given: Any) -> State:
        states, self._attempt = self._call(function, self._stage, given, self._values, self._told)
        asked = np.asarray(self._attempt.asked)
        self._asking_run = asked.nonzero()[0]
        self.question: np.ndarray = np.asarray(self._attempt.question)[asked]
        return states

    def _call(self, function: Callable[..., Any], stage: int, *given: Any) -> Any:
        arguments = self._stages[stage], *given
        if (function, stage) not in self._programs:
            self._programs[function, stage] = program_for(function, arguments, hasty=True)
        return self._programs[function, stage](*arguments)

    def _compile_later_stages(self, device: Any) -> None:
        """Call them on a blank state, while the first stage is compiled and the objective runs."""
        arguments = self._stages[0], self._seeds, self._values, self._told
        with jax.enable_x64(True), jax.default_device(device):
            shapes = program_for(_start, arguments, hasty=True).eval_shape(*arguments)[0]
            states = jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes)
            for stage in range(1, len(self._stages)):
                states = self._call(_take_over, stage, states)
                self._call(_advance, stage, states, *arguments[2:])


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
