"""The unit that a study saves: a block of runs in one file that describes itself."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxmh.studies.files import digest, slug, write_atomically

FORMAT = 1
_RECORD = "record.json"

Record = dict[str, Any]
Arrays = dict[str, np.ndarray]


class DamagedFileError(ValueError):
    """A file of the store is cut short or altered."""


class Key(NamedTuple):
    """Names a cell: one algorithm on one problem."""

    algorithm: str
    problem: str
    dim: int

    @classmethod
    def of(cls, record: Record) -> "Key":
        return cls(record["algorithm"]["name"], record["problem"]["name"], record["problem"]["dim"])

    def __str__(self) -> str:
        return f"{self.algorithm} on {self.problem} (D={self.dim})"


def check_format(version: int, path: Path) -> None:
    """Refuse a file from a later version of jaxmh."""
    if version > FORMAT:
        raise ValueError(
            f"{path} has format {version} and this jaxmh reads up to format {FORMAT}: upgrade it."
        )


@dataclass(frozen=True, slots=True)
class Block:
    """A saved block. Its record is in memory; its arrays stay on disk until asked for."""

    file: str  # a Path takes three times the memory
    record: Record

    @classmethod
    def write(cls, folder: Path, record: Record, arrays: Mapping[str, np.ndarray]) -> "Block":
        record = {"format": FORMAT, **record}
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(_RECORD, json.dumps(record, indent=1, allow_nan=False))
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array, allow_pickle=False)

        # With every setting in the name, no block can take the place of a different one.
        key = Key.of(record)
        settings = [record[name] for name in ("algorithm", "problem", "budget", "seed", "width")]
        stem = f"{slug(key.algorithm)}_{slug(key.problem)}_d{key.dim}"
        path = folder / f"{stem}_{digest(json.dumps(settings))}_{record['block']}.npz"
        write_atomically(path, content.getvalue())
        return cls(str(path), record)

    @classmethod
    def open(cls, path: Path) -> "Block":
        """Read the record, having checked every byte of the file against its checksums."""
        try:
            with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as archive:
                if archive.testzip() is not None:
                    raise zipfile.BadZipFile
                record = json.loads(archive.read(_RECORD))
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError):
            raise DamagedFileError(f"{path} is cut short or damaged") from None
        check_format(record["format"], path)
        return cls(str(path), record)

    @property
    def path(self) -> Path:
        return Path(self.file)

    @property
    def imported(self) -> bool:
        return "imported_from" in self.record


@dataclass(slots=True)
class Cell:
    """The runs wanted of one algorithm on one problem, and the blocks that hold them so far."""

    runs: int
    blocks: dict[int, Block] = field(default_factory=dict)
    failure: str | None = None

    @property
    def first(self) -> Block:
        return self.blocks[min(self.blocks)]

    def read(self, names: Iterable[str], prefix: str | None = None) -> Arrays:
        """The named arrays, and any that start with `prefix`, with a row per wanted run."""
        names, parts = set(names), []
        for _, block in sorted(self.blocks.items()):
            with np.load(block.path, allow_pickle=False) as file:
                wanted = slice(None) if block.imported else file["run"] < self.runs
                chosen = [n for n in file if n in names or (prefix and n.startswith(prefix))]
                parts.append({name: file[name][wanted] for name in chosen})
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def constant(self, name: str) -> np.ndarray:
        """An array that is the same for all runs."""
        with np.load(self.first.path, allow_pickle=False) as file:
            return file[name]
