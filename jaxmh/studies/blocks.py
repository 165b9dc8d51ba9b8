"""The unit that a study saves: a block of runs in one file that describes itself."""

import io
import json
import marshal
import os
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxmh.studies.files import digest, slug, write_atomically

FORMAT = 1
MEASURE = "measure."  # prefix of the arrays that become further columns
_FINALS = ("run", "best", "error", "evaluations")
_RECORD = "record.json"
_parsed = lru_cache(maxsize=8)(json.loads)  # a record takes five times the memory of its text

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


def check_format(version: int, path: str | Path) -> None:
    """Refuse a file from a later version of jaxmh."""
    if version > FORMAT:
        raise ValueError(
            f"{path} has format {version} and this jaxmh reads up to format {FORMAT}: upgrade it."
        )


def wanted_runs(record: Record, runs: int) -> int:
    """How many of a cell's first `runs` runs are in a block. Any others only pad it."""
    return max(0, min(record["width"], runs - record["block"] * record["width"]))


@dataclass(frozen=True, slots=True)
class Block:
    """A saved block: its record and its runs' final values. The rest stays in its file."""

    file: str
    text: str = field(repr=False)  # of the record
    packed: bytes = field(repr=False)  # the final values

    @classmethod
    def write(cls, folder: Path, record: Record, arrays: Mapping[str, np.ndarray]) -> "Block":
        text = json.dumps({"format": FORMAT, **record}, indent=1, allow_nan=False)
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(_RECORD, text)
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array, allow_pickle=False)

        # With every setting in the name, no block can take the place of a different one.
        key = Key.of(record)
        settings = [record[name] for name in ("algorithm", "problem", "budget", "seed", "width")]
        stem = f"{slug(key.algorithm)}_{slug(key.problem)}_d{key.dim}"
        name = f"{stem}_{digest(json.dumps(settings))}_{record['block']}.npz"
        write_atomically(file := os.path.join(folder, name), content.getvalue())
        finals = {name: np.asarray(arrays[name]) for name in arrays if _is_final(name)}
        return cls(file, text, _pack(finals))

    @classmethod
    def open(cls, path: str | Path) -> "Block":
        """Read a block, having checked every byte of the file against its checksums."""
        with open(path, "rb") as file:
            content = io.BytesIO(file.read())
        try:
            with zipfile.ZipFile(content) as archive:
                members = {entry.filename: archive.read(entry) for entry in archive.infolist()}
            text = members[_RECORD].decode()
            version = json.loads(text)["format"]
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError):
            raise DamagedFileError(f"{path} is cut short or damaged") from None
        check_format(version, path)
        finals = {
            name: np.load(io.BytesIO(content), allow_pickle=False)
            for member, content in members.items()
            if _is_final(name := member.removesuffix(".npy"))
        }
        return cls(str(path), text, _pack(finals))

    @property
    def record(self) -> Record:
        return _parsed(self.text)

    @property
    def finals(self) -> Arrays:
        return {name: np.frombuffer(*array) for name, array in marshal.loads(self.packed).items()}

    @property
    def imported(self) -> bool:
        return "imported_from" in self.record


def _is_final(name: str) -> bool:
    return name in _FINALS or name.startswith(MEASURE)


def _pack(arrays: Arrays) -> bytes:
    return marshal.dumps({name: (a.tobytes(), a.dtype.str) for name, a in arrays.items()})


@dataclass(slots=True)
class Cell:
    """The runs wanted of one algorithm on one problem, and the blocks that hold them so far."""

    runs: int
    blocks: dict[int, Block] = field(default_factory=dict)
    failure: str | None = None

    @property
    def first(self) -> Block:
        return self.blocks[min(self.blocks)]

    @property
    def imported(self) -> bool:
        return bool(self.blocks) and self.first.imported

    @property
    def lacking(self) -> int:
        return self.runs - sum(wanted_runs(b.record, self.runs) for b in self.blocks.values())

    def finals(self) -> Arrays:
        """The final values and measures, with a row per wanted run. No file is read."""
        return self._wanted([block.finals for _, block in sorted(self.blocks.items())])

    def read(self, names: Iterable[str]) -> Arrays:
        """The run numbers and the named arrays, with a row per wanted run."""
        names, parts = {"run", *names}, []
        for _, block in sorted(self.blocks.items()):
            with np.load(block.file, allow_pickle=False) as file:
                parts.append({name: file[name] for name in file if name in names})
        return self._wanted(parts)

    def constant(self, name: str) -> np.ndarray:
        """An array that is the same for all runs."""
        with np.load(self.first.file, allow_pickle=False) as file:
            return file[name]

    def _wanted(self, parts: list[Arrays]) -> Arrays:
        rows = np.concatenate([part["run"] for part in parts]) < self.runs
        return {name: np.concatenate([part[name] for part in parts])[rows] for name in parts[0]}
