"""A whole CEC suite as one program, for studies that would spend their time compiling.

The champions run in up to four stages, and each pair of stage and function is compiled. Here
the function is an argument instead, so that a stage is compiled once for the suite.
"""

from collections.abc import Sequence
from typing import Any

import jax

import jaxmh
from jaxmh.engine import Pytree
from jaxmh.problems import cec2017_numbers, cec2022_numbers

_SUITES: dict[str, Any] = {
    "cec2017": (jaxmh.cec2017, cec2017_numbers),
    "cec2022": (jaxmh.cec2022, cec2022_numbers),
}


class _OneOf(Pytree):
    objectives: Sequence[Any]
    index: int

    def __call__(self, solutions: jax.Array, key: jax.Array) -> jax.Array:
        branches = [objective.__call__ for objective in self.objectives]
        return jax.lax.switch(self.index, branches, solutions, key)


def suite(name: str, dim: int) -> dict[int, jaxmh.Problem]:
    """Return the suite's problems by official number."""
    make, numbers = _SUITES[name]
    problems = [make(number, dim) for number in numbers(dim)]
    objectives = [problem.objective for problem in problems]
    return {
        p.number: jaxmh.Problem.of(
            _OneOf(objectives=objectives, index=i), p.space, p.name, p.optimum
        )
        for i, p in enumerate(problems)
    }
