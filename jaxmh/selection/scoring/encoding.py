"""A user's table and target as numbers."""

import contextlib
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import column_or_1d

MAX_CATEGORIES = 32  # per text column, so that a column of names cannot fill the memory
MAX_MAGNITUDE = 1e150  # squares must stay finite


class Table(NamedTuple):
    """Encoded columns, each with the index of the original column that it came from."""

    values: np.ndarray  # (rows, encoded columns) float64; NaN marks a missing cell
    source: np.ndarray  # (encoded columns,) ascending


class Target(NamedTuple):
    """What is to be predicted."""

    labels: np.ndarray  # as an estimator gets them
    values: np.ndarray  # class indices, or the numbers of a regression
    classes: np.ndarray | None  # None in a regression


def encode_table(X: Any) -> Table:
    """Keep numbers, turn dates into seconds and text into one indicator per category."""
    if sparse.issparse(X):
        X = X.toarray()
    if np.ndim(X) != 2 or 0 in np.shape(X):
        raise ValueError(f"X must be a table with rows and columns; its shape is {np.shape(X)}.")
    frame = pd.DataFrame(X, copy=False)
    if all(dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        values = np.array(frame.to_numpy(np.float64, na_value=np.nan), order="C")
        source = np.arange(values.shape[1])
    else:
        blocks = [_encode_column(column) for _, column in frame.items()]
        values = np.ascontiguousarray(np.hstack(blocks, dtype=np.float64))
        source = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    huge = np.maximum(np.fmax.reduce(values), -np.fmin.reduce(values)) > MAX_MAGNITUDE
    if huge.any():
        raise ValueError(
            f"Column {frame.columns[source[huge.argmax()]]!r} holds infinity or a value beyond "
            f"{MAX_MAGNITUDE:g}. Replace it with a number, or with NaN if it is missing."
        )
    return Table(values, source)


def _encode_column(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {column.name!r}.")
    if column.dtype.kind == "M":
        column = column - column.min()
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if not isinstance(column.dtype, pd.CategoricalDtype):
        with contextlib.suppress(TypeError, ValueError):
            return pd.to_numeric(column).to_numpy(np.float64, na_value=np.nan)[:, None]
    codes, _ = pd.factorize(column, use_na_sentinel=False)
    counts = np.bincount(codes)
    rank = np.argsort(np.argsort(-counts, kind="stable"))
    width = min(len(counts), MAX_CATEGORIES)
    return np.minimum(rank[codes], width - 1)[:, None] == np.arange(width)


def encode_target(y: Any, rows: int, *, regression: bool) -> Target:
    """Check the target, and number its classes in sorted order."""
    labels = column_or_1d(np.array(y))
    if len(labels) != rows:
        raise ValueError(f"X has {rows} rows but y has {len(labels)}.")
    if missing := pd.isna(labels).sum():
        raise ValueError(f"y is missing in {missing} of {rows} rows. Drop those rows first.")
    if labels.dtype == object:
        labels = pd.Series(labels).infer_objects().to_numpy()
    if labels.dtype.kind not in "biuf":
        labels = labels.astype(str)
    elif not np.isfinite(labels).all():
        raise ValueError("y holds infinity.")
    if regression:
        if labels.dtype.kind == "U":
            raise ValueError("A regressor needs a numeric y. Pass a classifier for labels.")
        return Target(labels, labels.astype(np.float64), None)
    if labels.dtype.kind == "f" and (labels % 1).any():
        raise ValueError("y holds continuous values, not classes. Pass a regressor as estimator.")
    classes, values = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y has only one class ({classes[0]}); at least two are needed.")
    return Target(labels, values.astype(np.int32), classes)
