"""Weka's attribute-relation file format (ARFF), dense or sparse."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

import arff
import numpy as np
import pandas as pd

from jaxmh.datasets import limits
from jaxmh.datasets.cells import TEXT, whole_as_integers
from jaxmh.datasets.grid import Options
from jaxmh.datasets.layout import column_names
from jaxmh.datasets.text import count_lines, read_lines

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.I)
_VALUE = rf"""\s*+(?:{_QUOTED}|[^\s,'"{{}}]++)\s*+"""
_NOMINAL = re.compile(rf"\{{{_VALUE}(?:,{_VALUE})*+\}}")
_TYPES = {
    "numeric": "REAL",
    "real": "REAL",
    "integer": "REAL",
    "string": "STRING",
    "date": "STRING",
}
_BLOCK_CELLS = 1_000_000


def read_arff(path: Path, options: Options) -> pd.DataFrame:
    line_count = count_lines(path)
    decoder = arff.ArffDecoder()
    with closing(read_lines(path, options.encoding)) as lines:
        try:
            relation = decoder.decode(_standardised(lines), return_type=arff.DENSE_GEN)
            attributes = relation["attributes"]
            # A sparse row is short in the file, but not in the table.
            limits.check_shape(line_count - len(attributes) - 2, len(attributes))
            return _frame(relation["data"], attributes)
        except arff.ArffException as error:
            # liac-arff leaves the line out of errors in the data, and trips on a % in them.
            message = error.message.replace("%d", str(decoder._current_line), 1)
            raise ValueError(message[:200]) from None


def _standardised(lines: Iterator[str]) -> Iterator[str]:
    """Rewrite the declarations that liac-arff refuses, truncates (integer) or hangs on."""
    for number, line in enumerate(map(str.strip, lines), 1):
        if match := _ATTRIBUTE.match(line):
            name, declared = match.groups()
            if nominal := _NOMINAL.match(declared):
                kind = nominal.group().replace("\t", " ")
            elif not (kind := _TYPES.get(re.split(r"\W", declared)[0].lower(), "")):
                raise ValueError(
                    f"line {number} gives {name} the type {declared[:60]!r}. Use numeric, string, "
                    "date or a list in braces, in which values with blanks are quoted"
                )
            line = f"@attribute {name} {kind}"
        elif line.lower().startswith("@relation"):
            line = "@relation table"
        yield line
        if line.lower().startswith("@data"):
            break
    yield from lines


def _frame(rows: Iterator[list], attributes: list[tuple[str, str | list[str]]]) -> pd.DataFrame:
    # Flags, the bulk of sparse files, lose nothing by being numbers. Other codes are categories.
    numeric = np.array([kind == "REAL" or set(kind) == {"0", "1"} for _, kind in attributes])
    number_blocks, text_blocks = [], []
    while rows_read := list(islice(rows, 1 + _BLOCK_CELLS // len(attributes))):
        block = np.array(rows_read, dtype=object)
        number_blocks.append(block[:, numeric].astype(float))
        text_blocks.append(block[:, ~numeric])
    if not number_blocks:
        raise ValueError("there is a header but no data")
    numbers = map(whole_as_integers, np.concatenate(number_blocks).T)
    texts = (pd.array(text, dtype=TEXT) for text in np.concatenate(text_blocks).T)
    names = column_names(name for name, _ in attributes)
    return pd.DataFrame(
        {name: next(numbers if flag else texts) for name, flag in zip(names, numeric, strict=True)}
    )
