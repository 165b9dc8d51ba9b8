"""The 13 classical functions of Yao, Liu and Lin (1999), doi:10.1109/4235.771163."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.engine import Problem, Pytree, box, static
from jaxmh.engine.fastmath import sin_pi_squared
from jaxmh.engine.messages import unknown, whole_number
from jaxmh.engine.space import MAX_DIM
from jaxmh.problems import basic
from jaxmh.problems.columns import in_columns, product, total

SHIFT_SHARE = 0.1  # of the range, as in Kůdela (2022), doi:10.1038/s42256-022-00579-0


def _sphere(x: jax.Array) -> jax.Array:
    return total(x**2)


def _schwefel_2_22(x: jax.Array) -> jax.Array:
    return total(jnp.abs(x)) + product(jnp.abs(x))


def _schwefel_1_2(x: jax.Array) -> jax.Array:
    return total(jnp.cumsum(x, axis=0) ** 2)


def _schwefel_2_21(x: jax.Array) -> jax.Array:
    return jnp.abs(x).max(axis=0)


def _rosenbrock(x: jax.Array) -> jax.Array:
    return total(basic.valley(x[:-1], x[1:]))


def _step(x: jax.Array) -> jax.Array:
    return total(jnp.floor(x + 0.5) ** 2)


def _quartic(x: jax.Array) -> jax.Array:
    return total(x**4, np.arange(1, len(x) + 1))


def _schwefel_2_26(x: jax.Array) -> jax.Array:
    # The plain formula goes below its minimum beyond ±500, where a shifted copy looks.
    # The CEC form is the same inside, and rises outside.
    return basic.schwefel(x - basic.SCHWEFEL_MINIMISER, rate=1)


def _rastrigin(x: jax.Array) -> jax.Array:
    return basic.rastrigin(x, rate=1)


def _griewank(x: jax.Array) -> jax.Array:
    return basic.griewank(x, rate=1)


def _wall(x: jax.Array, edge: float) -> jax.Array:
    return 100 * total(jnp.maximum(jnp.abs(x) - edge, 0) ** 4)


def _penalized_1(x: jax.Array) -> jax.Array:
    v = (x + 1) / 4  # y - 1
    chain = total(v[:-1] ** 2 * (1 + 10 * sin_pi_squared(v[1:])))
    return np.pi / len(x) * (10 * sin_pi_squared(v[0]) + chain + v[-1] ** 2) + _wall(x, 10)


def _penalized_2(x: jax.Array) -> jax.Array:
    chain = total((x[:-1] - 1) ** 2 * (1 + sin_pi_squared(3 * x[1:])))
    last = (x[-1] - 1) ** 2 * (1 + sin_pi_squared(2 * x[-1]))
    return 0.1 * (sin_pi_squared(3 * x[0]) + chain + last) + _wall(x, 5)


class _Definition(NamedTuple):
    error: Callable[[jax.Array], jax.Array]
    bound: float
    minimiser: float = 0  # in every coordinate
    minimum_per_variable: float = 0
    noisy: bool = False


_DEFINITIONS = {
    "sphere": _Definition(_sphere, 100),
    "schwefel-2.22": _Definition(_schwefel_2_22, 10),
    "schwefel-1.2": _Definition(_schwefel_1_2, 100),
    "schwefel-2.21": _Definition(_schwefel_2_21, 100),
    "rosenbrock": _Definition(_rosenbrock, 30, 1),
    "step": _Definition(_step, 100),
    "quartic": _Definition(_quartic, 1.28, noisy=True),
    "schwefel-2.26": _Definition(
        _schwefel_2_26, 500, basic.SCHWEFEL_MINIMISER, -basic.SCHWEFEL_DEPTH
    ),
    "rastrigin": _Definition(_rastrigin, 5.12),
    "ackley": _Definition(basic.ackley, 32),
    "griewank": _Definition(_griewank, 600),
    "penalized-1": _Definition(_penalized_1, 50, -1),
    "penalized-2": _Definition(_penalized_2, 50, 1),
}


class _ClassicalFunction(Pytree):
    definition: _Definition = static()
    shift: Any

    def __call__(self, solutions: jax.Array, key: jax.Array) -> jax.Array:
        error = in_columns(
            lambda shift, x: self.definition.error(x - shift[:, None]), self.shift, solutions
        )
        if self.definition.noisy:
            error += jax.random.uniform(key, error.shape)
        # Rounding must not take a value below the stated minimum.
        return jnp.maximum(error, 0) + self.definition.minimum_per_variable * len(self.shift)


def classical_names() -> list[str]:
    """Return the 13 names, in the paper's order."""
    return list(_DEFINITIONS)


def classical(name: str, dim: int = 30, shifted: bool | str = False) -> Problem:
    """Return one of the 13 classical functions of Yao, Liu and Lin, on its usual box.

    Parameters
    ----------
    name : str
        One of `classical_names`. Letter case and punctuation are ignored.
    dim : int
        At least 2.
    shifted : bool or "diagonal"
        True moves the function, but not the box, by 10% of the range in each coordinate, with
        a fixed pattern of random signs. "diagonal" moves it downwards in every coordinate.
        Schwefel 2.26 always moves downwards, by 5 to 15%, to keep its minimiser in the box.

    Examples
    --------
    >>> classical("sphere", dim=2)([3, 4]).item()
    25.0
    """
    by_letters = {_letters(known): known for known in _DEFINITIONS}
    if _letters(name) not in by_letters:
        raise ValueError(unknown("classical function", name, _DEFINITIONS))
    if shifted not in (False, True, "diagonal"):
        raise ValueError(unknown("value of shifted", shifted, (False, True, "diagonal")))
    name, dim = by_letters[_letters(name)], whole_number("dim", dim, 2, MAX_DIM)
    definition = _DEFINITIONS[name]
    objective = _ClassicalFunction(definition=definition, shift=_shift(definition, dim, shifted))
    suffix = "-diagonal" if shifted == "diagonal" else "-shifted" if shifted else ""
    space = box([(-definition.bound, definition.bound)] * dim)
    return Problem.of(objective, space, name + suffix, definition.minimum_per_variable * dim)


def _shift(definition: _Definition, dim: int, shifted: bool | str) -> np.ndarray:
    distance = SHIFT_SHARE * 2 * definition.bound
    if shifted == "diagonal" or not shifted:
        return np.full(dim, -distance if shifted else 0.0)
    # NumPy guarantees a bit generator's raw stream, but not its distributions.
    signs = np.where(np.random.PCG64(1999).random_raw(dim) & np.uint64(1), 1.0, -1.0)
    if definition.minimiser + distance > definition.bound:
        return distance * (signs / 2 - 1)
    return distance * signs


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, str(name).lower()))
