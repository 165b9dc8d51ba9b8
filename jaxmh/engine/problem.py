"""An objective together with the space to search."""

import math
from collections.abc import Callable
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial

from jaxmh.engine.compiler import Compiled
from jaxmh.engine.keys import make_key
from jaxmh.engine.space import Space, box

# On the device: a pytree, called with solutions (n, dim) and a key for noise.
DeviceObjective = Callable[[jax.Array, jax.Array], jax.Array]

_CALL_TILE = 4096


class HostObjective:
    """Base of the objectives that are called as Python, with NumPy rows from all runs at once."""

    def __call__(self, solutions: np.ndarray) -> np.ndarray:
        """Return one value for each row of `solutions`."""
        raise NotImplementedError

    def collect(self, solutions: np.ndarray, values: list[float]) -> None:
        """Append the same values as they arrive, so that an interruption loses none.

        It may stop early, after at least one. It is then asked about the rest, if need be.
        """
        values.extend(self(solutions).tolist())


class Problem:
    """A function to minimise on the device, and its bounds.

    Parameters
    ----------
    fun : callable
        Maps one point, a JAX array of shape (dim,), to a number. It is traced, so it must be
        pure and written with ``jax.numpy``.
    bounds : array_like of shape (dim, 2), or scipy.optimize.Bounds
    name : str, optional
        Used in studies. The default is the function's name.
    optimum : float, optional
        The lowest value, if known. Studies measure errors from it.

    Examples
    --------
    >>> problem = Problem(lambda x: (x**2).sum(), [(-5, 5)] * 2, name="bowl", optimum=0)
    >>> problem([[0, 0], [3, 4]])
    array([ 0., 25.])
    """

    objective: DeviceObjective | HostObjective
    space: Space
    name: str
    optimum: float | None
    suite: str | None = None
    number: int | None = None

    def __init__(
        self,
        fun: Callable[[jax.Array], Any],
        bounds: Any,
        name: str | None = None,
        optimum: float | None = None,
    ) -> None:
        space = box(bounds)

        # A new function per problem, so that no trace made with older globals is reused.
        def each_point(solutions: jax.Array, key: jax.Array) -> jax.Array:
            return jax.vmap(lambda x: one_number(fun, x))(solutions)

        with jax.enable_x64(True):
            jax.eval_shape(each_point, np.empty((1, space.dim)), None)
        self._define(Partial(each_point), space, name or getattr(fun, "__name__", "f"), optimum)

    @classmethod
    def of(
        cls,
        objective: DeviceObjective | HostObjective,
        space: Space,
        name: str,
        optimum: float | None = None,
    ) -> Self:
        """Build a problem from an objective that takes whole batches."""
        problem = cls.__new__(cls)
        problem._define(objective, space, name, optimum)
        return problem

    def _define(
        self,
        objective: DeviceObjective | HostObjective,
        space: Space,
        name: str,
        optimum: float | None,
    ) -> None:
        if optimum is not None and not math.isfinite(optimum):
            raise ValueError(f"optimum must be a finite number or None, not {optimum}")
        self.objective, self.space, self.name = objective, space, name
        self.optimum = None if optimum is None else float(optimum)

    @property
    def dim(self) -> int:
        return self.space.dim

    @property
    def bounds(self) -> np.ndarray:
        """The (lower, upper) pairs, of shape (dim, 2)."""
        return np.column_stack([self.space.lower, self.space.upper])

    def __call__(self, x: Any) -> Any:
        """Return the float64 values at points of shape (..., dim), inside the box or not."""
        points = np.asarray(x, dtype=np.float64)
        if points.shape[-1:] != (self.dim,):
            raise ValueError(
                f"{self.name} takes points of shape (..., {self.dim}), not {points.shape}"
            )
        rows = points.reshape(-1, self.dim)
        if isinstance(self.objective, HostObjective):
            values = self.objective(rows)
        else:
            values = np.empty(len(rows))
            for first in range(0, len(rows), _CALL_TILE):
                tile = slice(first, first + _CALL_TILE)
                values[tile] = _on_device(self.objective, rows[tile])
        return values.reshape(points.shape[:-1])[()]

    def measure(self, solutions: np.ndarray) -> dict[str, np.ndarray]:
        """Return further figures for each run's answer, which a study adds to its table."""
        return {}

    def identity(self) -> tuple[Any, ...]:
        """Return everything that the problem's values depend on."""
        return self.objective, self.space, self.optimum

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, dim={self.dim})"


def one_number(fun: Callable[[jax.Array], Any], x: jax.Array) -> jax.Array:
    try:
        value = jnp.asarray(fun(x))
    except (jax.errors.JAXTypeError, jax.errors.JAXIndexError) as error:
        raise TypeError(
            "A Problem's function is traced, so it must be written with jax.numpy. "
            "Pass a plain Python or NumPy function straight to minimize(fun, bounds), "
            "or, for a study, to PythonProblem."
        ) from error
    if value.size != 1 or jnp.iscomplexobj(value):
        raise ValueError(
            f"The objective must return one real number, not {value.dtype}{list(value.shape)}"
        )
    return value.reshape(()).astype(jnp.float64)


def _on_device(objective: DeviceObjective, rows: np.ndarray) -> np.ndarray:
    padding = (1 << (len(rows) - 1).bit_length()) - len(rows)  # few shapes, so few programs
    padded = np.pad(rows, [(0, padding), (0, 0)], mode="edge") if padding else rows
    with jax.enable_x64(True):
        return np.asarray(_call(objective, padded, np.uint64(0)))[: len(rows)]


@Compiled
def _call(objective: DeviceObjective, rows: jax.Array, seed: jax.Array) -> jax.Array:
    return objective(rows, make_key(seed))
