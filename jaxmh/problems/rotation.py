"""The CEC matrices are block-diagonal once their variables are reordered.

Multiplying only the blocks takes a third of the arithmetic, or less.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.engine.arrays import rows


class Rotation(NamedTuple):
    """A square matrix, as equal blocks along a diagonal."""

    blocks: Any  # (count, size, size), padded with zeros
    inputs: Any  # the variable that feeds each of the count * size columns
    outputs: Any  # the block row that gives each variable

    def __call__(self, y: jax.Array) -> jax.Array:
        """Multiply points in columns by the matrix."""
        grouped = rows(y, self.inputs).reshape(*self.blocks.shape[:2], -1)
        rotated = jnp.matmul(self.blocks, grouped, precision="highest")
        return rows(rotated.reshape(len(self.inputs), -1), self.outputs)


def factor(matrix: np.ndarray, shuffle: np.ndarray) -> Rotation:
    """Return the rotation that multiplies by ``matrix[shuffle]``."""
    dim = len(matrix)
    linked = (matrix != 0) | (matrix.T != 0) | np.eye(dim, dtype=bool)
    while (wider := linked @ linked).sum() > linked.sum():
        linked = wider
    groups = [np.flatnonzero(row).tolist() for row in np.unique(linked, axis=0)]
    groups.sort(key=len, reverse=True)
    packings = (_pack(groups, size) for size in range(len(groups[0]), dim + 1))
    slots = min(packings, key=lambda slots: slots.size * slots.shape[1])

    used = slots >= 0
    blocks = matrix[slots[:, :, None], slots[:, None, :]] * (used[:, :, None] & used[:, None, :])
    outputs = np.argsort(slots.ravel())[-dim:][shuffle]
    return Rotation(blocks, slots.ravel().clip(0).astype(np.int32), outputs.astype(np.int32))


def _pack(groups: list[list[int]], size: int) -> np.ndarray:
    """Put each group into the first block with room for it. Empty slots hold -1."""
    blocks: list[list[int]] = []
    for group in groups:
        block = next((block for block in blocks if len(block) + len(group) <= size), None)
        if block is None:
            blocks.append(list(group))
        else:
            block += group
    return np.array([block + [-1] * (size - len(block)) for block in blocks])
