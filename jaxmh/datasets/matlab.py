"""MATLAB's .mat files: a matrix with its label vector, or a table."""

import math
import warnings
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse

from jaxmh.datasets import limits
from jaxmh.datasets.cells import whole_as_integers
from jaxmh.datasets.grid import Options
from jaxmh.datasets.layout import column_names

_HEADER_BYTES = 128
_COMPRESSED = 15  # miCOMPRESSED


def read_mat(path: Path, options: Options) -> pd.DataFrame:
    variables = {
        name: variable
        for name, value in _unpacked(_load(path).items())
        if not name.startswith("__") and (variable := _variable(value)) is not None
    }
    if not variables:
        raise ValueError("it holds no matrix, vector or table")
    vectors = {name: value for name, value in variables.items() if value.ndim == 1}
    tables = [name for name in variables if name not in vectors]
    if options.sheet is not None or len(tables) > 1:
        if options.sheet not in tables:
            raise ValueError(f"choose one of its matrices {tables} with sheet=")
        tables = [options.sheet]
    if not tables:
        if len({len(vector) for vector in vectors.values()}) > 1:
            raise ValueError(f"its vectors {list(vectors)} differ in length")
        return pd.DataFrame(vectors)

    table = variables[tables[0]]
    if isinstance(table, np.ndarray):
        # Samples are often stored in columns, which the length of the labels gives away.
        labels = {len(v) for v in vectors.values() if 2 * len(pd.unique(v)) <= len(v)}
        turned = table.shape[1] in labels and all(len(v) != len(table) for v in vectors.values())
        matrix = table.T if turned else table
        limits.check_shape(*matrix.shape)
        table = pd.DataFrame(matrix, columns=[""] * matrix.shape[1], copy=False)
    matching = {name: vector for name, vector in vectors.items() if len(vector) == len(table)}
    if not matching and any(vector.dtype.kind != "O" for vector in vectors.values()):
        raise ValueError(f"none of its vectors {list(vectors)} is as long as {tables[0]}")
    columns = [_vector(column.to_numpy()) for _, column in table.items()]
    names = column_names([*map(str, table.columns), *matching])
    return pd.DataFrame(dict(zip(names, [*columns, *matching.values()], strict=True)))


def _load(path: Path) -> dict[str, Any]:
    with warnings.catch_warnings():
        # mat-io warns on import, and about the old tables that `_variable` converts itself.
        warnings.simplefilter("ignore")
        import matio

        try:
            _check_bytes(path)
            for shape, _ in matio.whosmat(path).values():
                limits.check_shape(math.prod(shape), 1)
            return matio.load_from_mat(path)
        except Exception as error:  # damage surfaces as any type of error
            raise ValueError(f"cannot read it as a MATLAB file: {error}") from error


def _unpacked(variables: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Treat the fields of a lone struct as variables."""
    for name, value in variables:
        if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
            yield from ((f"{name}.{field}", value[field].item()) for field in value.dtype.names)
        else:
            yield name, value


def _variable(value: Any) -> np.ndarray | pd.DataFrame | None:
    """Return a vector, a matrix or a table, or None for anything else."""
    if getattr(value, "classname", None) == "table":
        names = _vector(value.properties["varnames"].ravel())
        columns = (_vector(np.ravel(column)) for column in value.properties["data"].ravel())
        value = pd.DataFrame(dict(zip(names, columns, strict=True)))
    if isinstance(value, pd.Categorical):
        value = np.asarray(value)
    if scipy.sparse.issparse(value) or isinstance(value, pd.DataFrame):
        limits.check_shape(*value.shape)
        if isinstance(value, pd.DataFrame):
            return (
                value if isinstance(value.index, pd.RangeIndex) else value.reset_index(names="Row")
            )
        value = value.toarray()
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biufUTO" or value.size < 2:
        return None
    value = np.asarray(value).squeeze()
    if value.ndim == 2:
        return value
    return _vector(value) if value.ndim == 1 else None


def _vector(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind in "biuf":
        return whole_as_integers(values.astype(float))
    if values.dtype.kind in "mM":
        values = pd.Series(values).astype("str").to_numpy()
    # In a cell array, each entry is an array of its own.
    cells = [np.asarray(cell).item() if np.size(cell) else "" for cell in values]
    if not any(isinstance(cell, str) and cell for cell in cells):
        return _vector(np.array([np.nan if cell == "" else cell for cell in cells], dtype=float))
    return np.array(
        [np.nan if pd.isna(cell) else str(cell).strip() or np.nan for cell in cells], dtype=object
    )


def _check_bytes(path: Path) -> None:
    """Measure the unpacked variables without holding them in memory."""
    major, _ = scipy.io.matlab.matfile_version(path)
    if major == 2:
        import h5py

        sizes: list[int] = []
        with h5py.File(path) as file:
            file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
        limits.check_bytes(sum(sizes))
    elif major == 1:
        with path.open("rb") as file:
            order = "<" if file.read(_HEADER_BYTES).endswith(b"IM") else ">"
            total = 0
            while len(tag := file.read(8)) == 8:
                kind, size = np.frombuffer(tag, f"{order}u4").tolist()
                end = file.tell() + size
                if kind == _COMPRESSED:  # the tag inside gives the unpacked size
                    tag = zlib.decompressobj().decompress(file.read(min(size, 4096)), 8)
                    size = int(np.frombuffer(tag, f"{order}u4")[1])
                total += size
                limits.check_bytes(total)
                file.seek(end)
