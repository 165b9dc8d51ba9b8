"""Pytrees as a few long arrays: a call from Python costs about 2 µs for each array in or out."""

import dataclasses
import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

_MOST_TO_JOIN = 400  # numbers; copying a longer array costs more than it saves


class _Place(NamedTuple):
    array: int
    start: int | None  # None for a leaf that is an array of its own
    type: Any


@jax.tree_util.register_dataclass  # flattened in C++, unlike a Pytree
@dataclasses.dataclass(frozen=True)
class Packed:
    arrays: list[Any]
    structure: Any = dataclasses.field(metadata={"static": True})
    places: tuple[_Place, ...] = dataclasses.field(metadata={"static": True})

    def unpack(self) -> Any:
        return jax.tree.unflatten(self.structure, map(self._leaf, self.places))

    def _leaf(self, place: _Place) -> Any:
        array, start, kind = self.arrays[place.array], place.start, place.type
        if start is None:
            return array
        flat = array[start : start + kind.size].astype(kind.dtype)
        if kind.weak_type and isinstance(flat, jax.Array):  # it was made of Python numbers
            flat = jax.vmap(functools.partial(jnp.full_like, kind.dtype.type(0).item()))(flat)
        return flat.reshape(kind.shape)


def pack(tree: Any, most_to_join: float = _MOST_TO_JOIN) -> Packed:
    """Join the short leaves of each kind, with NumPy unless they are being traced."""
    leaves, structure = jax.tree.flatten(tree)
    groups: dict[tuple[bool, Any], list[Any]] = {}
    places = []
    for number, (leaf, kind) in enumerate(zip(leaves, map(jax.typeof, leaves), strict=True)):
        joins = kind.size <= most_to_join
        name = joins, stored_as(kind.dtype) if joins else number
        group = groups.setdefault(name, [])
        start = sum(map(np.size, group)) if joins else None
        places.append(_Place(list(groups).index(name), start, kind))
        group.append(leaf)
    arrays = [
        _joined(group, dtype) if joins else group[0] for (joins, dtype), group in groups.items()
    ]
    return Packed(arrays, structure, tuple(places))


def stored_as(dtype: Any) -> Any:
    """Whole numbers of all kinds share an array. Unsigned ones wrap round, and back again."""
    return np.dtype(np.int64) if isinstance(dtype, np.dtype) and dtype.kind in "biu" else dtype


def _joined(leaves: list[Any], dtype: Any) -> Any:
    if any(isinstance(leaf, jax.core.Tracer) for leaf in leaves):
        return jnp.concatenate([jnp.ravel(leaf).astype(dtype) for leaf in leaves])
    return np.concatenate(leaves, axis=None, dtype=dtype, casting="unsafe")
