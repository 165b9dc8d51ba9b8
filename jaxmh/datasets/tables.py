"""Read a user's table."""

import codecs
import lzma
import os
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from jaxmh.datasets import limits
from jaxmh.datasets.attribute_relation import read_arff
from jaxmh.datasets.delimited import read_delimited
from jaxmh.datasets.excel import read_excel
from jaxmh.datasets.grid import Options
from jaxmh.datasets.matlab import read_mat
from jaxmh.datasets.parquet import read_parquet
from jaxmh.datasets.target import find_column, guess_target
from jaxmh.datasets.text import OPENERS

_READERS: dict[str, Callable[[Path, Options], pd.DataFrame]] = {
    ".arff": read_arff,
    ".mat": read_mat,
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".xls": read_excel,
    ".xlsm": read_excel,
    ".xlsx": read_excel,
}
_OTHER_FORMATS = {
    *(".7z", ".dta", ".feather", ".h5", ".json", ".jsonl", ".npy", ".npz", ".ods", ".pkl"),
    *(".rar", ".sav", ".tar", ".xlsb", ".zip"),
}


def read_table(
    path: str | os.PathLike[str], target: str | int | None = None, **options: Any
) -> tuple[pd.DataFrame, pd.Series]:
    """Read a table and split it into features and target.

    Parameters
    ----------
    path : str or path
        A file in one of the formats of `read_frame`.
    target : str or int, optional
        The target's name (letter case, blanks and underscores are ignored) or its position,
        counted from 0, or from -1 at the end. By default, a column with a name such as
        ``class`` or ``label``; else the last, unless only the first can be a class.
    **options
        Passed to `read_frame`.

    Returns
    -------
    X : pandas.DataFrame
        Every other column, IDs included: see `identifier_columns`.
    y : pandas.Series
        The target. ``y.name`` tells which column it is.
    """
    frame = read_frame(path, **options)
    if frame.shape[1] < 2:
        raise ValueError(
            f"{path}: found only the column {frame.columns[0]!r}, but features and a target are "
            "needed. If it has an unusual separator, pass separator="
        )
    try:
        name = guess_target(frame) if target is None else find_column(list(frame), target)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return frame.drop(columns=name), frame[name]


def read_frame(
    path: str | os.PathLike[str],
    *,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
    sheet: str | int | None = None,
    missing: Sequence[str] = (),
    text: Sequence[str | int] = (),
) -> pd.DataFrame:
    """Read a whole table: numbers as numbers, text as text and missing cells as NaN.

    Only titles, empty rows and empty unnamed columns are left out. A column without a name is
    called ``column_0``, ``column_1``, ... after its position.

    Parameters
    ----------
    path : str or path
        The extension gives the format: .xlsx, .xlsm, .xls, .arff, .mat, .parquet or .pq;
        anything else is delimited text. Text and ARFF may be compressed (.gz, .bz2, .xz).
    header : bool, optional
        Whether the columns of a text file or worksheet have names. Detected by default.
    separator : str, optional
        One character; a blank means any run of white space. Detected by default.
    decimal : {".", ","}, optional
        The decimal mark. Detected by default.
    encoding : str, default UTF-8
        The encoding of a text or ARFF file.
    sheet : str or int, optional
        A worksheet's name or position, or the matrix to take from a .mat file with several.
    missing : sequence of str
        More spellings of a missing cell in a text file or worksheet, such as ``"-999"``.
    text : sequence of str or int
        Columns of a text file or worksheet to keep as text, even if they look like numbers.

    Returns
    -------
    pandas.DataFrame

    Raises
    ------
    ValueError
        If the file is damaged or ambiguous, or has more than 100 million cells, a million
        columns or 2 GiB of unpacked contents.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    if separator is not None and len(separator) != 1:
        raise ValueError(f"separator must be one character, not {separator!r}")
    if header is not None and not isinstance(header, bool):
        raise ValueError(f"header must be True, False or None, not {header!r}")
    try:
        codecs.lookup(encoding)
    except LookupError as error:
        raise ValueError(str(error)) from None
    missing = [missing] if isinstance(missing, str) else [str(marker) for marker in missing]
    text = [text] if isinstance(text, str) else text
    options = Options(header, separator, decimal, encoding, sheet, missing, text)

    file = Path(path).expanduser()
    size = file.stat().st_size
    try:
        limits.check_bytes(size)
        return _reader(file)(file, options)
    except UnicodeError as error:
        raise ValueError(
            f"{path}: this is not {encoding.removesuffix('-sig')} text ({error}). Save it as "
            "'CSV UTF-8', or pass its encoding, such as encoding='cp1252' or encoding='utf-16'"
        ) from error
    except (ValueError, OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        if getattr(error, "filename", None):
            raise
        raise ValueError(f"{path}: {error}") from error


def _reader(file: Path) -> Callable[[Path, Options], pd.DataFrame]:
    packed = file.suffix.lower() in OPENERS
    suffix = (file.with_suffix("") if packed else file).suffix.lower()
    reader = _READERS.get(suffix, read_delimited)
    if suffix in _OTHER_FORMATS or (packed and reader not in (read_delimited, read_arff)):
        raise ValueError(
            "this format is not read. Unpack it, or save it as CSV, xlsx, ARFF, .mat or Parquet"
        )
    return reader
