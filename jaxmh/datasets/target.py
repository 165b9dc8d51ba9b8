"""Which column is the target."""

import difflib
import re
from collections.abc import Sequence
from numbers import Integral

import pandas as pd
from pandas.api.types import is_float_dtype, is_numeric_dtype

from jaxmh.datasets.identifiers import identifier_columns

# In order of precedence.
TARGET_NAMES = ("target", "label", "labels", "class", "classes", "outcome", "diagnosis")
# Often a target, but as often a feature.
_LIKELY_NAMES = ("y", "response", "survived", "churn", "defective", "species", "status", "result")
_REMARKS = ("comment", "comments", "note", "notes", "remark", "remarks")
_MAX_CLASSES = 20
_NAMES_SHOWN = 40


def _plain(name: str) -> str:
    return re.sub(r"[\s_]+", "", name).casefold()


def find_column(names: Sequence[str], wanted: str | int) -> str:
    """Find a column by its name, then ignoring case and blanks, then by position from 0."""
    text = str(wanted).strip()
    if not isinstance(wanted, Integral):
        if text in names:
            return text
        matches = [name for name in names if _plain(name) == _plain(text)]
        if len(matches) > 1:
            raise ValueError(f"{wanted!r} could be any of the columns {matches}")
        if matches:
            return matches[0]
    if re.fullmatch(r"-?\d+", text) and -len(names) <= int(text) < len(names):
        return names[int(text)]

    shown = [repr(name) for name in names]
    if len(shown) > _NAMES_SHOWN:
        shown[_NAMES_SHOWN // 2 : -_NAMES_SHOWN // 2] = ["..."]
    close = difflib.get_close_matches(text, names, n=1, cutoff=0.75)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise ValueError(
        f"there is no column {wanted!r}.{hint} The columns, at positions 0 to {len(names) - 1}, "
        f"are {', '.join(shown)}"
    )


def guess_target(frame: pd.DataFrame) -> str:
    """Take a column named like a target, else the last, unless only the first can be a class."""
    names = {_plain(name): name for name in frame.columns}
    for name in TARGET_NAMES:
        if name in names:
            return names[name]

    ends = frame[list(dict.fromkeys([*frame.columns[:5], *frame.columns[-5:]]))]
    identifiers = identifier_columns(ends)
    # A constant last column stays in: that a file has one class only is for the user to hear.
    usable = [
        name
        for name in ends
        if name not in identifiers and _plain(name) not in _REMARKS and ends[name].count()
    ]
    if len(usable) < 2:
        return frame.columns[-1]
    first, last = ends[usable[0]], ends[usable[-1]]
    if "y" in names and "x" not in names:
        return names["y"]
    if not _is_class(last):
        for name in _LIKELY_NAMES:
            if name in names and _is_class(frame[names[name]]):
                return names[name]
    if _is_class(first) and frame.shape[1] > 10:
        tail = [ends[name] for name in usable[-4:]]
        # The last columns are a run of like features: measurements, or answers on one scale.
        answers = {frozenset(column.dropna()) for column in [first, *tail]}
        same_scale = len(answers) == 2 and not is_numeric_dtype(first)
        if not any(map(_is_class, tail)) or (same_scale and first.isin(last.dropna()).sum() == 0):
            return usable[0]
    return usable[-1]


def _is_class(column: pd.Series) -> bool:
    values = column.dropna().drop_duplicates()
    fractional = is_float_dtype(values) and (values != values.round()).any()
    return 2 <= len(values) <= min(_MAX_CLASSES, len(column) // 2) and not fractional
