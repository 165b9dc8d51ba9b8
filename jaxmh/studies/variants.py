"""Naming the algorithms of a study: variants, and grids of hyperparameters."""

import dataclasses
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from jaxmh.algorithms import resolve
from jaxmh.engine import Algorithm
from jaxmh.studies.files import check_name

MOST_VARIANTS = 10_000

AlgorithmLike = str | Algorithm | type[Algorithm]
Algorithms = AlgorithmLike | Mapping[str, AlgorithmLike] | Iterable[Any]


def grid(algorithm: AlgorithmLike, **values: Iterable[Any]) -> dict[str, Algorithm]:
    """Return a named variant of `algorithm` for every combination of `values`.

    Write ``base__inertia`` for a field of the algorithm inside a strategy. Variants that differ
    only in traced numbers share one compiled program.

    Examples
    --------
    >>> list(grid("de", crossover_rate=[0.1, 0.9]))
    ['de(crossover_rate=0.1)', 'de(crossover_rate=0.9)']
    """
    base = resolve(algorithm)
    lists = [
        list(v) if isinstance(v, Iterable) and not isinstance(v, str) else [v]
        for v in values.values()
    ]
    if not 1 <= (count := math.prod(map(len, lists))) <= MOST_VARIANTS:
        raise ValueError(f"A grid must have 1 to {MOST_VARIANTS:,} variants, not {count:,}.")
    variants, repeats = {}, Counter[str]()
    for combination in itertools.product(*lists):
        variant = base
        for name, value in zip(values, combination, strict=True):
            variant = _replaced(variant, name, value)
        name = plain = label(variant, always=values)
        repeats[plain] += 1
        if repeats[plain] > 1:  # as with lambdas, which all have one name
            name = f"{plain} {repeats[plain]}"
        variants[name] = variant
    return variants


def _replaced(algorithm: Any, path: str, value: Any) -> Algorithm:
    name, _, rest = path.partition("__")
    if rest:
        if not isinstance(getattr(algorithm, name, None), Algorithm):
            raise ValueError(f"{algorithm.name} has no algorithm in a field called {name!r}.")
        value = _replaced(getattr(algorithm, name), rest, value)
    return dataclasses.replace(algorithm, **{name: value})


def _fields(algorithm: Algorithm, prefix: str = "") -> Iterable[tuple[str, Any, Any]]:
    """The path, value and default of each field, inner algorithms included."""
    for field in dataclasses.fields(algorithm):
        value = getattr(algorithm, field.name)
        if isinstance(value, Algorithm):
            yield prefix + field.name, value.name, getattr(field.default, "name", None)
            yield from _fields(value, f"{prefix}{field.name}__")
        else:
            yield prefix + field.name, value, field.default


def _written(value: Any) -> Any:
    """A field's value as JSON can hold it, without a memory address."""
    if hasattr(value, "__array__") or isinstance(value, tuple | list):
        return str(np.asarray(value, object).tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    return getattr(value, "__name__", type(value).__name__)


def settings(algorithm: Algorithm) -> dict[str, Any]:
    return {path: _written(value) for path, value, _ in _fields(algorithm)}


def label(algorithm: Algorithm, always: Iterable[str] = ()) -> str:
    """The algorithm's name, with the fields that differ from their defaults."""
    shown = []
    for path, value, default in _fields(algorithm):
        in_name = isinstance(value, str) and f"-{value}" in algorithm.name  # as in crisscross-pso
        if not in_name and (path in always or _written(value) != _written(default)):
            shown.append(
                f"{path}={value:.12g}" if isinstance(value, float) else f"{path}={_written(value)}"
            )
    return f"{algorithm.name}({', '.join(shown)})" if shown else algorithm.name


def named(algorithms: Algorithms) -> dict[str, Algorithm]:
    """Resolve names, objects and mappings of either into algorithms by name."""
    single = isinstance(algorithms, Mapping | str) or not isinstance(algorithms, Iterable)
    found: dict[str, Algorithm] = {}
    items: Any = [algorithms] if single else algorithms
    for item in items:
        pairs = item.items() if isinstance(item, Mapping) else [(label(resolve(item)), item)]
        for name, algorithm in pairs:
            if check_name(name, "an algorithm") in found:
                raise ValueError(
                    f"Two algorithms are called {name!r}. Leave one out, or name them yourself."
                )
            found[name] = resolve(algorithm)
    if not found:
        raise ValueError("A study needs at least one algorithm.")
    return found
