"""Minimising or maximising one function."""

from jaxmh.optimize.ask_tell import AskTell
from jaxmh.optimize.result import Result
from jaxmh.optimize.solve import maximize, minimize

__all__ = ["AskTell", "Result", "maximize", "minimize"]
