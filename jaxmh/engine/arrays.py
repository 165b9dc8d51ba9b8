"""Array operations in the form that XLA compiles best."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.engine.one_kernel import LARGEST_ARRAY
from jaxmh.engine.parallel import current_device

Tree = TypeVar("Tree")

_LONGEST_PRODUCT = 8192
# Bytes. XLA makes one kernel of a loop that touches fewer, and fails if it holds a barrier.
_LEAST_FOR_BARRIER = 1024


def rows(array: jax.Array, index: jax.Array) -> jax.Array:
    """Return ``array[index]`` for indices known to be in range, without the checks."""
    return array.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def pick(condition: jax.Array | bool, first: Tree, second: Tree) -> Tree:
    """Return `first` if a scalar condition holds, else `second`, leaf by leaf."""
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), first, second)


def once(tree: Tree, beside: Any = None) -> Tree:
    """Compute these arrays here, not again in each kernel that reads them, as XLA likes to.

    For a tiny `tree` it holds only `beside` larger arrays that the same loop changes.
    """
    is_tiny = sum(leaf.nbytes for leaf in jax.tree.leaves((tree, beside))) < _LEAST_FOR_BARRIER
    return tree if is_tiny else jax.lax.optimization_barrier(tree)


@jax.custom_jvp
def settled(array: jax.Array, never: jax.Array) -> jax.Array:
    """Like `once`, but it also holds where XLA takes no barrier: in a loop that is one kernel.

    `never` is false, for a reason that the compiler cannot see.
    """
    if array.size > LARGEST_ARRAY or current_device().platform != "cpu":
        return once(array)
    return only_if(never, jnp.negative, array)


settled.defjvps(lambda tangent, *_: tangent, None)  # a loop has no reverse derivative


def only_if(condition: jax.Array, change: Callable[[Tree], Tree], tree: Tree) -> Tree:
    """Return ``change(tree)`` or `tree`. Unlike a vmapped cond, it is free if no run asks."""

    def turn(carry: tuple[Any, Tree]) -> tuple[Any, Tree]:
        # Only for a plain False does XLA see a single turn, and leave the work inside the loop.
        return False, change(carry[1])

    return jax.lax.while_loop(lambda carry: carry[0], turn, (condition, tree))[1]


def over_runs(function: Callable[..., Any]) -> Callable[..., Any]:
    """Like ``jax.vmap``. A lone run goes without it, which compiles and runs faster."""

    def mapped(*arguments: Any) -> Any:
        if len(jax.tree.leaves(arguments)[0]) > 1:
            return jax.vmap(function)(*arguments)
        outcome = function(*jax.tree.map(lambda leaf: leaf[0], arguments))
        return jax.tree.map(lambda leaf: jnp.expand_dims(leaf, 0), outcome)

    return mapped


def running_count(mask: jax.Array) -> jax.Array:
    """Return ``mask.cumsum()`` as int32, by matrix products, for which XLA needs fewer kernels."""
    if len(mask) > _LONGEST_PRODUCT:
        return mask.cumsum(dtype=jnp.int32)
    side = len(mask) if len(mask) <= 64 else 32
    lines = jnp.pad(mask, (0, -len(mask) % side)).reshape(-1, side).astype(jnp.float32)
    count = lines @ np.tri(side, dtype=np.float32).T  # sums of 0 and 1 are exact at any precision
    if len(lines) > 1:
        count += np.tri(len(lines), k=-1, dtype=np.float32) @ count[:, -1:]
    return count.ravel()[: len(mask)].astype(jnp.int32)


def nth_set(mask: jax.Array) -> jax.Array:
    """Return the indices of the set entries in order, followed by zeros."""
    place = jnp.where(mask, running_count(mask) - 1, len(mask))
    index = jnp.arange(len(mask), dtype=jnp.int32)
    return jnp.zeros_like(index).at[place].set(index, mode="drop")
