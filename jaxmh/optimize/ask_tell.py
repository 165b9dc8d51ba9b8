"""A search whose evaluations you make yourself."""

from typing import Any

import numpy as np

from jaxmh import algorithms
from jaxmh.engine import Algorithm, HostObjective, Problem, block_width, box, checkpoints
from jaxmh.engine.blocks import block_seeds, make_rules
from jaxmh.engine.dialogue import Dialogue
from jaxmh.optimize.constrained import ConstrainedObjective
from jaxmh.optimize.constraints import parse
from jaxmh.optimize.objectives import Probe, real_numbers
from jaxmh.optimize.result import Goal, Result
from jaxmh.optimize.solve import BUDGET_PER_VARIABLE
from jaxmh.optimize.variables import refine

_SAME_POINT = 1e-6  # relative; points may have been saved with fewer digits


class AskTell:
    """Ask for points, evaluate them in a simulator or a laboratory, and tell their values.

    It makes the search of `minimize` on a plain function. Its parameters are as there.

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
        sign = -1 if maximize else 1
        told = Probe(None, (), parse(np.asarray, 0))  # never called: the user does the measuring
        self._ranking = ConstrainedObjective(told, None, sign, map, None)
        self._goal = Goal(checkpoints(rules.budget, space.dim), sign, None, self._ranking)
        self._span = space.upper - space.lower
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

    def tell(self, values: Any, *, constraints: Any = None, points: Any = None) -> None:
        """Give a value for each point asked, in order. NaN marks an evaluation that failed.

        Parameters
        ----------
        values : array_like of shape (points,)
        constraints : array_like of shape (points,) or (points, constraints), optional
            Numbers that are at least 0 where the constraints hold.
        points : array_like of shape (points, dim), optional
            Where the values were measured. They are refused unless these are the points asked,
            so pass them when you tell a saved log again.
        """
        if not self._asked:
            raise ValueError("Call ask() before each tell()")
        asked, told = self._dialogue.question, np.atleast_1d(values)
        if points is not None:
            self._check_points(np.atleast_2d(points), asked)
        if told.shape not in ((len(asked),), (len(asked), 1)):
            raise ValueError(f"tell() needs {len(asked)} values, one per point, not {told.shape}")
        told = real_numbers(told.ravel())
        if constraints is None:
            self._dialogue.answer(self._goal.sign * told)
        else:
            margins = np.atleast_1d(constraints)
            if len(margins) != len(asked) or margins.dtype.kind not in "fiu":
                raise ValueError(
                    f"constraints needs a row of numbers for each of {len(asked)} points"
                )
            self._dialogue.answer(np.array([*map(self._ranking.rank, asked, told, margins)]))
        self._asked = False

    def _check_points(self, points: np.ndarray, asked: np.ndarray) -> None:
        slack = _SAME_POINT * (self._span + np.abs(asked))
        if points.shape != asked.shape or not (np.abs(points - asked) <= slack).all():
            raise ValueError(
                "These are not the points that were asked. To retrace a search, it takes the same "
                "arguments and every digit of each value. Or start anew with the best points as x0."
            )

    @property
    def result(self) -> Result:
        """The best of all that has been told so far."""
        if not self._dialogue.evaluations.any():
            raise ValueError("There is no result before the first tell()")
        unfinished = None if self.done else "The search is under way."
        return self._goal.conclude(self._dialogue.runs(), unfinished)
