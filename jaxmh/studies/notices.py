"""What a study tells its user: how far it has come, and what has failed."""

import sys
import warnings
from collections.abc import Mapping

from jaxmh.engine import Problem
from jaxmh.studies.blocks import Cell, Key

with warnings.catch_warnings():  # A notebook without widgets gets a text bar, which will do.
    warnings.filterwarnings("ignore", "IProgress not found")
    from tqdm.auto import tqdm

_BAR = "{percentage:3.0f}%|{bar}| {n}/{total} runs, {elapsed} gone, {remaining} left"


class Progress(tqdm):
    def __init__(self, total: int, saved: int, *, shown: bool) -> None:
        watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        super().__init__(
            total=total,
            initial=saved,
            disable=not shown,
            smoothing=0,
            mininterval=0.2 if watched else 10,
            bar_format=_BAR,
        )
        self._mentioned: set[str] = set()

    def mention(self, key: Key, failure: str | None) -> None:
        """Tell of an algorithm's first failure at once, since the rest may take hours."""
        if failure and not self.disable and key.algorithm not in self._mentioned:
            self._mentioned.add(key.algorithm)
            self.write(f"{key} failed: {failure.splitlines()[0]}", file=sys.stderr)


def announce_incomparable(
    cells: Mapping[Key, Cell], problems: Mapping[tuple[str, int], Problem]
) -> None:
    """Errors added from a file cannot be turned into values if no optimum is known."""
    unknown = {pair for pair, problem in problems.items() if problem.optimum is None}
    for key, cell in cells.items() if unknown else ():
        is_added = key[1:] in unknown and cell.imported
        if (
            is_added
            and cell.first.record["problem"]["optimum"] is None
            and "best" not in cell.finals()
        ):
            warnings.warn(
                f"{key} was added as errors, but no optimum is known. Such results are left out "
                "of the tables: give the problem its optimum, or add them as best.",
                stacklevel=3,
            )
            return


def announce_failures(cells: Mapping[Key, Cell]) -> None:
    count, first, any_runs = 0, "", False
    for key, cell in cells.items():
        any_runs |= cell.lacking < cell.runs
        if cell.lacking:
            count, first = count + 1, first or f"{key}: {cell.failure or 'not run yet'}"
    if not any_runs:
        raise ValueError(f"Every cell failed. {first}")
    if count:
        warnings.warn(
            f"{count} cell{'s' * (count > 1)} failed, and the rest are done. "
            f"{first.splitlines()[0]} (Tracebacks are in results.missing and study.json.)",
            stacklevel=3,
        )
