"""A whole CEC suite as one program, for studies that would spend their time compiling.

The champions run in up to four stages, and each pair of stage and function is compiled. Here
the function is an argument instead, so that a stage is compiled once for the suite.
"""

from typing import Any

import jaxmh
from jaxmh.problems import cec2017_numbers, cec2022_numbers
from jaxmh.studies.origin_bias import one_program

_SUITES: dict[str, Any] = {
    "cec2017": (jaxmh.cec2017, cec2017_numbers),
    "cec2022": (jaxmh.cec2022, cec2022_numbers),
}


def suite(name: str, dim: int) -> dict[int, jaxmh.Problem]:
    """Return the suite's problems by official number."""
    make, numbers = _SUITES[name]
    problems = [make(number, dim) for number in numbers(dim)]
    return {p.number: joined for p, joined in zip(problems, one_program(problems), strict=True)}
