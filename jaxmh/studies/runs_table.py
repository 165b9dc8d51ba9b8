"""From saved cells to the table with a row per run."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from jaxmh.engine import SOLVED_ERROR
from jaxmh.studies.blocks import MEASURE, Arrays, Cell, Key
from jaxmh.studies.files import csv_pieces

COLUMNS = (*Key._fields, "run", "best", "error", "evaluations")
_ROWS_AT_ONCE = 2_000

Counts = dict[Key, int]  # of the rows of some cells


def percent_marks(percents: np.ndarray, budget: int) -> np.ndarray:
    """Whole percentages of the budget, rounded up: checkpoints that every history has."""
    return -(-percents * budget // 100)


def runs_table(cells: Mapping[Key, Cell]) -> pd.DataFrame:
    """Algorithms and problems come in the order of their first cell, whatever finished first."""
    counts, parts = Counts(), []
    for some, part in _parts(cells):
        counts |= some
        parts.append(part)
    return _table(counts, parts) if parts else pd.DataFrame(columns=list(COLUMNS))


def runs_csv(cells: Mapping[Key, Cell]) -> Iterator[str]:
    """The text of `runs_table`, of which only some rows are in memory at a time."""
    # Any cell can add a column, or turn one from whole numbers to floats.
    no_rows: list[Arrays] = []
    for _, part in _parts(cells):
        no_rows = [{name: values[:0] for name, values in _joined([*no_rows, part])}]
    yield from csv_pieces(
        pd.DataFrame(columns=[*dict.fromkeys(itertools.chain(COLUMNS, *no_rows))])
    )
    for counts, part in _parts(cells):
        yield from csv_pieces(_table(counts, [dict(no_rows[0]), part]), header=False)


def _parts(cells: Mapping[Key, Cell]) -> Iterator[tuple[Counts, Arrays]]:
    algorithms: dict[str, None] = {}
    optima: dict[tuple[str, int], float] = {}
    for key, cell in cells.items():
        algorithms[key.algorithm] = None
        optima.setdefault(key[1:], np.nan)
        if cell.blocks and (optimum := cell.first.record["problem"]["optimum"]) is not None:
            optima[key[1:]] = optimum
    counts, columns, rows = Counts(), [], 0
    for key in (Key(name, *problem) for name in algorithms for problem in optima):
        if (found := cells.get(key)) and found.blocks:
            columns.append(_columns(found, optima[key[1:]]))
            counts[key] = len(columns[-1]["run"])
            rows += counts[key]
        if rows >= _ROWS_AT_ONCE:
            yield counts, dict(_joined(columns))
            counts, columns, rows = Counts(), [], 0
    if columns:
        yield counts, dict(_joined(columns))


def _table(counts: Counts, parts: list[Arrays]) -> pd.DataFrame:
    rows = np.repeat(range(len(counts)), list(counts.values()))
    table = pd.DataFrame(list(counts)).take(rows).reset_index(drop=True)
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
    arrays = cell.finals()
    # Results added from a file may have either of these two.
    error = arrays["error"] if "error" in arrays else arrays["best"] - optimum
    arrays.setdefault("best", error + optimum)
    # An error clearly below 0 stays, to show that the stated optimum is wrong.
    arrays["error"] = np.where(np.abs(error) < SOLVED_ERROR, 0.0, error)
    return {name.removeprefix(MEASURE): values for name, values in arrays.items()}
