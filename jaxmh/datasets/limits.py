"""The sizes beyond which a table is refused."""

MAX_CELLS = 100_000_000
MAX_COLUMNS = 1_000_000
MAX_BYTES = 2 * 2**30  # once unpacked
MAX_LINE_LENGTH = 64 * 2**20


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise ValueError(f"the table has {columns:,} columns; the limit is {MAX_COLUMNS:,}")
    if rows * columns > MAX_CELLS:
        raise ValueError(f"the table spans {rows * columns:,} cells; the limit is {MAX_CELLS:,}")


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"the contents exceed the limit of {MAX_BYTES:,} bytes, once unpacked")
