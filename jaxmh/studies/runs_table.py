"""From saved cells to the table with a row per run."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from jaxmh.engine import SOLVED_ERROR
from jaxmh.studies.blocks import Cell, Key

MEASURE = "measure."  # prefix of the arrays that become further columns
COLUMNS = (*Key._fields, "run", "best", "error", "evaluations")


def percent_marks(percents: np.ndarray, budget: int) -> np.ndarray:
    """Whole percentages of the budget, rounded up: checkpoints that every history has."""
    return -(-percents * budget // 100)


def runs_table(cells: Mapping[Key, Cell]) -> pd.DataFrame:
    """Algorithms and problems come in the order of their first cell, whatever finished first."""
    algorithms = {name: i for i, name in enumerate(dict.fromkeys(key[0] for key in cells))}
    problems = {name: i for i, name in enumerate(dict.fromkeys(key[1:] for key in cells))}
    stated = ((k[1:], c.first.record["problem"]["optimum"]) for k, c in cells.items() if c.blocks)
    optima = {problem: optimum for problem, optimum in stated if optimum is not None}
    frames = [
        _rows(key, cells[key], optima.get(key[1:], np.nan))
        for key in sorted(cells, key=lambda key: (algorithms[key[0]], problems[key[1:]]))
        if cells[key].blocks
    ]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=list(COLUMNS))


def _rows(key: Key, cell: Cell, optimum: float) -> pd.DataFrame:
    arrays = cell.read(COLUMNS, prefix=MEASURE)
    # Results added from a file may have either of these two.
    error = arrays["error"] if "error" in arrays else arrays["best"] - optimum
    arrays.setdefault("best", error + optimum)
    # An error clearly below 0 stays, to show that the stated optimum is wrong.
    arrays["error"] = np.where(np.abs(error) < SOLVED_ERROR, 0.0, error)
    measures = {n.removeprefix(MEASURE): a for n, a in arrays.items() if n.startswith(MEASURE)}
    columns = {**key._asdict(), **arrays}
    return pd.DataFrame({name: columns.get(name, np.nan) for name in COLUMNS} | measures)
