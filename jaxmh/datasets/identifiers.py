"""Columns that name rows instead of describing them."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

_THINGS = (
    "account|case|client|code|customer|employee|invoice|item|line|member|obs|observation|order|"
    "participant|passenger|patient|record|respondent|row|sample|serial|student|subject|user"
)
# Matched against lower-case words. "Body mass index", "lipid" and "copy number" must not match.
_ID_NAME = re.compile(
    rf"(.* )?(id|uid|uuid|guid|identifier)( .*)?|(.* )?({_THINGS}) ?(id|no|nr|num|number|key)"
    rf"|index|idx|key|no|nr|rownames|{_THINGS}"
)
_NO_NAME = re.compile(r"(column|unnamed)? ?0?")
_MIN_ROWS = 10  # in fewer, values differ by chance


def identifier_columns(X: pd.DataFrame) -> list[str]:
    """Return the names of the columns that look like row IDs.

    A model that learns from one scores well on a file sorted by class, and is useless after.
    Flagged are: text that is nearly all distinct; a running number; a mostly distinct column of
    text or whole numbers named like an ID; and an unnamed first column of nearly all distinct
    whole numbers that rise, or have six digits or more. Fractions are never flagged.

    Examples
    --------
    >>> identifier_columns(pd.DataFrame({"PatientID": [71, 12, 40], "age": [50, 61, 47]}))
    ['PatientID']
    """
    numeric = np.array([is_numeric_dtype(dtype) for dtype in X.dtypes], dtype=bool)
    # One pass over the top rows spares a wide table a close look at every column.
    top = X.iloc[:_MIN_ROWS, numeric].to_numpy(dtype=float, na_value=np.nan)
    counting = np.zeros_like(numeric)
    counting[numeric] = (top[1:] == top[:-1] + 1).all(axis=0)
    found = []
    for position, (name, column) in enumerate(X.items()):
        words = _words(str(name))
        suspect = position == 0 or counting[position] or not numeric[position]
        if (suspect or _ID_NAME.fullmatch(words)) and _is_identifier(column, words, position == 0):
            found.append(name)
    return found


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced)).casefold()


def _is_identifier(column: pd.Series, words: str, is_first: bool) -> bool:
    if not _ID_NAME.fullmatch(words) and len(column.array.unique()) < 0.9 * _MIN_ROWS:
        return False  # the quick way out for categories, of which there may be thousands
    column = column.dropna()
    rows, distinct = len(column), column.nunique()
    if distinct < 3 or is_bool_dtype(column):
        return False
    numeric = is_numeric_dtype(column)
    values = column.to_numpy(dtype=float) if numeric else np.empty(0)
    if not (np.isfinite(values) & (values == np.rint(values))).all():
        return False
    if _ID_NAME.fullmatch(words) and (2 * distinct >= rows or words == "id"):
        return True
    if rows < _MIN_ROWS or distinct < 0.9 * rows:
        return False
    if not numeric:
        return True

    rising = bool((np.diff(values) > 0).all())
    gapless = distinct == rows == np.ptp(values) + 1
    if is_first and _NO_NAME.fullmatch(words):
        return bool(rising or gapless or np.median(values) >= 100_000)
    return bool(gapless and (rising or (is_first and values.min() in (0, 1))))
