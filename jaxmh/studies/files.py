"""Writing files so that a crash leaves no half of one, and users' names stay text."""

import fnmatch
import hashlib
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd

from jaxmh.datasets.writing import guarded

PARTIAL = ".partial"
LONGEST_NAME = 200
_ROWS_AT_ONCE = 2_000  # as Python objects, rows take several times the memory of their text


def write_atomically(path: str | Path, content: bytes | str | Iterable[str]) -> None:
    """Replace `path` with `content`, which may come in pieces, or leave it as it was."""
    # Not pathlib, which adds every name that it sees to Python's table of interned strings.
    folder = os.path.dirname(path) or os.curdir
    partial = os.path.join(folder, f".{uuid.uuid4().hex}{PARTIAL}")
    try:
        os.makedirs(folder, exist_ok=True)
        with open(partial, "wb") as file:
            for piece in [content] if isinstance(content, bytes | str) else content:
                file.write(piece.encode() if isinstance(piece, str) else piece)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    except OSError as error:
        if error.errno is None:  # ours, from making the content
            raise
        raise OSError(
            f"Could not write {path}: {error.strerror}. What was saved before is intact; "
            "put this right and run again to continue."
        ) from error
    finally:
        if os.path.exists(partial):
            os.unlink(partial)


def files_in(folder: Path, pattern: str) -> Iterator[str]:
    """Like `Path.glob`, which would hold the folder's whole listing in memory."""
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        yield from (entry.path for entry in entries if fnmatch.fnmatch(entry.name, pattern))


def digest(text: str) -> str:
    """Twelve hexadecimal digits that tell texts apart in a file name."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def slug(name: str) -> str:
    """What is safe of `name` in a file name. Different names can share a slug."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name)[:40].strip("-") or "x"


def check_name(name: object, kind: str) -> str:
    """Return `name` if it can stand in a table."""
    if not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise ValueError(f"The name of {kind} must be one line of text, not {name!r}.")
    if len(name) > LONGEST_NAME:
        raise ValueError(f"The name {name[:40]!r}... is longer than {LONGEST_NAME} characters.")
    return name


def to_csv(frame: pd.DataFrame) -> str:
    """CSV in which an apostrophe precedes any text that a spreadsheet would run."""
    return "".join(csv_pieces(frame))


def csv_pieces(frame: pd.DataFrame, *, header: bool = True) -> Iterator[str]:
    def lines(first: int) -> str:
        part = guarded(frame.iloc[first : first + _ROWS_AT_ONCE])
        return part.to_csv(index=False, header=header and not first, lineterminator="\n")

    return map(lines, range(0, len(frame) or 1, _ROWS_AT_ONCE))
