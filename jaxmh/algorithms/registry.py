"""Finding algorithms by name."""

import functools
from collections.abc import Collection

from jaxmh import algorithms
from jaxmh.engine import Algorithm
from jaxmh.engine.algorithm import name_of
from jaxmh.engine.messages import unknown


def classes() -> dict[str, type[Algorithm]]:
    """Return every exported algorithm and strategy, sorted by name."""
    exported = (getattr(algorithms, name) for name in dir(algorithms))
    kinds = [kind for kind in exported if isinstance(kind, type) and issubclass(kind, Algorithm)]
    return dict(sorted((name_of(kind), kind) for kind in kinds))


@functools.cache
def _by_name() -> dict[str, Algorithm]:
    """Every algorithm, at its defaults. Strategies need a base, so they have none."""
    return {
        name: kind() for name, kind in classes().items() if "base" not in kind.__dataclass_fields__
    }


def names() -> list[str]:
    """Return the name of every built-in algorithm."""
    return list(_by_name())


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
    return _by_name()[spelling(algorithm, _by_name())]


def spelling(text: object, known: Collection[str]) -> str:
    """Return the known name that `text` spells, in any letter case, with or without hyphens."""
    name = str(text).strip().lower().replace("_", "-")
    for match in (match for match in known if match.replace("-", "") == name.replace("-", "")):
        return match
    raise ValueError(unknown("algorithm", name, list(known)))
