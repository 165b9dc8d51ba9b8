"""Constraints in SciPy's forms, and how they enter the one number that algorithms compare."""

import threading
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

RETURNED = "returned"  # as `constraints`: the objective gives them with its value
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
        if values.size == 1 and np.isnan(values[0]):  # a simulation that failed
            return np.full(self.lower.size, np.nan)
        if self.lower.size not in (1, values.size):
            raise ValueError(f"A constraint gave {values.size} values for {self.lower.size} limits")
        return values

    def misses(self, x: np.ndarray) -> np.ndarray:
        """Return by how much, and which way, each equality is off."""
        gaps = self._values(x) - np.where(self.is_equality, self.lower + EQUALITY_TOLERANCE, 0)
        return gaps if self.is_equality.size == 1 else gaps[self.is_equality]

    def margins(self, x: np.ndarray) -> np.ndarray:
        """Return the distance to each finite limit, which is negative beyond it."""
        values = self._values(x)
        sides = (values, self.lower), (-values, -self.upper)
        if self.lower.size == 1:
            gaps = [side - limit for side, limit in sides if np.isfinite(limit[0])]
        else:
            gaps = [side[np.isfinite(limit)] - limit[np.isfinite(limit)] for side, limit in sides]
        return np.concatenate([[], *gaps])

    def violation(self, x: np.ndarray) -> float:
        return violation(self.margins(x))


def violation(margins: np.ndarray) -> float:
    total = -float(np.minimum(margins, 0).sum())
    return np.inf if np.isnan(total) else abs(total)


class Simulation:
    """Splits a function that returns (value, margins) in two, yet calls it once for a point."""

    def __init__(self, fun: Callable[..., Any], args: tuple) -> None:
        self._fun, self._args = fun, args
        self._values: dict[tuple[int, bytes], Any] = {}  # by thread and point

    def margins(self, x: np.ndarray) -> Any:
        key, outcome = (threading.get_ident(), x.tobytes()), self._fun(x, *self._args)
        if isinstance(outcome, float) and np.isnan(outcome):  # it failed
            outcome = np.nan, np.nan
        if not isinstance(outcome, tuple | list) or len(outcome) != 2:
            raise ValueError(
                f'With constraints="{RETURNED}" the objective must return a pair: its value, and '
                f"numbers that are at least 0 where the constraints hold. It gave {outcome!r:.80}"
            )
        self._values[key] = outcome[0]
        return outcome[1]

    def value(self, x: np.ndarray, *args: Any) -> Any:
        return self._values.pop((threading.get_ident(), x.tobytes()))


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
        f"'type' ('eq' or 'ineq') and a 'fun', a callable g with g(x) >= 0, or "
        f'"{RETURNED}" alone; not {given!r}'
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
