from . import statistics as statistics
from .importing import add_csv as add_csv
from .origin_bias import audit_origin_bias as audit_origin_bias
from .python_problem import PythonProblem as PythonProblem
from .results import Results as Results
from .study import Study as Study
from .variants import grid as grid
