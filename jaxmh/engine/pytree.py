"""Frozen dataclasses that JAX can pass into compiled code."""

import dataclasses
import functools
import math
import numbers
from collections.abc import Iterable
from typing import Any, ClassVar, Self, dataclass_transform

import jax
import numpy as np

from jaxmh.engine.messages import unknown


def static(
    default: Any = dataclasses.MISSING,
    *,
    low: float = -math.inf,
    high: float = math.inf,
    choices: tuple[Any, ...] | None = None,
) -> Any:
    """Declare a field that sets a shape or chooses code, so that a new value recompiles."""
    rules = {"static": True, "range": (low, high), "choices": choices}
    return dataclasses.field(default=default, metadata=rules)


def bounded(default: float, *, low: float = -math.inf, high: float = math.inf) -> Any:
    """Declare a traced number that must lie in ``[low, high]``."""
    return dataclasses.field(default=default, metadata={"range": (low, high)})


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Pytree:
    """Makes each subclass a frozen dataclass whose fields are traced unless `static`."""

    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, kw_only=True)(cls)

        @functools.cache  # on first use: cloudpickle fills a class in after creating it
        def layout() -> tuple[list[str], list[str]]:
            fields = dataclasses.fields(cls)
            fixed = [field.name for field in fields if field.metadata.get("static")]
            return fixed, [field.name for field in fields if field.name not in fixed]

        def flatten(self: Pytree) -> tuple[list[tuple[Any, Any]], tuple[Any, ...]]:
            fixed, traced = layout()
            children = [(jax.tree_util.GetAttrKey(name), getattr(self, name)) for name in traced]
            return children, tuple(getattr(self, name) for name in fixed)

        def unflatten(settings: tuple[Any, ...], children: Iterable[Any]) -> Pytree:
            fixed, traced = layout()
            self = object.__new__(cls)  # skips the checks, which tracers would fail
            self.__dict__.update(zip([*fixed, *traced], [*settings, *children], strict=True))
            return self

        # Not register_dataclass: it gives classes with equal fields equal tree structures.
        jax.tree_util.register_pytree_with_keys(cls, flatten, unflatten)

    def __new__(cls, **values: Any) -> Self:
        for name in values.keys() - cls.__dataclass_fields__.keys():
            raise ValueError(unknown(f"{cls.__name__} parameter", name, cls.__dataclass_fields__))
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            label = f"{type(self).__name__}.{field.name}"
            self.__dict__[field.name] = _checked(label, field, getattr(self, field.name))


def _checked(label: str, field: dataclasses.Field[Any], value: Any) -> Any:
    """Return `value` as the field's own type, so that 1 and 1.0 share a compiled program."""
    choices = field.metadata.get("choices")
    if choices and value not in choices:
        raise ValueError(unknown(label, value, choices))
    if isinstance(value, jax.core.Tracer) or (value is None and field.default is None):
        return value
    kind = str(getattr(field.type, "__name__", field.type)).removesuffix(" | None")
    if kind == "bool":
        if not isinstance(value, bool | np.bool_):
            raise ValueError(f"{label} must be True or False, not {value!r}")
        return bool(value)
    if kind not in ("int", "float"):
        return value
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise ValueError(f"{label} must be a finite number, not {value!r}")
    low, high = field.metadata.get("range", (-math.inf, math.inf))
    if not low <= value <= high:
        limits = f"at least {low}" if high == math.inf else f"between {low} and {high}"
        raise ValueError(f"{label} must be {limits}, not {value}")
    if kind == "float":
        return float(value)
    if value % 1:
        raise ValueError(f"{label} must be a whole number, not {value}")
    return round(value)
