"""Users' functions as objectives on the device, if they ask for that."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxmh.engine import Problem, Pytree, box, static
from jaxmh.engine.problem import one_number


def device_problem(fun: Any, bounds: Any, args: tuple, vectorized: bool) -> Problem | None:
    """Return the problem that `fun` is, or that a jitted `fun` makes; None for plain Python."""
    if isinstance(fun, Problem):
        if bounds is not None or args or vectorized:
            raise ValueError("A Problem has its own bounds, and takes no args or vectorized")
        return fun
    if not callable(fun):
        raise ValueError(f"The objective must be a function or a Problem, not {fun!r}")
    if bounds is None:
        raise ValueError("bounds are needed: a (lower, upper) pair per variable")
    if not isinstance(fun, jax.stages.Wrapped):
        return None
    objective = _Jitted(fun=fun, vectorized=bool(vectorized), args=list(map(_argument, args)))
    return Problem.of(objective, box(bounds), "the objective")


def _argument(value: Any) -> Any:
    """Arrays and floats are traced, so that new values compile nothing."""
    if isinstance(value, np.ndarray | jax.Array | float):
        return value
    if isinstance(value, int | str | None):
        return _Fixed(value=value, kind=type(value))
    return _Fixed(value=lambda: value, kind=None)  # it may have changed, so it compiles anew


class _Fixed(Pytree):
    """An argument that is part of the program."""

    value: Any = static()
    kind: type | None = static()  # tells 1 from True

    def given(self) -> Any:
        return self.value if self.kind else self.value()


class _Jitted(Pytree):
    """Equal for the same function, so that a second call reuses the first one's programs."""

    fun: Callable[..., Any] = static()
    vectorized: bool = static()
    args: list[Any]

    def __call__(self, solutions: jax.Array, key: jax.Array) -> jax.Array:
        args = [arg.given() if isinstance(arg, _Fixed) else arg for arg in self.args]

        def value(x: jax.Array) -> Any:
            return self.fun(x[None] if self.vectorized else x, *args)

        return jax.vmap(functools.partial(one_number, value))(solutions)


class Negated(Pytree):
    """A device objective, upside down."""

    objective: Any

    def __call__(self, solutions: jax.Array, key: jax.Array) -> jax.Array:
        return -self.objective(solutions, key)
