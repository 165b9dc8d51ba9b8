from . import statistics as statistics
from .importing import add_csv as add_csv
from .results import Results as Results
from .study import Study as Study
from .variants import grid as grid
