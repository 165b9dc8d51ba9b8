"""Pytrees as a few long arrays: a call from Python costs about 2 µs for each array in or out."""

import dataclasses
import math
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
        """Return the tree. An axis that vmap has put in front stays in front."""
        return jax.tree.unflatten(self.structure, map(self._leaf, self.places))

    def _leaf(self, place: _Place) -> Any:
        array, start, shape = self.arrays[place.array], place.start, place.type.shape
        if start is None:
            return array
        leaf = array[..., start : start + math.prod(shape)].reshape(array.shape[:-1] + shape)
        if place.type.weak_type and isinstance(leaf, jax.Array):  # it was a Python number
            return jnp.full_like(leaf.dtype.type(0).item(), leaf, shape=leaf.shape)
        return leaf


def pack(tree: Any) -> Packed:
    """Join the short leaves of each dtype, with NumPy unless they are being traced."""
    leaves, structure = jax.tree.flatten(tree)
    groups: dict[tuple[bool, Any], list[Any]] = {}
    places = []
    for number, (leaf, kind) in enumerate(zip(leaves, map(jax.typeof, leaves), strict=True)):
        joins = kind.size <= _MOST_TO_JOIN
        name = joins, kind.dtype if joins else number
        group = groups.setdefault(name, [])
        start = sum(map(np.size, group)) if joins else None
        places.append(_Place(list(groups).index(name), start, kind))
        group.append(leaf)
    arrays = [_joined(group) if joins else group[0] for (joins, _), group in groups.items()]
    return Packed(arrays, structure, tuple(places))


def _joined(leaves: list[Any]) -> Any:
    if any(isinstance(leaf, jax.core.Tracer) for leaf in leaves):
        # Without the barrier, XLA would choose among all the leaves for each element.
        return jnp.concatenate(jax.lax.optimization_barrier([*map(jnp.ravel, leaves)]))
    return np.concatenate(leaves, axis=None)
