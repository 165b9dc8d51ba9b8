"""Adding results that were made elsewhere to a study."""

import functools
import re
import unicodedata
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jaxmh.datasets import read_frame
from jaxmh.datasets.writing import unguard
from jaxmh.engine import SOLVED_ERROR
from jaxmh.studies.blocks import MEASURE, Arrays, Cell, Key, Record
from jaxmh.studies.files import check_name, digest
from jaxmh.studies.results import Results, publish
from jaxmh.studies.store import Store

_SYNONYMS = {"function": "problem", "dimension": "dim", "nfev": "evaluations"}
MEASURES = ("features", "search_score", "held_out_score")
_NUMBERS = ("dim", "run", "best", "error", "evaluations", *MEASURES)
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
_ROUNDING = 1e-3  # relative: tables often give four digits


def add_csv(path: str | Path, file: str | Path, **options: Any) -> Results:
    """Add the runs in a table to the study in `path`, and return all its results.

    Parameters
    ----------
    path : path
        The study's folder. In a new folder, the table makes a study of its own.
    file : path
        A row per run, with the columns `algorithm`, `problem`, and `best` or `error`; and
        optionally `dim`, `run`, `evaluations`, `features`, `search_score` and `held_out_score`.
        A problem is named as in the study, or by its number in its suite, such as "F5".
    **options
        Passed to `jaxmh.datasets.read_frame`.
    """
    table, store = read_frame(file, **options), Store(path)
    with store.writing():
        try:
            blocks = _blocks(_tidy(table), store, Path(file).name)
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from None
        for record, arrays in blocks:
            store.add(record, arrays)
        return publish(store)


def _tidy(table: pd.DataFrame) -> pd.DataFrame:
    names = [re.sub(r"[\s-]+", "_", str(name).strip().lower()) for name in table]
    table = table.set_axis(
        [n if _SYNONYMS.get(n) in names else _SYNONYMS.get(n, n) for n in names], axis=1
    )
    table = table.loc[:, table.columns.isin(["algorithm", "problem", *_NUMBERS])]
    if table.columns.has_duplicates:
        raise ValueError(f"two columns are called {table.columns[table.columns.duplicated()][0]}.")
    table = table.dropna(axis=1, how="all")
    if not ({"algorithm", "problem"} <= {*table} and {"best", "error"} & {*table}):
        raise ValueError(
            "a row per run is needed, with the columns algorithm, problem, and best or error; "
            f"its columns are {', '.join(names)}."
        )
    for name in table:
        values = pd.to_numeric(table[name], errors="coerce") if name in _NUMBERS else table[name]
        # A study's own runs.csv has blanks where a problem lacks an optimum or a measure.
        may_be_blank = name in ("best", "error", "evaluations", *MEASURES)
        bad = values.isna() & (table[name].notna() | (not may_be_blank))
        if name in ("dim", "run"):
            bad |= (values % 1 != 0) | (values.abs() >= 2**63)
        for row in np.flatnonzero(bad)[:1]:
            found = table[name].iloc[row]
            raise ValueError(
                f"row {row + 1} has {'nothing' if pd.isna(found) else repr(str(found))} for {name}."
            )
        table[name] = values if name in _NUMBERS else values.map(lambda v: unguard(str(v).strip()))
    for row in np.flatnonzero(table.filter(["best", "error"]).isna().all(axis=1))[:1]:
        raise ValueError(f"row {row + 1} has no result. Write inf for a run that failed.")
    for name in ("algorithm", "problem"):
        _check_spelling(table[name])
    return table if "dim" in table else table.assign(dim=0)


def _check_spelling(names: pd.Series) -> None:
    """A slip of the keyboard would split one algorithm's runs between two names."""
    seen: dict[str, str] = {}
    for name in names.unique():
        plain = unicodedata.normalize("NFKC", name).casefold().translate(_TYPOGRAPHY)
        if (other := seen.setdefault(" ".join(plain.split()).rstrip("."), name)) != name:
            raise ValueError(
                f"{other!r} and {name!r} look like one {names.name}. Spell them alike, or give "
                "them clearly different names."
            )


def _blocks(table: pd.DataFrame, store: Store, source: str) -> list[tuple[Record, Arrays]]:
    """Check every row against the study, so that a bad file adds nothing."""
    own = {Key.of(b.record)[1:]: b.record for b in store.blocks() if not b.imported}
    known = {Key.of(block.record)[1:]: block.record for block in store.blocks()} | own
    found: dict[Key, tuple[Record, Arrays]] = {}
    skipped: dict[str, None] = {}
    ran = {key.algorithm for key, c in store.cells.items() if c.blocks and not c.imported}
    matched = functools.cache(lambda problem, dim: _match(problem, dim, list(known.values())))
    for (name, problem, dim), rows in table.groupby(list(Key._fields), sort=False):
        beside = matched(problem, int(dim))
        if beside is None and own:
            skipped[f"{problem} (D={dim:g})" if dim else problem] = None
            continue
        if beside is None:
            beside = known[problem, int(dim)] = _new_problem(problem, int(dim))
            matched.cache_clear()
        arrays = _arrays(rows, beside, f"{name} on {problem}")
        values = digest(repr({column: array.tolist() for column, array in arrays.items()}))
        record = {
            "algorithm": {"name": check_name(name, "an algorithm"), "fingerprint": values},
            "problem": beside["problem"],
            "imported_from": source,
            **{"budget": None, "seed": None, "runs": len(rows), "width": len(rows), "block": 0},
        }
        key = Key.of(record)
        if key in found:
            raise ValueError(f"{key} is there twice, under different spellings.")
        stored = store.cells.get(key)
        held = (
            stored.first.record["algorithm"]["fingerprint"] if stored and stored.blocks else values
        )
        if name in ran or held != values:  # the same values may be added again
            raise ValueError(
                f"the study already has other results called {name!r}. "
                "Rename the algorithm in the file."
            )
        found[key] = record, arrays

    if skipped:
        theirs, ours = ", ".join(skipped), ", ".join(f"{name} (D={dim})" for name, dim in own)
        if not found:
            raise ValueError(f"its problems ({theirs}) are not the study's: {ours}.")
        warnings.warn(f"{source}: left out {theirs}, which the study lacks.", stacklevel=3)
    _check_comparable(found, store)
    return [block for key, block in found.items() if not store.cells.get(key, Cell(0)).blocks]


def _match(name: str, dim: int, records: list[Record]) -> Record | None:
    def is_meant(problem: Record) -> bool:
        spellings = [problem["name"].lower()]
        if problem["number"]:
            spellings += [str(problem["number"]), f"f{problem['number']}"]
        return name.lower() in spellings and dim in (0, problem["dim"])

    matches = [record for record in records if is_meant(record["problem"])]
    if len(matches) > 1:
        raise ValueError(
            f"{name} could be several of the study's problems: give its full name and dim."
        )
    return matches[0] if matches else None


def _new_problem(name: str, dim: int) -> Record:
    blank = dict.fromkeys(("optimum", "suite", "number", "fingerprint"))
    problem = {"name": check_name(name, "a problem"), "dim": dim, "selects_features": False}
    return {"problem": problem | blank, "budget": None}


def _arrays(rows: pd.DataFrame, beside: Record, cell: str) -> Arrays:
    rows = rows.dropna(axis=1, how="all")
    if "run" in rows:
        if rows["run"].duplicated().any():
            raise ValueError(f"{cell} has a run number twice.")
        rows = rows.sort_values("run")
    for name in {"best", "error"} & {*rows}:
        if rows[name].isna().any():
            raise ValueError(f"{cell} has {name} for only some of its runs.")
    optimum, budget = beside["problem"]["optimum"], beside["budget"]
    if budget and "evaluations" in rows and (most := rows["evaluations"].max()) > budget:
        raise ValueError(f"{cell} used {most:,.0f} evaluations; the study's budget is {budget:,}.")
    if optimum is not None and "best" in rows:
        best = rows["best"][np.isfinite(rows["best"])]
        implied = best - rows["error"][best.index] if "error" in rows else best.clip(upper=optimum)
        if ((implied - optimum).abs() > _ROUNDING * best.abs() + SOLVED_ERROR).any():
            raise ValueError(
                f"the values of {cell} do not fit its optimum, {optimum:g}. Are errors given "
                "as best, or are the functions numbered in another way?"
            )
    kept = rows.filter(["best", "error", "evaluations", *MEASURES])
    arrays = {MEASURE * (name in MEASURES) + name: kept[name].to_numpy(float) for name in kept}
    return {"run": np.arange(len(rows)), **arrays}


def _check_comparable(found: dict[Key, tuple[Record, Arrays]], store: Store) -> None:
    """Without an optimum, errors and best values cannot be turned into each other."""
    unknown = {k[1:] for k, (record, _) in found.items() if record["problem"]["optimum"] is None}
    stored = {
        key: cell.finals()
        for key, cell in store.cells.items()
        if key[1:] in unknown and cell.blocks
    }
    kinds: dict[Any, set[bool]] = {problem: set() for problem in unknown}
    for key, arrays in [*stored.items(), *((key, block[1]) for key, block in found.items())]:
        if key[1:] in unknown:
            kinds[key[1:]].add("error" in arrays)
            if len(kinds[key[1:]]) > 1:
                raise ValueError(
                    f"{key.problem} has no known optimum, and only some of its results have "
                    "errors. Give all of them as best."
                )
