"""study.json, written and read a cell at a time."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from jaxmh.studies.blocks import FORMAT, Block, Cell, DamagedFileError, Key, check_format
from jaxmh.studies.files import write_atomically
from jaxmh.studies.index import Entry

_SOURCES = ("seed", "budget", "environment", "imported_from", "algorithm", "problem")
_START = f'{{\n "format": {FORMAT},\n'


def provenance(blocks: Iterable[Block]) -> dict[str, Iterator[Any]]:
    """The distinct seeds, budgets, machines and definitions behind some blocks."""
    found: dict[str, dict[str, None]] = {name: {} for name in _SOURCES}
    for block in blocks:
        for name in _SOURCES:
            if (value := block.record.get(name)) is not None:
                found[name][json.dumps(value)] = None
    return {name: map(json.loads, texts) for name, texts in found.items()}


def write_manifest(path: Path, cells: Mapping[Key, Cell]) -> None:
    lists = provenance(block for _, cell in cells.items() for block in cell.blocks.values())
    lists["cells"] = (
        {**key._asdict(), "runs": cell.runs, "failure": cell.failure} for key, cell in cells.items()
    )
    write_atomically(path, _pieces(lists))


def _pieces(lists: Mapping[str, Iterable[Any]]) -> Iterator[str]:
    """The text that `json.dumps` gives with an indent of 1."""
    yield _START.removesuffix(",\n")
    for name, items in lists.items():
        yield f',\n "{name}": ['
        comma = ""
        for item in items:
            yield f"{comma}\n{json.dumps(item, indent=1)}".replace("\n", "\n  ")
            comma = ","
        yield "\n ]" if comma else "]"
    yield "\n}\n"


def read_manifest(path: Path) -> Iterator[Entry]:
    try:
        for cell in _cells(path):
            key, runs = Key(*(cell[name] for name in Key._fields)), cell["runs"]
            if not all(map(isinstance, (*key, runs), (str, str, int, int))):
                raise TypeError
            yield key, runs, cell["failure"]
    except (json.JSONDecodeError, UnicodeDecodeError):
        raise DamagedFileError(f"{path} is cut short or damaged") from None
    except (KeyError, TypeError):
        raise ValueError(f"{path} was not written by jaxmh.") from None


def _cells(path: Path) -> Iterator[Any]:
    """Cells laid out as we write them are taken off as they come; the rest is parsed at the end."""
    text, start = bytearray(), 0
    with path.open("rb") as lines:
        for line in lines:
            text += line
            if line == b' "cells": [\n' and text.startswith(_START.encode()):
                start = len(text)
            elif line.startswith(b" ]"):
                start = 0
            elif line == b"  },\n" and start:
                yield from json.loads(b"[" + text[start:-2] + b"]")
                del text[start:]
    rest = json.loads(text)
    check_format(rest["format"], path)
    yield from rest["cells"]
