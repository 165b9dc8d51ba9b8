"""Users' tables and named datasets, as DataFrames."""

from jaxmh.datasets.identifiers import identifier_columns
from jaxmh.datasets.named import dataset_names, load_dataset
from jaxmh.datasets.tables import read_frame, read_table

__all__ = ["dataset_names", "identifier_columns", "load_dataset", "read_frame", "read_table"]
