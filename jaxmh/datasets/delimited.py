"""CSV and other delimited text."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain, islice, takewhile
from pathlib import Path

import pandas as pd

from jaxmh.datasets import limits
from jaxmh.datasets.cells import any_number, is_word
from jaxmh.datasets.grid import Options, Row, frame_from_rows
from jaxmh.datasets.layout import both_ends
from jaxmh.datasets.text import count_lines, read_lines

_SEPARATORS = "\t;,| "  # in order of preference; a blank stands for any run of white space
_SAMPLE_LINES = 100
_SAMPLE_LETTERS = 2**21


def read_delimited(path: Path, options: Options) -> pd.DataFrame:
    line_count = count_lines(path)
    with closing(read_lines(path, options.encoding)) as lines:
        sample, letters = [], 0
        for line in islice(lines, _SAMPLE_LINES):
            sample.append(line)
            letters += len(line)
            if letters > _SAMPLE_LETTERS:
                break
        separator = options.separator or max(_SEPARATORS, key=lambda s: _fit(sample, s))
        limits.check_shape(line_count - 1, _usual_width(_sample_rows(sample, separator)))
        rows = _split(chain(_without_comments(sample, separator), lines), separator)
        return frame_from_rows(rows, options._replace(separator=separator))


def _without_comments(sample: list[str], separator: str) -> list[str]:
    """Blank the leading ``#`` lines, except a header such as `numpy.savetxt` writes."""
    count = len(list(takewhile(lambda line: line.startswith(("# ", "##", "#\n")), sample)))
    below = _sample_rows(sample[count:], separator)
    if not count or not below:
        return sample
    last = sample[count - 1].removeprefix("#") if separator == " " else sample[count - 1]
    names = _sample_rows([last], separator)
    is_header = _usual_width(names) == _usual_width(below) and (
        separator != " " or not all(map(is_word, below[0]))
    )
    return ["\n"] * (count - 1) + [last if is_header else "\n"] + sample[count:]


def _split(lines: Iterable[str], separator: str, strict: bool = True) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    # Without `strict`, a quote that is never closed swallows the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"row {line} has a misplaced or unclosed quote ({error})") from error


def _sample_rows(sample: list[str], separator: str) -> list[list[str]]:
    rows = []
    with suppress(ValueError):  # the wrong separator can make a cell too long
        for _, cells in _split(sample, separator, strict=False):
            if any(map(str.strip, cells)):
                rows.append(cells)
    return rows


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width] * (width > 1), width), default=1)


def _fit(sample: list[str], separator: str) -> float:
    """Score a separator by how evenly it cuts the rows, then by the numbers that it frees.

    `csv.Sniffer` gives up at a title, and takes a decimal comma for the separator.
    """
    rows = _sample_rows(sample, separator)
    width = _usual_width(rows)
    if width == 1:
        return 0
    even = sum(1 if len(row) == width else 0.5 * (len(row) > 1) for row in rows) / len(rows)
    cells = [cell.strip() for row in rows[-20:] for cell in both_ends(row)]
    numbers = sum(any_number(cell) is not None for cell in cells) / len(cells)
    if separator == " ":  # also found inside values, such as "5 Jan 2024", so it must do better
        return even + (numbers == 1) / 4 - 0.05
    return even + numbers / 4
