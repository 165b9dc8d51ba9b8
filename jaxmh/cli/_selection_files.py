"""The files of ``jaxmh select``: the user's table in, the reduced table out."""

import argparse
import re
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from jaxmh.datasets import read_frame
from jaxmh.datasets.target import find_column, guess_target
from jaxmh.datasets.writing import FORMATS, write_table

_READING_OPTIONS = ("header", "separator", "decimal", "encoding", "sheet", "missing", "text")
_PLOTS = ".png", ".pdf", ".svg"


class Input(NamedTuple):
    frame: pd.DataFrame  # the whole file
    X: pd.DataFrame  # this and the next two hold only the rows that have a target
    y: pd.Series
    groups: pd.Series | None
    keep: list[str]
    target_was_guessed: bool


def _read(arguments: argparse.Namespace, **changes: Any) -> pd.DataFrame:
    options = {name: getattr(arguments, name) for name in _READING_OPTIONS}
    try:
        return read_frame(arguments.file, **options | changes)
    except ValueError as error:
        raise ValueError(_with_flags(str(error))) from error


def read_input(arguments: argparse.Namespace) -> Input:
    frame = _read(arguments)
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
    for path, formats in [(table, FORMATS), (plot, _PLOTS)]:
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


def write_reduced(
    arguments: argparse.Namespace, table: Input, selected: list[str], identifiers: list[str]
) -> None:
    """Write every row of these columns, the groups and the target, in the file's order."""
    labels = [*identifiers, *([] if table.groups is None else [str(table.groups.name)])]
    frame = table.frame.loc[:, table.frame.columns.isin([*selected, *labels, table.y.name])]
    numbers = frame.select_dtypes("number")
    # As numbers, codes lose leading zeros, and long ones their last digits.
    if codes := [name for name in numbers if name in labels or numbers[name].max() >= 2**53]:
        written = _read(arguments, text=[*arguments.text, *codes])
        for name in codes:
            if written[name].astype("str").str.fullmatch(r"0\d+|\d{16,}").any():
                frame[name] = written[name]
    write_table(arguments.out, frame, "selected")
