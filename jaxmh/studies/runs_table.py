"""From saved cells to the table with a row per run."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from jaxmh.engine import SOLVED_ERROR
from jaxmh.studies.blocks import Arrays, Cell, Key

MEASURE = "measure."  # prefix of the arrays that become further columns
COLUMNS = (*Key._fields, "run", "best", "error", "evaluations")
_CELLS_AT_ONCE = 100  # a cell's short arrays take twice the memory of their values


def percent_marks(percents: np.ndarray, budget: int) -> np.ndarray:
    """Whole percentages of the budget, rounded up: checkpoints that every history has."""
    return -(-percents * budget // 100)


def runs_table(cells: Mapping[Key, Cell]) -> pd.DataFrame:
    """Algorithms and problems come in the order of their first cell, whatever finished first."""
    algorithms = {name: i for i, name in enumerate(dict.fromkeys(key[0] for key in cells))}
    problems = {name: i for i, name in enumerate(dict.fromkeys(key[1:] for key in cells))}
    stated = ((k[1:], c.first.record["problem"]["optimum"]) for k, c in cells.items() if c.blocks)
    optima = {problem: optimum for problem, optimum in stated if optimum is not None}
    keys = [key for key, cell in cells.items() if cell.blocks]
    keys.sort(key=lambda key: (algorithms[key[0]], problems[key[1:]]))
    if not keys:
        return pd.DataFrame(columns=list(COLUMNS))

    parts, counts = [], []
    for first in range(0, len(keys), _CELLS_AT_ONCE):
        some = keys[first : first + _CELLS_AT_ONCE]
        columns = [_columns(cells[key], optima.get(key[1:], np.nan)) for key in some]
        counts += [len(part["run"]) for part in columns]
        parts.append(dict(_joined(columns)))
    table = pd.DataFrame(keys).take(np.repeat(range(len(keys)), counts)).reset_index(drop=True)
    for name, values in _joined(parts):
        table[name] = values
    return table


def _joined(parts: list[Arrays]) -> Iterator[tuple[str, np.ndarray]]:
    """Move each column out of the parts, with NaN where one lacks it."""
    counts = [len(part["run"]) for part in parts]
    for name in dict.fromkeys(itertools.chain(COLUMNS[len(Key._fields) :], *parts)):
        blanks = (np.full(count, np.nan) for count in counts)
        yield name, np.concatenate([p.pop(name, b) for p, b in zip(parts, blanks, strict=True)])


def _columns(cell: Cell, optimum: float) -> Arrays:
    arrays = cell.read(COLUMNS, prefix=MEASURE)
    # Results added from a file may have either of these two.
    error = arrays["error"] if "error" in arrays else arrays["best"] - optimum
    arrays.setdefault("best", error + optimum)
    # An error clearly below 0 stays, to show that the stated optimum is wrong.
    arrays["error"] = np.where(np.abs(error) < SOLVED_ERROR, 0.0, error)
    return {name.removeprefix(MEASURE): values for name, values in arrays.items()}
