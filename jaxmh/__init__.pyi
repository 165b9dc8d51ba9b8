from . import algorithms as algorithms
from .engine import Problem as Problem
from .optimize import Result as Result
from .optimize import minimize as minimize
from .problems import cec2017 as cec2017
from .problems import cec2022 as cec2022
from .problems import classical as classical
