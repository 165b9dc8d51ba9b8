"""The host loop: any algorithm as ask and tell, by replaying its steps."""

from itertools import chain
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxmh.engine.compiler import Program, is_new_kind
from jaxmh.engine.host import host_device
from jaxmh.engine.packing import Packed
from jaxmh.engine.problem import HostObjective
from jaxmh.engine.replay import ASKED, HAS_MORE, NEEDED, RUNNING, Stage
from jaxmh.engine.rules import Rules
from jaxmh.engine.runs import Runs, summarize
from jaxmh.engine.shapes import batch_sizes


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
        sizes = batch_sizes([stage.algorithm for stage in stages], rules.space)
        first = next(sizes)
        self._seeds, self._stages, self._ring_length = seeds, list[Stage](), sum(first.calls)
        self._answers = np.zeros((len(seeds), 1 + self._ring_length))
        self._programs: dict[Any, Program] = {}  # spares each call the search for its own
        self._device = host_device()
        is_new, shapes = is_new_kind(stages, seeds), None
        with jax.enable_x64(True), jax.default_device(self._device):
            for number, own in enumerate(chain([first], sizes)):
                stage = Stage.of(stages, number, max(own.calls, default=1), len(seeds))
                self._stages.append(stage)
                if is_new:
                    shapes = self._prepare(stage, shapes, is_busy=stages[number].has_work())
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
        places, asked = turn.places[: len(values)], turn.status[ASKED:]
        run, number = places // (len(asked) // len(self._seeds)), asked[places]
        while turn.status[NEEDED] > (length := self._answers.shape[1] - 1):
            # In a ring that is repeated, each number still finds its value.
            self._answers = np.hstack([self._answers, self._answers[:, 1:]])
        self._answers[run, 1 + number % length] = values
        self._answers[run, 0] = number  # a run's last number is its highest
        with jax.enable_x64(True), jax.default_device(self._device):
            self._turn = self._replay(turn.stage, turn.states)
        if turn.states is None and self._turn.states is not None:
            self._answers = self._fresh_ring()

    def runs(self) -> Runs:
        """Return the results so far, with every value told."""
        return summarize(jax.device_get(self._standing).unpack())

    def _prepare(self, stage: Stage, shapes: Packed | None, *, is_busy: bool) -> Packed | None:
        """Have a stage compiled while the next is traced. Take and return the states' shapes."""
        if shapes is None:
            shapes, _ = stage.enter.prepare(stage.rules, self._seeds, self._answers)
        else:
            shapes = stage.enter.prepare(stage.rules, shapes)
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
            if turn.status[HAS_MORE]:
                turn = self._try(stage, turn.states, answers)
        for later in range(stage + 1, len(self._stages)):
            if len(turn.question) or not turn.status[RUNNING]:
                break
            following = self._stages[later]
            turn = self._try(later, following.enter(following.rules, turn.states), answers)
        return turn

    def _try(self, stage: int, states: Packed | None, answers: np.ndarray) -> _Turn:
        rules, enter, advance = self._stages[stage]
        function, given = (enter, self._seeds) if states is None else (advance, states)
        arguments = rules, given, answers
        if (function, stage) not in self._programs:
            self._programs[function, stage] = function.program(*arguments)
        states, reply = self._programs[function, stage](*arguments)
        status, self._standing = np.asarray(reply.status), reply.standing
        (places,) = status[ASKED:].nonzero()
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
