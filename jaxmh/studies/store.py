"""A study's folder. The blocks are the truth; study.json says what was asked for, in order."""

import itertools
import json
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from jaxmh.studies.blocks import (
    FORMAT,
    Block,
    Cell,
    DamagedFileError,
    Key,
    Record,
    check_format,
)
from jaxmh.studies.files import PARTIAL, write_atomically


class Store:
    """The cells of a study, on disk. Without a path it lives in a temporary folder."""

    def __init__(self, path: str | Path | None) -> None:
        self.temporary = path is None
        if path is None:
            path = tempfile.mkdtemp(prefix="jaxmh-")
            weakref.finalize(self, shutil.rmtree, path, ignore_errors=True)
        self.path = Path(path).expanduser().absolute()
        self.cells: dict[Key, Cell] = {}
        self._index = self.path / "study.json"
        self._blocks = self.path / "blocks"
        self._shared: dict[str, Any] = {}

    def load(self) -> None:
        """Read the folder without changing it. Another process may be writing to it."""
        if not self._is_study():
            raise ValueError(f"{self.path} holds no study: it has no study.json.")
        for error, _ in self._scan():
            warnings.warn(
                f"{error}, and is left out. Run the study again to mend it.", stacklevel=3
            )

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the folder against other processes, and set damaged files aside."""
        if (self.path / "runs.csv").exists() and not self._is_study():
            raise ValueError(f"{self.path} has a runs.csv that is no study's: use another folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.path / ".lock", blocking=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise OSError(
                f"Another process is running a study in {self.path}. "
                "Wait for it to end, or use another folder."
            ) from None
        try:
            for folder in (self.path, self._blocks):
                for leftover in folder.glob(f".*{PARTIAL}"):
                    leftover.unlink()
            for error, path in self._scan():
                folder = self._move_aside([path])
                warnings.warn(f"{error}. It was moved to {folder}, to be made again.", stacklevel=4)
            yield
        finally:
            lock.release()

    def blocks(self) -> Iterator[Block]:
        for cell in self.cells.values():
            yield from cell.blocks.values()

    def add(self, record: Record, arrays: Mapping[str, np.ndarray]) -> None:
        self._enter(Block.write(self._blocks, record, arrays))

    def set_aside(self, keys: Iterable[Key]) -> Path:
        """Take cells out of the study, keeping their files. Returns where they went."""
        cells = [self.cells.pop(key) for key in keys]
        blocks = [block.path for cell in cells for block in cell.blocks.values()]
        return self._move_aside([*self.path.glob("runs.csv"), *blocks])

    def expect(self, keys: list[Key], runs: int) -> None:
        """Enter cells that are about to run, and forget others that never gave a result."""
        stored = {key: cell for key, cell in self.cells.items() if cell.blocks}
        order = keys if stored.keys() <= set(keys) else [*stored, *keys]
        self.cells = {key: stored.get(key) or Cell(runs) for key in order}
        for key in keys:
            self.cells[key].runs = max(self.cells[key].runs, runs)
            self.cells[key].failure = None

    def save_index(self) -> None:
        cells = [
            {**key._asdict(), "runs": cell.runs, "failure": cell.failure}
            for key, cell in self.cells.items()
        ]
        index = {"format": FORMAT, **provenance(self.blocks()), "cells": cells}
        write_atomically(
            self._index, itertools.chain(json.JSONEncoder(indent=1).iterencode(index), "\n")
        )

    def _is_study(self) -> bool:
        return self._index.exists() or any(self._blocks.glob("*.npz"))

    def _scan(self) -> list[tuple[DamagedFileError, Path]]:
        damaged = []
        try:
            self.cells = self._read_index()
        except DamagedFileError as error:
            self.cells = {}
            damaged.append((error, self._index))
        for path in sorted(self._blocks.glob("[!.]*.npz")):
            try:
                self._enter(Block.open(path))
            except DamagedFileError as error:
                damaged.append((error, path))
        return damaged

    def _read_index(self) -> dict[Key, Cell]:
        if not self._index.exists():
            return {}
        try:
            index = json.loads(self._index.read_bytes())
        except ValueError:
            raise DamagedFileError(f"{self._index} is cut short or damaged") from None
        try:
            check_format(index["format"], self._index)
            return {
                Key(*(self._share(cell[name]) for name in Key._fields)): Cell(
                    cell["runs"], {}, cell["failure"]
                )
                for cell in index["cells"]
            }
        except (KeyError, TypeError):
            raise ValueError(f"{self._index} was not written by jaxmh.") from None

    def _enter(self, block: Block) -> None:
        # Most of a record is the same in many blocks, and is kept in memory once.
        record = {self._share(name): self._share(value) for name, value in block.record.items()}
        key, block = Key.of(record), Block(block.file, record)
        cell = self.cells.setdefault(key, Cell(0))
        other = cell.blocks.get(record["block"])
        if other is not None and other.path != block.path:
            raise ValueError(
                f"{other.path} and {block.path.name} both hold runs of {key}. "
                "Move one of them out of the folder."
            )
        cell.runs = max(cell.runs, record["runs"])
        cell.blocks[record["block"]] = block

    def _share(self, value: Any) -> Any:
        if not isinstance(value, dict | str):
            return value
        return self._shared.setdefault(json.dumps(value), value)

    def _move_aside(self, paths: list[Path]) -> Path:
        folder = self.path / "set-aside" / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
        folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            path.rename(folder / path.name)
        return folder


def provenance(blocks: Iterable[Block]) -> dict[str, list[Any]]:
    """The distinct seeds, budgets, machines and definitions behind some blocks."""
    fields = ("seed", "budget", "environment", "imported_from", "algorithm", "problem")
    found: dict[str, dict[str, Any]] = {name: {} for name in fields}
    for block in blocks:
        for name in fields:
            if (value := block.record.get(name)) is not None:
                found[name].setdefault(json.dumps(value), value)
    return {name: list(values.values()) for name, values in found.items()}
