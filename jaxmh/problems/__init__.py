"""Test functions, evaluated on the device."""

from jaxmh.problems.suite2017 import cec2017, cec2017_numbers
from jaxmh.problems.suite2022 import cec2022, cec2022_numbers
from jaxmh.problems.yao import classical, classical_names

__all__ = [
    "cec2017",
    "cec2017_numbers",
    "cec2022",
    "cec2022_numbers",
    "classical",
    "classical_names",
]
