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
from jaxmh.engine import Algorithm, Evaluate, Space, State, static
from jaxmh.engine.arrays import rows, running_count

_MOST_VARIABLES = 2  # from three on, L-SRTDE does as well
_MOST_CELLS, _MOST_CUTS, _RESERVE = 1000, 14, 30  # per variable; the reserve is in evaluations
_SHARE = 0.7  # of the rest of the budget
# Small cells mostly deepen a known valley. So for a share of the phase, those with more cuts per
# variable are cut only once in so many steps.
_BROAD_SHARE, _BROAD_CUTS, _DEEP_EVERY = 0.7, 6, 4
# The next phase's first step, in widths of the best cell and as a share of the range.
_LEAD, _LEAST_LEAD = 27, 0.012


class Cells(NamedTuple):
    centre: jax.Array  # in the unit box
    fitness: jax.Array
    cuts: jax.Array  # so far, across each variable in turn; the most there are in a spare row


class Partition(Algorithm):
    """Of each size, cuts the best cell in three, unless a larger cell is as good.

    The box's opposite faces are joined, so that the first cell can have any centre. It takes the
    best point of a random sample: the runs then differ, and the box's own centre is not favoured.
    """

    starts: int = static(0)  # the user's own points, which are all evaluated

    @staticmethod
    def suits(space: Space) -> bool:
        """Cuts between two whole numbers would be wasted."""
        return space.dim <= _MOST_VARIABLES and not space.has_integers

    def sample(self, key: jax.Array, space: Space) -> jax.Array:
        return space.sample(key, max(LEAST_FIRST_SIZE, self.starts))

    def first_rows(self, budget: jax.Array, dim: int) -> jax.Array:
        return jnp.maximum(affordable_sample(budget), self.starts)

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        dim = len(state.lower)
        most = (_MOST_CELLS + 2 * _MOST_CUTS) * dim
        centre = jnp.broadcast_to(in_unit_box(state, state.best.position), (most, dim))
        cuts = jnp.where(jnp.arange(most) == 0, 0, _MOST_CUTS * dim).astype(jnp.int32)
        return state._replace(memory=Cells(centre, jnp.full(most, state.best.fitness), cuts))

    def hands_over(self, state: State) -> jax.Array:
        return state.evaluations >= _allowance(state)

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        old, (most, dim) = state.memory, state.memory.centre.shape
        cuts, span = np.arange(_MOST_CUTS * dim, dtype=np.int32), state.upper - state.lower
        cell, chosen = _choose(old, cuts)
        is_late = state.evaluations > _BROAD_SHARE * _allowance(state)
        chosen &= (cuts < _BROAD_CUTS * dim) | is_late | (state.iteration % _DEEP_EVERY == 0)
        third = _thirds(cuts, is_free=span > 0)
        centre = (jnp.tile(rows(old.centre, cell), (2, 1)) + jnp.vstack([third, -third])) % 1
        wanted = jnp.tile(chosen, 2)
        after, new = evaluate(state, state.lower + centre * span, wanted)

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
        return in_unit_box(state, state.best.position), jnp.maximum(_LEAD * width, _LEAST_LEAD)


def _allowance(state: State) -> jax.Array:
    dim = len(state.lower)
    return jnp.minimum(_SHARE * (state.budget - _RESERVE * dim), _MOST_CELLS * dim)


def _choose(cells: Cells, cuts: np.ndarray) -> tuple[jax.Array, jax.Array]:
    """Return the best cell that has each number of `cuts`, and which of those to cut again."""
    # A cell without a value is cut too: there may be values within it.
    fitness, most = jnp.minimum(cells.fitness, np.finfo(np.float64).max), len(cells.fitness)
    lowest = jnp.full(len(cuts), jnp.inf).at[cells.cuts].min(fitness, mode="drop")
    is_best = fitness == lowest.at[cells.cuts].get(mode="clip")
    row = jnp.where(is_best, jnp.arange(most, dtype=jnp.int32), most - 1)
    cell = jnp.full(len(cuts), most - 1, jnp.int32).at[cells.cuts].min(row, mode="drop")
    return cell, lowest < jnp.where(cuts < cuts[:, None], lowest, jnp.inf).min(axis=1)


def _thirds(cuts: np.ndarray, is_free: jax.Array) -> jax.Array:
    """Return how far the next cut puts a new centre from the old. It skips fixed variables."""
    rounds, turn = jnp.divmod(cuts, jnp.maximum(is_free.sum(), 1))
    is_cut = is_free & (running_count(is_free) - 1 == turn[:, None])
    return is_cut * rows(jnp.asarray(3.0 ** -(cuts + 1)), rounds)[:, None]
