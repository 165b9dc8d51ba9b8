"""Rows of text cells, from a delimited file or a worksheet, as a typed table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jaxmh.datasets import limits
from jaxmh.datasets.cells import (
    MISSING,
    any_number,
    as_text,
    decimal_mark,
    is_missing,
    typed_column,
)
from jaxmh.datasets.layout import both_ends, column_names, find_start
from jaxmh.datasets.target import find_column

Row = tuple[int, list[str]]  # its number in the file, and its cells

_HEAD_ROWS = 100
_HEAD_CELLS = 1_000_000
_BLOCK_CELLS = 2_000_000
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average):?", re.I)


class Options(NamedTuple):
    """What the user said about a file; see `read_frame`."""

    header: bool | None
    separator: str | None
    decimal: str | None
    encoding: str
    sheet: str | int | None
    missing: Sequence[str]
    text: Sequence[str | int]


class _Block(NamedTuple):
    lines: np.ndarray
    cells: pa.Array  # column after column
    used: np.ndarray  # per column, whether any cell is not blank


def frame_from_rows(rows: Iterable[Row], options: Options) -> pd.DataFrame:
    rows = (row for row in rows if any(map(str.strip, row[1])))
    head = _head(rows)
    width = max(len(cells) for _, cells in head)
    limits.check_shape(len(head), width)
    sample = [_trimmed(cells, width, options.missing) for _, cells in head]
    start, has_header = find_start(sample, options.header)
    header = head[start][1] if has_header else []
    start += has_header
    if has_header and _is_rule(sample[start : start + 2]):
        start += 1
    if has_header and _lacks_index_name(header, sample[start:]):
        header = ["", *header]
    width = len(header) or max(len(cells) for _, cells in head[start:])

    blocks = list(_blocks(chain(head[start:], rows), width, options))
    if not blocks:
        raise ValueError("there is a header but no data")
    used = np.any([block.used for block in blocks], axis=0)
    if has_header:
        kept = [i for i, name in enumerate(header) if used[i] or name.strip()]
    else:  # inner gaps stay, since these columns are known by position
        kept = list(range(used.argmax(), width - used[::-1].argmax()))
    names = column_names(header[i] if has_header else "" for i in kept)

    decimal = options.decimal or _decimal_mark(sample[start:], options.separator)
    text = {find_column(names, name) for name in options.text}
    lines = np.concatenate([block.lines for block in blocks])
    columns = {}
    for name, i in zip(names, kept, strict=True):
        cells = pa.chunked_array([b.cells.slice(i * len(b.lines), len(b.lines)) for b in blocks])
        if name == names[0] and name not in text:
            _refuse_summary_row(name, cells, lines[-1])
        columns[name] = (
            as_text(cells) if name in text else typed_column(name, cells, lines, decimal)
        )
    return pd.DataFrame(columns)


def _head(rows: Iterator[Row]) -> list[Row]:
    head, cells = [], 0
    for row in islice(rows, _HEAD_ROWS):
        head.append(row)
        cells += len(row[1])
        if cells > _HEAD_CELLS and len(head) > 2:
            break
    if not head:
        raise ValueError("there is no table in it")
    return head


def _trimmed(cells: list[str], width: int, missing: Sequence[str]) -> list[str]:
    trimmed = ["?" if cell in missing else cell for cell in map(str.strip, cells)]
    return trimmed + [""] * (width - len(cells))


def _is_rule(rows: list[list[str]]) -> bool:
    """Whether the first row is only dashes above numbers, and so as good as empty."""
    return (
        len(rows) == 2
        and all(map(is_missing, rows[0]))
        and any(
            "-" in cell and any_number(below) is not None for cell, below in zip(*rows, strict=True)
        )
    )


def _decimal_mark(body: list[list[str]], separator: str | None) -> str | None:
    cells = [cell for row in body for cell in both_ends(row)]
    mark = decimal_mark(cells)
    if mark is None and separator == ";":  # these files come from where 1.234 is a thousand
        for cell in cells:
            if "." in cell and any_number(cell) is not None:
                raise ValueError(
                    f"the point in {cell!r} may mark decimals or thousands. "
                    "Pass decimal='.' or decimal=','"
                )
    return mark


def _refuse_summary_row(name: str, cells: pa.ChunkedArray, line: int) -> None:
    last = cells[-1].as_py() or ""
    if _SUMMARY.fullmatch(last) and pc.index(cells, last).as_py() == len(cells) - 1:
        raise ValueError(
            f"row {line}, {last!r}, looks like a summary of the others. Delete it, or pass "
            f"text={[name]!r} to keep it"
        )


def _lacks_index_name(header: list[str], body: list[list[str]]) -> bool:
    """R writes row names under a header that is one cell short."""
    return (
        len(body) > 1
        and all(len(row) == len(header) + 1 and row[-1] for row in body)
        and len({row[0] for row in body}) == len(body)
    )


def _blocks(rows: Iterator[Row], width: int, options: Options) -> Iterator[_Block]:
    """Pack rows into Arrow arrays, which take a fifth of the memory of Python's strings."""
    markers = pa.array([*MISSING, *options.missing], pa.large_string())
    count = 0
    while True:
        lines, flat = [], []
        for line, cells in islice(rows, 1 + _BLOCK_CELLS // width):
            lines.append(line)
            flat += cells if len(cells) == width else _fitted(line, cells, width, options)
        if not lines:
            return
        count += len(lines)
        limits.check_shape(count, width)
        by_column = np.arange(len(flat)).reshape(-1, width).T.ravel()
        block = pc.utf8_trim_whitespace(pa.array(flat, pa.large_string()).take(by_column))
        used = pc.binary_length(block).to_numpy().reshape(width, -1).any(axis=1)
        yield _Block(np.array(lines), pc.if_else(pc.is_in(block, markers), None, block), used)


def _fitted(line: int, cells: list[str], width: int, options: Options) -> list[str]:
    # Between blanks, an empty cell leaves no trace of which column it was in.
    if options.separator == " " or any(map(str.strip, cells[width:])):
        raise ValueError(
            f"row {line} has {len(cells)} cells where the table has {width} columns. "
            "Look for an unmarked gap, or a separator inside a value that is not quoted"
        )
    return cells[:width] + [""] * (width - len(cells))
