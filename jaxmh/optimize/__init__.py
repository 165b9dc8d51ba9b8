"""Minimising one function."""

from jaxmh.optimize.result import Result
from jaxmh.optimize.solve import minimize

__all__ = ["Result", "minimize"]
