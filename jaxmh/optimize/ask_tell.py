"""A search whose evaluations you make yourself."""

from typing import Any

import numpy as np

from jaxmh import algorithms
from jaxmh.engine import Algorithm, HostObjective, Problem, block_width, box, checkpoints
from jaxmh.engine.blocks import block_seeds, make_rules
from jaxmh.engine.replay import Dialogue
from jaxmh.optimize.objectives import real_numbers
from jaxmh.optimize.result import Goal, Result
from jaxmh.optimize.solve import BUDGET_PER_VARIABLE
from jaxmh.optimize.variables import refine


class AskTell:
    """Ask for points, evaluate them in a simulator or a laboratory, and tell their values.

    It makes the same search as `minimize` on a plain function, and takes the same parameters.

    Examples
    --------
    >>> search = AskTell([(-5, 5)] * 2, algorithm="de", budget=300)
    >>> while not search.done:
    ...     points = search.ask()
    ...     search.tell((points**2).sum(axis=1))
    >>> search.result.nfev
    300
    """

    def __init__(
        self,
        bounds: Any,
        *,
        algorithm: str | Algorithm = "auto",
        budget: int | None = None,
        seed: int = 0,
        x0: Any = None,
        integrality: Any = None,
        maximize: bool = False,
    ) -> None:
        chosen, space = algorithms.resolve(algorithm), refine(box(bounds), x0, integrality)
        problem = Problem.of(HostObjective(), space, "this search")
        block_width(chosen, problem, 1)  # refuses a population that is too large
        rules = make_rules(
            chosen, problem, BUDGET_PER_VARIABLE * space.dim if budget is None else budget
        )
        self._goal = Goal(checkpoints(rules.budget, space.dim), -1 if maximize else 1)
        self._dialogue = Dialogue(rules, block_seeds(seed, 0, 0, 1))
        self._asked = False

    @property
    def done(self) -> bool:
        return self._dialogue.done

    def ask(self) -> np.ndarray:
        """Return the points that need values, one per row. Asking again gives the same ones."""
        if self.done:
            raise ValueError("The search is done: its answer is in .result")
        self._asked = True
        return self._dialogue.question.copy()

    def tell(self, values: Any) -> None:
        """Give a value for each point asked, in order. NaN marks an evaluation that failed."""
        if not self._asked:
            raise ValueError("Call ask() before each tell()")
        told, wanted = np.atleast_1d(values), len(self._dialogue.question)
        if told.shape not in ((wanted,), (wanted, 1)):
            raise ValueError(f"tell() needs {wanted} values, one per point, not {told.shape}")
        self._dialogue.answer(self._goal.sign * real_numbers(told.ravel()))
        self._asked = False

    @property
    def result(self) -> Result:
        """The best of all that has been told so far."""
        if not self._dialogue.evaluations.any():
            raise ValueError("There is no result before the first tell()")
        unfinished = None if self.done else "The search is under way."
        return self._goal.conclude(self._dialogue.runs(), unfinished)
