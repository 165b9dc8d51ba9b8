"""What algorithms are written against, and the loops that run them."""

from jaxmh.engine.algorithm import Algorithm
from jaxmh.engine.blocks import block_width, run_block
from jaxmh.engine.compiler import enable_persistent_cache
from jaxmh.engine.history import checkpoints
from jaxmh.engine.parallel import in_parallel
from jaxmh.engine.problem import HostObjective, Problem
from jaxmh.engine.pytree import Pytree, bounded, static
from jaxmh.engine.rules import SOLVED_ERROR
from jaxmh.engine.runs import Runs
from jaxmh.engine.space import Space, box
from jaxmh.engine.state import Evaluate, Population, State

__all__ = [
    "SOLVED_ERROR",
    "Algorithm",
    "Evaluate",
    "HostObjective",
    "Population",
    "Problem",
    "Pytree",
    "Runs",
    "Space",
    "State",
    "block_width",
    "bounded",
    "box",
    "checkpoints",
    "enable_persistent_cache",
    "in_parallel",
    "run_block",
    "static",
]
