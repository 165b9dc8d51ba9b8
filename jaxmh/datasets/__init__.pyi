from .identifiers import identifier_columns as identifier_columns
from .named import dataset_names as dataset_names
from .named import load_dataset as load_dataset
from .tables import read_frame as read_frame
from .tables import read_table as read_table
