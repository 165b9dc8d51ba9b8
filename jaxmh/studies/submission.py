"""Results as the CEC2017 and CEC2022 competitions ask for them."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from jaxmh.engine import SOLVED_ERROR
from jaxmh.engine.history import geometric_marks
from jaxmh.studies.blocks import Cell
from jaxmh.studies.files import digest, slug
from jaxmh.studies.results import Results
from jaxmh.studies.runs_table import percent_marks

_CEC2017_PERCENTS = np.array([1, 2, 3, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100])


def submission_files(results: Results) -> Iterator[tuple[str, str]]:
    """The path and text of `{suite}/{algorithm}_{function}_{dim}.txt`, with a column per run."""
    spellings = Counter(name.lower() for name in results.algorithms)
    for problem in results.problems:
        definition = results.definition(problem)
        if definition["suite"] not in ("cec2017", "cec2022"):
            continue
        for name, cell in results.cells(problem).items():
            if not cell.first.imported:
                plain = slug(name) == name and spellings[name.lower()] == 1
                stem = name if plain else f"{slug(name)}-{digest(name)}"
                lines = (" ".join(map(repr, row)) for row in _matrix(cell).tolist())
                path = "{suite}/{stem}_{number}_{dim}.txt".format(stem=stem, **definition)
                yield path, "\n".join(lines) + "\n"


def _matrix(cell: Cell) -> np.ndarray:
    problem, budget = cell.first.record["problem"], cell.first.record["budget"]
    arrays, checkpoints = cell.read(["history", "solved_at"]), cell.constant("checkpoints")

    def errors_at(marks: np.ndarray) -> np.ndarray:
        return arrays["history"].T[np.searchsorted(checkpoints, marks)] - problem["optimum"]

    if problem["suite"] == "cec2017":
        errors = errors_at(percent_marks(_CEC2017_PERCENTS, budget))
        return np.where(errors < SOLVED_ERROR, 0.0, errors)
    errors = errors_at(geometric_marks(budget, problem["dim"]))
    solved_at = np.where(arrays["solved_at"] > 0, arrays["solved_at"], budget)
    return np.vstack([errors.clip(SOLVED_ERROR), solved_at])
