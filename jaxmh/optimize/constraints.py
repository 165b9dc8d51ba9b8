"""Constraints in SciPy's forms, and how they enter the one number that algorithms compare."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

EQUALITY_TOLERANCE = 1e-4  # as in the CEC competitions on constrained problems

# Fitness from here up stands for a violation, so that any feasible point beats any other.
INFEASIBLE = 2.0**500
_SMALLEST_VIOLATION, _LARGEST_VIOLATION = 2.0**-100, 2.0**300


class Constraint(NamedTuple):
    """``lower <= fun(x, *args) <= upper``, with equalities already widened."""

    fun: Callable[..., Any]
    args: tuple[Any, ...]
    lower: np.ndarray
    upper: np.ndarray
    is_equality: np.ndarray
    protects: bool  # the objective must not be called where it is violated

    def _values(self, x: np.ndarray) -> np.ndarray:
        values = np.asarray(self.fun(x.copy(), *self.args))
        if values.dtype.kind not in "fiu":
            raise ValueError(
                f"A constraint must return numbers, which are at least 0 where it holds, "
                f"not {values.tolist()!r}"
            )
        values = values.ravel()
        if self.lower.size not in (1, values.size):
            raise ValueError(f"A constraint gave {values.size} values for {self.lower.size} limits")
        return values

    def misses(self, x: np.ndarray) -> np.ndarray:
        """Return by how much, and which way, each equality is off."""
        gaps = self._values(x) - np.where(self.is_equality, self.lower + EQUALITY_TOLERANCE, 0)
        return gaps if self.is_equality.size == 1 else gaps[self.is_equality]

    def violation(self, x: np.ndarray) -> float:
        values = self._values(x)
        inside = np.clip(values, self.lower, self.upper)
        excess = np.subtract(values, inside, out=np.zeros(values.size), where=values != inside)
        return float(np.abs(excess).sum()) if not np.isnan(excess).any() else np.inf


def parse(constraints: Any, dim: int) -> list[Constraint]:
    """Accept one or several SciPy constraint objects, dicts or callables."""
    given = constraints if isinstance(constraints, list | tuple) else [constraints]
    return [_parse_one(constraint, dim) for constraint in given if constraint is not None]


def _parse_one(given: Any, dim: int) -> Constraint:
    if isinstance(given, Mapping) and given.get("type") in ("eq", "ineq") and "fun" in given:
        upper = 0 if given["type"] == "eq" else np.inf
        return _between(given["fun"], 0, upper, args=tuple(given.get("args", ())))
    if hasattr(given, "lb") and hasattr(given, "ub"):
        if hasattr(given, "A") and given.A.shape[1] != dim:
            raise ValueError(f"A LinearConstraint has {given.A.shape[1]} columns, not {dim}")
        fun = given.A.dot if hasattr(given, "A") else getattr(given, "fun", np.asarray)
        return _between(fun, given.lb, given.ub, protects=bool(np.any(given.keep_feasible)))
    if callable(given):
        return _between(given, 0, np.inf)
    raise ValueError(
        "A constraint must be a NonlinearConstraint, LinearConstraint or Bounds, a dict with a "
        f"'type' ('eq' or 'ineq') and a 'fun', or a callable g with g(x) >= 0; not {given!r}"
    )


def _between(
    fun: Callable[..., Any], lower: Any, upper: Any, args: tuple = (), protects: bool = False
) -> Constraint:
    lower, upper = (np.ravel(limit).astype(float) for limit in np.broadcast_arrays(lower, upper))
    if not (lower <= upper).all():
        raise ValueError(f"A constraint's limits are reversed or NaN: {lower} and {upper}")
    slack = np.where(lower == upper, EQUALITY_TOLERANCE, 0)
    return Constraint(fun, args, lower - slack, upper + slack, lower == upper, protects)


def fitness(value: float, violation: float) -> float:
    """Rank feasible points by value, ahead of the others, which go by their violation."""
    if np.isnan(value):
        return np.nan
    if violation > 0:
        size = min(max(violation, _SMALLEST_VIOLATION), _LARGEST_VIOLATION)
        return INFEASIBLE * size / _SMALLEST_VIOLATION
    return value if value < INFEASIBLE else np.inf
