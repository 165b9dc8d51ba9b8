"""Parquet files."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from jaxmh.datasets import limits
from jaxmh.datasets.cells import as_text
from jaxmh.datasets.grid import Options
from jaxmh.datasets.layout import column_names

_UNNAMED_INDEX = "__index_level_"


def read_parquet(path: Path, options: Options) -> pd.DataFrame:
    try:
        return _frame(_read_within_limits(path))
    except pa.ArrowException as error:
        raise ValueError(f"this is not a readable Parquet file ({error})") from error


def _read_within_limits(path: Path) -> pa.Table:
    metadata = pq.read_metadata(path)
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    groups = range(metadata.num_row_groups)
    limits.check_bytes(sum(metadata.row_group(i).total_byte_size for i in groups))
    schema = metadata.schema.to_arrow_schema()
    for field in schema:
        if pa.types.is_nested(field.type):
            raise ValueError(f"column {field.name!r} holds {field.type}, not one value per row")

    # Repeated text is stored once, so it is measured before it is written out row by row.
    with pq.ParquetFile(path, metadata=metadata, read_dictionary=schema.names) as file:
        table = file.read()
    limits.check_bytes(
        sum(
            pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
            for column in table.columns
            if pa.types.is_dictionary(column.type)
            for chunk in column.chunks
        )
    )
    return table


def _frame(table: pa.Table) -> pd.DataFrame:
    # pandas stores its index last, where it would pass for the target.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    stored = sorted(
        zip(table.column_names, table.columns, strict=True), key=lambda item: item[0] not in index
    )
    names = column_names("" if name.startswith(_UNNAMED_INDEX) else name for name, _ in stored)
    return pd.DataFrame(
        {name: _values(column) for name, (_, column) in zip(names, stored, strict=True)}
    )


def _values(column: pa.ChunkedArray) -> object:
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return column.to_numpy()
    if pa.types.is_duration(kind):
        return column.to_pandas().dt.total_seconds()
    if pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return column.cast(pa.float64()).to_numpy()
    if pa.types.is_boolean(kind):
        return as_text(pc.if_else(column, "True", "False"))
    return as_text(column.cast(pa.large_string()))
