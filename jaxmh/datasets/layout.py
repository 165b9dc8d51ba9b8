"""Where a table starts among its first rows, and whether it has a header."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from jaxmh.datasets.cells import any_number, is_missing, is_word
from jaxmh.datasets.target import TARGET_NAMES

_MAX_TITLES = 50
_COLUMNS_AT_EACH_END = 50


def column_names(names: Iterable[str]) -> list[str]:
    """Name blank columns after their position, and number repeated names: a, a.1, a.2."""
    wanted = [" ".join(name.split()) or f"column_{i}" for i, name in enumerate(names)]
    taken, repeats = set(wanted), Counter[str]()
    unique: dict[str, None] = {}
    for name in wanted:
        numbered = name
        while numbered in unique or (numbered != name and numbered in taken):
            repeats[name] += 1
            numbered = f"{name}.{repeats[name]}"
        unique[numbered] = None
    return list(unique)


def both_ends(row: list[str]) -> list[str]:
    """The cells that stand for a wide row: IDs and labels sit at its ends."""
    count = _COLUMNS_AT_EACH_END
    return row if len(row) <= 2 * count else row[:count] + row[-count:]


def find_start(rows: list[list[str]], header: bool | None) -> tuple[int, bool]:
    """Return the number of title rows, and whether a header follows them.

    The rows are trimmed, not empty, and padded to one length.
    """
    filled = [len(row) - row.count("") for row in rows]
    left = min(next(i for i, cell in enumerate(row) if cell) for row in rows[len(rows) // 2 :])
    # Titles, of any number of cells, end at a header that names every column but an index.
    for start, row in enumerate(rows[:_MAX_TITLES]):
        if filled[start] + (not row[left]) >= max(filled[start:]):
            if header is not False and _is_header(rows[start:]):
                return start, True
            break
    start = 0
    while start < len(rows) - 1 and _is_lone_title(rows[start:]):
        start += 1
    if header is None and (header := _is_header(rows[start:])) is None:
        raise ValueError(
            f"the first row ({', '.join(rows[start][:6])}) mixes names and numbers, so it may "
            "be a header or data. Name every column, or pass header=True or header=False"
        )
    return start, header


def _holds_numbers(column: Iterable[str]) -> bool:
    cells = [cell for cell in column if not is_missing(cell)]
    return 2 * sum(map(is_word, cells)) < len(cells)


def _is_lone_title(rows: list[list[str]]) -> bool:
    filled = [i for i, cell in enumerate(rows[0]) if cell]
    if len(filled) > 1 or all(len(row) - row.count("") < 2 for row in rows):
        return False
    cell, below = rows[0][filled[0]], [row[filled[0]] for row in rows[1:]]
    # One cell may also be a record whose other cells are empty, or the only name in a header.
    return (
        is_word(cell)
        and cell.casefold() not in TARGET_NAMES
        and cell not in below
        and (" " in cell or _holds_numbers(below) or bool(_is_header(rows[1:])))
    )


def _is_header(rows: list[list[str]]) -> bool | None:
    """Judge the first row by the columns below it. Returns None if it could be either."""
    first, *body = map(both_ends, rows)
    below = list(zip(*body, strict=True)) or [()] * len(first)
    words = [(cell, column) for cell, column in zip(first, below, strict=True) if is_word(cell)]
    new_words = [cell for cell, column in words if cell not in column]
    over_numbers = sum(_holds_numbers(column) for _, column in words)
    positions = [i for i, cell in enumerate(first) if any_number(cell) is not None]
    if not positions:
        return over_numbers > 0 or 2 * len(new_words) > len(words)
    if over_numbers >= len(positions) or any(w.casefold() in TARGET_NAMES for w in new_words):
        return True

    # Numbers can be names (wavelengths, years, 0 1 2 3): then they are in order, unlike data.
    names, *data = ([any_number(row[i]) for i in positions] for row in (first, *body))
    if _is_ordered(names):
        misfits = 2 * sum(map(_misfits, names, zip(*data, strict=True))) > len(names)
        stands_out = (
            over_numbers
            or len(names) >= 10
            or (len(names) >= 4 and names == list(range(len(names))))
            or (misfits and len(names) >= 3 and len(data) >= 5)
        )
        if (over_numbers and misfits) or (
            stands_out and 4 * sum(map(_is_ordered, data)) <= len(data)
        ):
            return True
    if over_numbers and not any(
        is_word(cell) for _, column in words if _holds_numbers(column) for cell in column
    ):
        return None
    return False


def _is_ordered(row: list[float | None]) -> bool:
    numbers = [number for number in row if number is not None]
    steps = [b - a for a, b in pairwise(numbers)]
    return bool(steps) and (min(steps) > 0 or max(steps) < 0)


def _misfits(number: float | None, column: Iterable[float | None]) -> bool:
    """Whether a number is unlike its column: far outside it, or whole among fractions."""
    values = [value for value in column if value is not None]
    if number is None or not values:
        return False
    low, high = min(values), max(values)
    far = not low - (high - low) <= number <= high + (high - low)
    return far or (number % 1 == 0 and sum(value % 1 != 0 for value in values) > 0.8 * len(values))
