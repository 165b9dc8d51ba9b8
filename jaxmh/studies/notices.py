"""What a study tells its user: how far it has come, and what has failed."""

import sys
import warnings

from jaxmh.studies.blocks import Key
from jaxmh.studies.results import Results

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


def announce_failures(results: Results) -> None:
    first = results.missing.iloc[0]
    cell, count = Key(*first[list(Key._fields)]), len(results.missing)
    if results.runs.empty:
        raise ValueError(f"Every cell failed. {cell}: {first['reason']}")
    warnings.warn(
        f"{count} cell{'s' * (count > 1)} failed, and the rest are done. {cell}: "
        f"{first['reason'].splitlines()[0]} (Tracebacks are in results.missing and study.json.)",
        stacklevel=3,
    )
