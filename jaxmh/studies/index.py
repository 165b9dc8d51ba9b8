"""The cells of a study and their blocks, looked up without holding them all in memory."""

import itertools
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from jaxmh.studies.blocks import Block, Cell, Key
from jaxmh.studies.scratch import Scratch

Entry = tuple[Key, int, str | None]  # a cell's key, wanted runs and failure

_KEY = "algorithm, problem, dim"
_IS_KEY = "algorithm = ? AND problem = ? AND dim = ?"
_SCHEMA = f"""
    CREATE TABLE cells ({_KEY}, runs, failure, UNIQUE ({_KEY}));
    CREATE TABLE arranged ({_KEY}, runs, failure, UNIQUE ({_KEY}));
    CREATE TABLE blocks ({_KEY}, number, file, record, finals, UNIQUE ({_KEY}, number));
"""
_CELLS = f"""
    SELECT {_KEY}, runs, failure, number, file, record, finals
    FROM cells LEFT JOIN blocks USING ({_KEY})
"""


class Index(Mapping[Key, Cell]):
    """Cells in the order of their entry. Each is read anew, so editing one changes nothing."""

    def __init__(self) -> None:
        self._data = Scratch(_SCHEMA)

    def __getitem__(self, key: Key) -> Cell:
        for _, cell in self._cells(f"WHERE {_IS_KEY}", *key):
            return cell
        raise KeyError(key)

    def __iter__(self) -> Iterator[Key]:
        return map(Key._make, self._data.rows(f"SELECT {_KEY} FROM cells ORDER BY rowid"))

    def __len__(self) -> int:
        return next(self._data.rows("SELECT count(*) FROM cells"))[0]

    def items(self) -> Iterator[tuple[Key, Cell]]:  # type: ignore[override]
        return self._cells("ORDER BY cells.rowid")

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is a plain dict, which needs no temporary file."""
        return dict, (), None, None, self.items()

    def enter(self, block: Block) -> None:
        key, number = Key.of(block.record), block.record["block"]
        file, place = os.fsencode(block.file), f"{_IS_KEY} AND number = ?"
        for (other,) in self._data.rows(f"SELECT file FROM blocks WHERE {place}", *key, number):
            if other != file:
                raise ValueError(
                    f"{os.fsdecode(other)} and {os.path.basename(block.file)} both hold runs of "
                    f"{key}. Move one of them out of the folder."
                )
        row = *key, number, file, block.text, block.packed
        self._data.do("REPLACE INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
        self._data.do(
            f"INSERT INTO cells VALUES (?, ?, ?, ?, NULL) ON CONFLICT ({_KEY}) "
            "DO UPDATE SET runs = excluded.runs WHERE runs < excluded.runs",
            *key,
            block.record["runs"],
        )

    def fail(self, key: Key, failure: str | None) -> None:
        self._data.do(f"UPDATE cells SET failure = ? WHERE {_IS_KEY}", json.dumps(failure), *key)

    def remove(self, key: Key) -> None:
        for table in ("cells", "blocks"):
            self._data.do(f"DELETE FROM {table} WHERE {_IS_KEY}", *key)

    def arrange(self, entries: Iterable[Entry]) -> None:
        """Have these cells and no others. `entries` may read the index as it was."""
        self._data.do("DELETE FROM arranged")
        for key, runs, failure in entries:
            # As JSON, since SQLite refuses some of the characters that a message can have.
            row = *key, runs, failure and json.dumps(failure)
            self._data.do("INSERT OR IGNORE INTO arranged VALUES (?, ?, ?, ?, ?)", *row)
        self._data.do("DELETE FROM cells")
        self._data.do("INSERT INTO cells SELECT * FROM arranged ORDER BY rowid")

    def _cells(self, clause: str, *values: Any) -> Iterator[tuple[Key, Cell]]:
        rows = self._data.rows(_CELLS + clause, *values)
        for (*key, runs, failure), same in itertools.groupby(rows, lambda row: row[:5]):
            blocks = {
                number: Block(os.fsdecode(file), text, packed)
                for *_, number, file, text, packed in same
                if file is not None
            }
            yield Key(*key), Cell(runs, blocks, failure and json.loads(failure))
