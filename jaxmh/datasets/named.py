"""The benchmark datasets of the feature-selection literature, by name."""

import hashlib
import os
import tempfile
import tomllib
import urllib.request
from collections.abc import Sequence
from functools import cache
from http.client import HTTPException
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from urllib.error import HTTPError

import pandas as pd
import platformdirs

from jaxmh.datasets.tables import read_frame

_JOINED = {"SPECTF": ("SPECTF-train", "SPECTF-test")}
_TIMEOUT_SECONDS = 30


class Entry(NamedTuple):
    """One table of catalog.toml."""

    file: str
    size: int
    sha256: str
    url: str
    target: int
    credit: str
    licence: str
    drop: Sequence[int] = ()


@cache
def catalog() -> dict[str, Entry]:
    text = files(__package__).joinpath("catalog.toml").read_text(encoding="utf-8")
    return {name: Entry(**facts) for name, facts in tomllib.loads(text).items()}


def dataset_names() -> list[str]:
    """Return the names that `load_dataset` accepts, in alphabetical order.

    Examples
    --------
    >>> dataset_names()[:2]
    ['Arrhythmia', 'Australian']
    """
    return sorted([*catalog(), *_JOINED], key=str.casefold)


def load_dataset(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """Load a benchmark dataset, without its ID columns and any that give the outcome away.

    The file is taken from the folder ``$JAXMH_DATA`` if it is there, else from the user's
    cache folder, into which it is downloaded once. Its SHA-256 is checked on every load.

    Parameters
    ----------
    name : str
        One of `dataset_names`; letter case is ignored.

    Returns
    -------
    X : pandas.DataFrame
        The features, with rows in the file's order. Missing cells are NaN.
    y : pandas.Series
        The labels, as the file codes them.

    Raises
    ------
    ValueError
        If the name is unknown, or the file in ``$JAXMH_DATA`` is not the expected one.
    OSError
        If the download fails. The message says which file to put where.
    """
    known = {known.casefold(): known for known in dataset_names()}
    found = known.get(str(name).strip().casefold())
    if found is None:
        raise ValueError(f"Unknown dataset {name!r}. Choose from: {', '.join(known.values())}")
    entries = [catalog()[part] for part in _JOINED.get(found, (found,))]
    frame = pd.concat([read_frame(_locate(entry)) for entry in entries], ignore_index=True)
    target, drop = entries[0].target, entries[0].drop
    return frame.drop(columns=frame.columns[[target, *drop]]), frame.iloc[:, target]


def _locate(entry: Entry) -> Path:
    folder = os.environ.get("JAXMH_DATA")
    own = Path(folder).expanduser() / entry.file if folder else None
    if own and own.exists():
        if not _is_intact(own, entry):
            raise ValueError(
                f"{own} is not the expected file: its SHA-256 should be {entry.sha256}. "
                f"Replace it with {entry.url}, keeping the line endings as they are."
            )
        return own
    cached = platformdirs.user_cache_path("jaxmh") / "datasets" / entry.file
    if not (cached.exists() and _is_intact(cached, entry)):
        try:
            _download(entry, cached)
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError):
                error.close()
            raise OSError(
                f"Could not download {entry.url} ({error}). Get that file (SHA-256 "
                f"{entry.sha256}) another way and save it as {own or cached}"
            ) from error
    return cached


def _is_intact(path: Path, entry: Entry) -> bool:
    return (
        path.stat().st_size == entry.size
        and hashlib.sha256(path.read_bytes()).hexdigest() == entry.sha256
    )


def _download(entry: Entry, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Moved into place only when whole, so that another process never reads half a file.
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch) / path.name
        with urllib.request.urlopen(entry.url, timeout=_TIMEOUT_SECONDS) as response:
            draft.write_bytes(response.read(entry.size + 1))
        if not _is_intact(draft, entry):
            raise OSError("the server sent a file with another SHA-256")
        draft.replace(path)
