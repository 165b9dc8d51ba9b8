"""The files of ``jaxmh select``: the user's table in, the reduced table out."""

import argparse
import io
import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from jaxmh.datasets import read_frame
from jaxmh.datasets.target import find_column, guess_target

_READING_OPTIONS = ("header", "separator", "decimal", "encoding", "sheet", "missing", "text")
_TABLES, _PLOTS = (".csv", ".tsv", ".xlsx", ".parquet"), (".png", ".pdf", ".svg")
_FORMULA = re.compile(r"[=+\-@\t\r]")


class Input(NamedTuple):
    frame: pd.DataFrame  # the whole file
    X: pd.DataFrame  # this and the next two hold only the rows that have a target
    y: pd.Series
    groups: pd.Series | None
    keep: list[str]
    target_was_guessed: bool


def read_input(arguments: argparse.Namespace) -> Input:
    try:
        frame = read_frame(arguments.file, **{n: getattr(arguments, n) for n in _READING_OPTIONS})
    except ValueError as error:
        raise ValueError(_with_flags(str(error))) from error
    names = list(frame.columns)
    keep, drop = ([find_column(names, c) for c in cs] for cs in (arguments.keep, arguments.drop))
    groups = None if arguments.groups is None else find_column(names, arguments.groups)
    usable = frame.drop(columns=[*drop, *([groups] if groups else [])])
    if usable.shape[1] < 2:
        raise ValueError(
            f"{arguments.file}: features and a target are needed, but the columns are "
            f"{list(usable.columns)}. If the file has an unusual separator, pass --separator."
        )
    guessed = arguments.target is None
    target = guess_target(usable) if guessed else find_column(names, arguments.target)
    for name in [target, *keep]:
        if name not in usable or (name == target and name in keep):
            raise ValueError(f"The column {name!r} has two roles: target, keep, drop or groups.")

    labelled = frame[target].notna()
    y = frame.loc[labelled, target]
    if y.nunique() < 2:
        raise ValueError(
            f"The target {target!r} has fewer than two values. Name another with --target."
        )
    X = usable.drop(columns=target)[labelled]
    return Input(frame, X, y, frame.loc[labelled, groups] if groups else None, keep, guessed)


def _with_flags(message: str) -> str:
    """Turn the reader's advice, such as ``header=False``, into the command's options."""
    message = message.replace("header=True", "--header").replace("header=False", "--no-header")
    message = re.sub(r"\b(missing|text)=\[(.*?)\]", r"--\1 \2", message)
    return re.sub(rf"\b({'|'.join(_READING_OPTIONS)})=", r"--\1 ", message)


def check_outputs(source: Path, table: Path | None, plot: Path | None, force: bool) -> None:
    """Refuse, before any work is done, what could not or should not be written."""
    for path, formats in [(table, _TABLES), (plot, _PLOTS)]:
        if path is None:
            continue
        if path.suffix.lower() not in formats:
            raise ValueError(f"{path} must end in one of {', '.join(formats)}.")
        if not path.parent.is_dir():
            raise ValueError(f"The folder {path.parent} does not exist.")
        if path.exists() and path.samefile(source):
            raise ValueError(f"{path} is the input file. Choose another name.")
        if path.exists() and not force:
            raise ValueError(f"{path} exists. Choose another name, or pass --force.")


def write_reduced(path: Path, table: Input, columns: list[str]) -> None:
    """Write every row of the columns, the groups and the target, in the file's order."""
    wanted = [*columns, table.y.name, *([] if table.groups is None else [table.groups.name])]
    frame = table.frame.loc[:, table.frame.columns.isin(wanted)]
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        frame.to_parquet(path, index=False)
    elif suffix == ".xlsx":
        path.write_bytes(_workbook(frame))
    else:
        # Whole numbers with gaps would otherwise gain a ".0".
        for name in frame.select_dtypes("float"):
            frame[name] = frame[name].convert_dtypes()
        for name in frame.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]):
            frame[name] = frame[name].map(_inert)
        separator = "\t" if suffix == ".tsv" else ","
        frame.rename(columns=_inert).to_csv(path, sep=separator, index=False)


def _workbook(frame: pd.DataFrame) -> bytes:
    from openpyxl.utils.exceptions import IllegalCharacterError

    content = io.BytesIO()
    writer = pd.ExcelWriter(content, engine="openpyxl")
    try:
        frame.to_excel(writer, sheet_name="selected", index=False)
    except IllegalCharacterError:
        raise ValueError("A workbook cannot hold control characters: write a .csv.") from None
    for row in writer.sheets["selected"].rows:
        for cell in row:
            if isinstance(cell.value, str):
                cell.data_type = "s"  # never a formula
    writer.close()
    return content.getvalue()


def _inert(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = isinstance(cell, str) and len(cell) > 1 and _FORMULA.match(cell)
    return f"'{cell}" if is_formula else cell
