"""The first phase of `Auto` for one or two variables: the box is cut into ever smaller cells.

The rule is that of Munos (2011), "Optimistic Optimization of a Deterministic Function without the
Knowledge of its Smoothness", with one batch for all sizes of cell.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.algorithms.cmaes import in_unit_box
from jaxmh.algorithms.episodes import LEAST_FIRST_SIZE, affordable_sample
from jaxmh.engine import Algorithm, Evaluate, Space, State
from jaxmh.engine.arrays import rows, running_count

_MOST_CUTS = {1: 10, 2: 14}  # in a cell, by dimension; from three on, L-SRTDE does as well
_MOST_CELLS, _RESERVE = 1000, 30  # per variable; the reserve is in evaluations
_SHARE = 0.7  # of the rest of the budget
_LEAD = 27  # the next phase's first step, in widths of the best cell


class Cells(NamedTuple):
    centre: jax.Array  # in the unit box
    fitness: jax.Array
    cuts: jax.Array  # so far, across each variable in turn; -1 in a spare row


class Partition(Algorithm):
    """Of each size, cuts the best cell in three, unless a larger cell is as good.

    The box's opposite faces are joined, so that the first cell can have any centre. It takes the
    best point of a random sample: the runs then differ, and the box's own centre is not favoured.
    """

    @staticmethod
    def suits(space: Space) -> bool:
        """Cuts between two whole numbers would be wasted."""
        return space.dim in _MOST_CUTS and not space.has_integers

    def sample(self, key: jax.Array, space: Space) -> jax.Array:
        return space.sample(key, LEAST_FIRST_SIZE)

    def first_rows(self, budget: jax.Array, dim: int) -> jax.Array:
        return affordable_sample(budget)

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        dim = len(state.lower)
        most = _MOST_CELLS * dim + 2 * _MOST_CUTS[dim]
        centre = jnp.broadcast_to(in_unit_box(state, state.best.position), (most, dim))
        cuts = jnp.where(jnp.arange(most) == 0, 0, -1).astype(jnp.int32)
        return state._replace(memory=Cells(centre, jnp.full(most, state.best.fitness), cuts))

    def hands_over(self, state: State) -> jax.Array:
        dim = len(state.lower)
        allowance = jnp.minimum(_SHARE * (state.budget - _RESERVE * dim), _MOST_CELLS * dim)
        return state.evaluations >= allowance

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        old, (most, dim) = state.memory, state.memory.centre.shape
        cuts = np.arange(_MOST_CUTS[dim], dtype=np.int32)
        cell, chosen = _choose(old, cuts)
        third = np.eye(dim)[cuts % dim] / 3.0 ** (cuts[:, None] // dim + 1)
        centre = (jnp.tile(rows(old.centre, cell), (2, 1)) + np.vstack([third, -third])) % 1
        wanted = jnp.tile(chosen, 2)
        after, new = evaluate(state, state.lower + centre * (state.upper - state.lower), wanted)

        # The middle third keeps its row, and a new cell takes that of its evaluation's number.
        place = jnp.where(wanted, state.evaluations + running_count(wanted) - 1, most)
        old = old._replace(cuts=old.cuts.at[jnp.where(chosen, cell, most)].add(1, mode="drop"))
        added = Cells(centre, new.fitness, jnp.tile(cuts + 1, 2))
        cells = jax.tree.map(lambda a, b: a.at[place].set(b, mode="drop"), old, added)
        return after._replace(memory=cells)

    @staticmethod
    def lead(state: State) -> tuple[jax.Array, jax.Array]:
        """Return where to go on, in the unit box, and with what step."""
        cells = state.memory
        width = 3.0 ** (-cells.cuts[cells.fitness.argmin()] / len(state.lower))
        return in_unit_box(state, state.best.position), _LEAD * width


def _choose(cells: Cells, cuts: np.ndarray) -> tuple[jax.Array, jax.Array]:
    """Return the best cell that has each number of `cuts`, and which of those to cut again."""
    # A cell without a value is cut too: there may be values within it.
    fitness = jnp.minimum(cells.fitness, np.finfo(np.float64).max)
    by_size = jnp.where(cells.cuts == cuts[:, None], fitness, jnp.inf)
    cell = by_size.argmin(axis=1)
    lowest = jnp.where(rows(cells.cuts, cell) == cuts, rows(fitness, cell), jnp.inf)
    lowest_larger = jnp.where(cuts < cuts[:, None], lowest, jnp.inf).min(axis=1)
    return cell, lowest < lowest_larger
