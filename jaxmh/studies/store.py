"""A study's folder. The blocks are the truth; study.json says what was asked for, in order."""

import itertools
import os
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import filelock
import numpy as np

from jaxmh.studies.blocks import Block, DamagedFileError, Key, Record
from jaxmh.studies.files import PARTIAL, files_in
from jaxmh.studies.index import Entry, Index
from jaxmh.studies.manifest import read_manifest, write_manifest
from jaxmh.studies.scratch import Spool


class Store:
    """The cells of a study, on disk. Without a path it lives in a temporary folder."""

    def __init__(self, path: str | Path | None) -> None:
        self.temporary = path is None
        if path is None:
            path = tempfile.mkdtemp(prefix="jaxmh-")
            weakref.finalize(self, shutil.rmtree, path, ignore_errors=True)
        self.path = Path(path).expanduser().absolute()
        self.cells = Index()
        self._manifest = self.path / "study.json"
        self._blocks = self.path / "blocks"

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
                for leftover in files_in(folder, f".*{PARTIAL}"):
                    os.unlink(leftover)
            for error, path in self._scan():
                folder = self._move_aside([path])
                warnings.warn(f"{error}. It was moved to {folder}, to be made again.", stacklevel=4)
            yield
        finally:
            lock.release()

    def blocks(self) -> Iterator[Block]:
        for _, cell in self.cells.items():
            yield from cell.blocks.values()

    def add(self, record: Record, arrays: Mapping[str, np.ndarray]) -> None:
        self.cells.enter(Block.write(self._blocks, record, arrays))

    def set_aside(self, keys: Iterable[Key]) -> Path:
        """Take cells out of the study, keeping their files. Returns where they went."""
        folder = self._move_aside(files_in(self.path, "runs.csv"))
        for key in keys:
            _move((block.file for block in self.cells[key].blocks.values()), folder)
            self.cells.remove(key)
        return folder

    def expect(self, keys: Collection[Key], runs: int) -> None:
        """Enter cells that are about to run, and forget others that never gave a result."""

        def stored() -> Iterator[Key]:
            return (key for key, cell in self.cells.items() if cell.blocks)

        def entry(key: Key) -> Entry:
            cell = self.cells.get(key)
            if cell is None or not cell.blocks:
                return key, runs, None
            return (
                (key, max(cell.runs, runs), None) if key in keys else (key, cell.runs, cell.failure)
            )

        has_others = any(key not in keys for key in stored())
        self.cells.arrange(map(entry, itertools.chain(stored() if has_others else (), keys)))

    def save_manifest(self) -> None:
        write_manifest(self._manifest, self.cells)

    def _is_study(self) -> bool:
        return self._manifest.exists() or any(files_in(self._blocks, "*.npz"))

    def _scan(self) -> list[tuple[DamagedFileError, str]]:
        self.cells, damaged = Index(), []
        try:
            if self._manifest.exists():
                self.cells.arrange(read_manifest(self._manifest))
        except DamagedFileError as error:
            damaged.append((error, str(self._manifest)))
        by_name = Spool()
        for file in files_in(self._blocks, "[!.]*.npz"):
            by_name.add(file, os.fsencode(os.path.basename(file)))
        for file in by_name:
            try:
                self.cells.enter(Block.open(file))
            except DamagedFileError as error:
                damaged.append((error, file))
        return damaged

    def _move_aside(self, files: Iterable[str]) -> Path:
        folder = self.path / "set-aside" / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
        folder.mkdir(parents=True, exist_ok=True)
        _move(files, folder)
        return folder


def _move(files: Iterable[str], folder: Path) -> None:
    for file in files:
        os.rename(file, os.path.join(folder, os.path.basename(file)))
