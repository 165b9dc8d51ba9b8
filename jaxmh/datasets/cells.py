"""What the text in a cell means: a number, a word or nothing."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MISSING = frozenset(
    spelling
    for marker in ("", "?", "NA", "N/A", "NaN", "NULL", "<NA>", "#N/A", "\\N")
    for spelling in (marker, marker.lower(), marker.upper(), marker.capitalize())
)
# Missing among numbers, but possibly a category among words.
_PLACEHOLDER = re.compile(r"[-\u2013\u2014.]+|none|missing|unknown|n\.a\.?|#[a-z/0]+[!?]", re.I)
_UNIT = re.compile(r"^([-+]?)[$€£¥]\s?|\s?[$€£¥%]$")
_GROUPING = " \u00a0\u202f'\u2019"
_SPELLINGS = {
    decimal: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}{_GROUPING}]\d{{3}})+)(?:[{decimal}]\d*)?"
        rf"|[{decimal}]\d+)(?:e[-+]?\d+)?|[-+]?inf(?:inity)?",
        re.I | re.A,
    )
    for decimal, other in (".,", ",.")
}
_TO_PYTHON = {
    decimal: str.maketrans(decimal, ".", other + _GROUPING) for decimal, other in (".,", ",.")
}
_EXACT_INTEGERS = 2**53


def is_missing(cell: str) -> bool:
    return cell in MISSING or _PLACEHOLDER.fullmatch(cell) is not None


def parse_number(cell: str, decimal: str) -> float | None:
    """Read a number as a spreadsheet shows it: ``-1,234.5``, ``$12`` or ``5%`` (0.05)."""
    bare = _UNIT.sub(r"\1", cell.replace("\u2212", "-"))
    if not _SPELLINGS[decimal].fullmatch(bare):
        return None
    number = float(bare.translate(_TO_PYTHON[decimal]))
    return number / 100 if cell.endswith("%") else number


def any_number(cell: str) -> float | None:
    number = parse_number(cell, ".")
    return parse_number(cell, ",") if number is None else number


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the mark that most cells call for, or None if all of them fit both."""
    lead = sum(
        (parse_number(cell, ".") is not None) - (parse_number(cell, ",") is not None)
        for cell in cells
    )
    return None if lead == 0 else "." if lead > 0 else ","


def whole_as_integers(values: np.ndarray) -> np.ndarray:
    if (np.abs(values) < _EXACT_INTEGERS).all() and (values == np.rint(values)).all():
        return values.astype(np.int64)
    return values


def as_text(cells: pa.ChunkedArray) -> pd.Series:
    return cells.to_pandas().fillna(np.nan)


def typed_column(
    name: str, cells: pa.ChunkedArray, lines: np.ndarray, decimal: str | None
) -> np.ndarray | pd.Series:
    """Turn a column of strings, null where missing, into numbers if that is what they are."""
    if decimal == ",":
        plain = not pc.any(pc.match_substring(cells, ".")).as_py()
        numbers = _plain_numbers(pc.replace_substring(cells, ",", ".")) if plain else None
    else:
        numbers = _plain_numbers(cells)
    if numbers is None:
        numbers = _formatted_numbers(name, cells, lines, decimal)
    return as_text(cells) if numbers is None else numbers


def _plain_numbers(cells: pa.ChunkedArray) -> np.ndarray | None:
    try:
        values = whole_as_integers(cells.cast(pa.float64()).to_numpy())
    except pa.ArrowInvalid:
        return None
    if values.dtype.kind == "f" and values.max() >= _EXACT_INTEGERS:
        with suppress(pa.ArrowInvalid):  # long IDs and seeds keep every digit
            return cells.cast(pa.int64()).to_numpy()
    return values


def _formatted_numbers(
    name: str, cells: pa.ChunkedArray, lines: np.ndarray, decimal: str | None
) -> np.ndarray | None:
    """Read each distinct cell in turn. Returns None for a text column."""
    present = cells.drop_null()
    spread = present[:: 1 + len(present) // 200].to_pylist()
    sample = [cell for cell in spread if not is_missing(cell)]
    if 2 * sum(any_number(cell) is not None for cell in sample) < len(sample):
        return None

    codes, distinct = pd.factorize(cells.to_numpy())
    filled = [cell for cell in distinct if not is_missing(cell)]
    if not filled:
        return None
    mark = decimal_mark(filled) or decimal
    numbers = {cell: parse_number(cell, mark or ".") for cell in filled}
    words = [cell for cell, number in numbers.items() if number is None]

    def locate(cell: str) -> str:
        return f"row {lines[pc.index(cells, cell).as_py()]} has {cell!r} in column {name!r}"

    if words:
        share = pc.sum(pc.is_in(present, pa.array(words, present.type))).as_py() / len(present)
        if _are_strays(words, share, numbers.values()):
            raise ValueError(
                f"{locate(words[0])}, which otherwise holds numbers. Correct or delete it, "
                f"or pass missing={words[:3]!r} or text={[name]!r}"
            )
        return None
    if mark is None and (unclear := next((cell for cell in filled if "," in cell), None)):
        raise ValueError(
            f"{locate(unclear)}, where the comma may mark decimals or thousands. "
            "Save the numbers without grouping, or pass decimal=',' or decimal='.'"
        )
    values = [numbers.get(cell, np.nan) for cell in distinct]
    return whole_as_integers(np.array([*values, np.nan])[codes])  # a null has code -1


def _are_strays(words: list[str], share: float, numbers: Collection[float | None]) -> bool:
    """Tell typos among measurements from categories (0, 1, 2, 3+) and codes (17599, PC17)."""
    values = [number for number in numbers if number is not None]
    if any(value % 1 for value in values):
        return share <= 0.25 or all(any_number(word) is not None for word in words)
    return share <= 0.25 and len(words) <= 3 and (len(values) > 10 or share <= 0.01)
