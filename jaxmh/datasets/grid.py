"""Rows of text cells, from a delimited file or a worksheet, as a typed table."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jaxmh.datasets import limits
from jaxmh.datasets.cells import MISSING, as_text, decimal_mark, typed_column
from jaxmh.datasets.layout import both_ends, column_names, find_start
from jaxmh.datasets.target import find_column

Row = tuple[int, list[str]]  # its number in the file, and its cells

_HEAD_ROWS = 100
_HEAD_CELLS = 1_000_000
_BLOCK_CELLS = 2_000_000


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
    if has_header and _lacks_index_name(header, sample[start:]):
        header = ["", *header]
    width = len(header) or max(len(cells) for _, cells in head[start:])

    blocks = list(_blocks(chain(head[start:], rows), width, MISSING | set(options.missing)))
    if not blocks:
        raise ValueError("there is a header but no data")
    used = np.any([block.used for block in blocks], axis=0)
    if has_header:
        kept = [i for i, name in enumerate(header) if used[i] or name.strip()]
    else:  # inner gaps stay, since these columns are known by position
        kept = list(range(used.argmax(), width - used[::-1].argmax()))
    names = column_names(header[i] if has_header else "" for i in kept)

    decimal = options.decimal or decimal_mark(chain(*map(both_ends, sample[start:])))
    text = {find_column(names, name) for name in options.text}
    lines = np.concatenate([block.lines for block in blocks])
    columns = {}
    for name, i in zip(names, kept, strict=True):
        cells = pa.chunked_array([b.cells.slice(i * len(b.lines), len(b.lines)) for b in blocks])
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


def _lacks_index_name(header: list[str], body: list[list[str]]) -> bool:
    """R writes row names under a header that is one cell short."""
    return (
        len(body) > 1
        and all(len(row) == len(header) + 1 and row[-1] for row in body)
        and len({row[0] for row in body}) == len(body)
    )


def _blocks(rows: Iterator[Row], width: int, missing: frozenset[str]) -> Iterator[_Block]:
    """Pack rows into Arrow arrays, which take a fifth of the memory of Python's strings."""
    markers = pa.array(sorted(missing), pa.large_string())
    count = 0
    while True:
        lines, flat = [], []
        for line, cells in islice(rows, 1 + _BLOCK_CELLS // width):
            lines.append(line)
            flat += cells if len(cells) == width else _fitted(line, cells, width)
        if not lines:
            return
        count += len(lines)
        limits.check_shape(count, width)
        by_column = np.arange(len(flat)).reshape(-1, width).T.ravel()
        block = pc.utf8_trim_whitespace(pa.array(flat, pa.large_string()).take(by_column))
        used = pc.binary_length(block).to_numpy().reshape(width, -1).any(axis=1)
        yield _Block(np.array(lines), pc.if_else(pc.is_in(block, markers), None, block), used)


def _fitted(line: int, cells: list[str], width: int) -> list[str]:
    if any(map(str.strip, cells[width:])):
        raise ValueError(
            f"row {line} has {len(cells)} cells where the table has {width} columns. "
            "Look for a separator inside a value that is not quoted"
        )
    return cells[:width] + [""] * (width - len(cells))
