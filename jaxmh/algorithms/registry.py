"""Finding algorithms by name."""

import functools

from jaxmh import algorithms
from jaxmh.engine import Algorithm
from jaxmh.engine.messages import unknown


@functools.cache
def _by_name() -> dict[str, Algorithm]:
    """Every exported algorithm, at its defaults. Strategies need a base, so they have none."""
    exported = (getattr(algorithms, name) for name in algorithms.__all__)
    classes = [kind for kind in exported if isinstance(kind, type) and issubclass(kind, Algorithm)]
    defaults = [kind() for kind in classes if "base" not in kind.__dataclass_fields__]
    return {algorithm.name: algorithm for algorithm in defaults}


def names() -> list[str]:
    """Return the name of every built-in algorithm."""
    return sorted(_by_name())


def resolve(algorithm: str | Algorithm | type[Algorithm]) -> Algorithm:
    """Return the algorithm that a name, a class or an object stands for.

    Examples
    --------
    >>> resolve("DE").crossover_rate
    0.2
    """
    if isinstance(algorithm, Algorithm):
        return algorithm
    if isinstance(algorithm, type) and issubclass(algorithm, Algorithm):
        return algorithm()
    name = str(algorithm).strip().lower().replace("_", "-")
    if name not in _by_name():
        raise ValueError(unknown("algorithm", name, names()))
    return _by_name()[name]
