"""Working data that would fill memory in a large study, and goes to a temporary file instead."""

import json
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

_CACHE_KIB = 128


class Scratch:
    """A private SQLite database. It takes a file once it outgrows its cache, and leaves none."""

    def __init__(self, schema: str) -> None:
        self._connection = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._lock = threading.Lock()  # results may be read from any thread
        weakref.finalize(self, self._connection.close).atexit = False
        settings = f"PRAGMA cache_size = -{_CACHE_KIB}; PRAGMA journal_mode = OFF;"
        self._call(self._connection.executescript, settings + schema)

    def do(self, statement: str, *values: Any) -> sqlite3.Cursor:
        return self._call(self._connection.execute, statement, values)

    def rows(self, query: str, *values: Any) -> Iterator[Any]:
        cursor = self.do(query, *values)
        while (row := self._call(cursor.fetchone)) is not None:
            yield row

    def _call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        try:
            with self._lock:
                return method(*arguments)
        except sqlite3.OperationalError as error:
            raise OSError(
                f"Could not write a temporary file: {error}. What was saved before is intact; "
                "make room, or set TMPDIR to another folder, and run again to continue."
            ) from error


class Spool:
    """Holds JSON values, and gives them back by rank, then in the order in which they came."""

    def __init__(self) -> None:
        self._data = Scratch("CREATE TABLE items (rank, item); CREATE INDEX ranks ON items (rank)")

    def add(self, item: Any, rank: int | bytes) -> None:
        self._data.do("INSERT INTO items VALUES (?, ?)", rank, json.dumps(item))

    def __iter__(self) -> Iterator[Any]:
        for (item,) in self._data.rows("SELECT item FROM items ORDER BY rank, rowid"):
            yield json.loads(item)
