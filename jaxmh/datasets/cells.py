"""What the text in a cell means: a number, a word or nothing."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pd.StringDtype(na_value=np.nan)
MISSING = frozenset(
    spelling
    for marker in ("", "?", "NA", "N/A", "NaN", "NULL", "<NA>", "#N/A", "\\N")
    for spelling in (marker, marker.lower(), marker.upper(), marker.capitalize())
)
# Missing among numbers, but possibly a category among words.
_PLACEHOLDER = re.compile(r"[-\u2013\u2014.]+|none|missing|unknown|n\.a\.?|#[a-z/0]+[!?]", re.I)
_UNIT = re.compile(r"^([-+]?)[$€£¥]\s?|\s?[$€£¥%]$")
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")
_ASCII = {0x2212: "-"} | {
    full_width: chr(full_width - 0xFEE0) for full_width in range(0xFF01, 0xFF5F)
}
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
_SAMPLE_CELLS = 50
_MAX_CATEGORIES = 1000


def is_missing(cell: str) -> bool:
    return cell in MISSING or _PLACEHOLDER.fullmatch(cell) is not None


def parse_number(cell: str, decimal: str) -> float | None:
    """Read a number as a spreadsheet shows it: ``-1,234.5``, ``($12)`` or ``5%`` (0.05)."""
    if not cell.isascii():
        cell = cell.translate(_ASCII)
    if negative := _NEGATIVE.fullmatch(cell):
        cell = "-" + (negative[1] or negative[2])
    bare = _UNIT.sub(r"\1", cell)
    if not _SPELLINGS[decimal].fullmatch(bare):
        return None
    number = float(bare.translate(_TO_PYTHON[decimal]))
    return number / 100 if cell.endswith("%") else number


def any_number(cell: str) -> float | None:
    number = parse_number(cell, ".")
    return parse_number(cell, ",") if number is None else number


@lru_cache(maxsize=4096)
def is_word(cell: str) -> bool:
    return not is_missing(cell) and any_number(cell) is None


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


def as_text(cells: pa.ChunkedArray) -> pd.api.extensions.ExtensionArray:
    return pd.array(cells, dtype=TEXT)


def typed_column(
    name: str, cells: pa.ChunkedArray, lines: np.ndarray, decimal: str | None
) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """Turn a column of strings, null where missing, into numbers if that is what they are."""
    # Looking at one cell first spares a text column a cast, which is slow to fail.
    if is_word(cells[0].as_py() or ""):
        numbers = None
    elif decimal == ",":
        plain = not pc.any(pc.match_substring(cells, ".")).as_py()
        numbers = _plain_numbers(pc.replace_substring(cells, ",", ".")) if plain else None
    else:
        numbers = _plain_numbers(cells)
    if numbers is None:
        numbers = _formatted_numbers(name, cells, lines, decimal)
    return as_text(_one_spelling_each(cells)) if numbers is None else numbers


def _one_spelling_each(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Give ``Sick``, ``sick`` and ``sick.`` the commonest spelling, or they are three classes."""
    distinct = cells.unique()
    if len(distinct) > _MAX_CATEGORIES:
        return cells
    groups = defaultdict(list)
    for spelling in filter(None, distinct.to_pylist()):
        groups[_category(spelling)].append(spelling)
    for spellings in groups.values():
        # Case that no typist would choose, as in the genotype AaBb, carries meaning.
        if len(spellings) > 1 and all(
            s[1:].islower() or s.isupper() or s.istitle() for s in spellings
        ):
            member = pc.is_in(cells, pa.array(spellings, cells.type))
            commonest = cells.filter(member).to_pandas().mode()[0]
            cells = pc.if_else(member, commonest, cells)
    return cells


def _category(spelling: str) -> str:
    plain = " ".join(unicodedata.normalize("NFKC", spelling).split()).removesuffix(".")
    # Short codes often differ by case alone: the letters a and A, the genotypes aa and Aa.
    return plain.casefold() if len(plain) > 2 or plain.casefold() == "no" else plain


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
    sample = present[:_SAMPLE_CELLS].to_pylist()
    if 2 * sum(map(is_word, sample)) > len(sample):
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
