"""Exhaustive search."""

import jax
import jax.numpy as jnp

from jaxmh.engine import Algorithm, Evaluate, Space, State, static


class Exhaustive(Algorithm):
    """Every non-empty subset once, the smaller ones first, until the budget runs out.

    Source: Gosper's successor rule, item 175 of HAKMEM (1972). With D features, a budget of
    2^D - 1 finds the optimum, and one of D (D + 1) / 2 the best subset of at most two.

    Evaluations per step: N.

    Departures: none.
    """

    binary = True

    population_size: int = static(256, low=1)

    def sample(self, key: jax.Array, space: Space) -> jax.Array:
        count = min(self.population_size, 2**space.dim - 1)
        return _following(jnp.zeros(space.dim, bool), count)[0].astype(float)

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        x = state.population.position > 0.5
        state, batch = evaluate(state, *_following(x[-1], len(x)))
        return state._replace(population=batch)


def _following(last: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
    """Return the `count` subsets after `last`, padded with the full set, and which are real."""

    def more(carry: tuple[jax.Array, ...]) -> jax.Array:
        row, subset, _ = carry
        return (row < count) & ~subset.all()

    def append(carry: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
        row, subset, batch = carry
        subset = _successor(subset)
        return row + 1, subset, batch.at[row].set(subset)

    start: tuple[jax.Array, ...] = jnp.int32(0), last, jnp.ones((count, len(last)), bool)
    filled, _, batch = jax.lax.while_loop(more, append, start)
    return batch, jnp.arange(count) < filled


def _successor(subset: jax.Array) -> jax.Array:
    """Move the top of the lowest run of bits up by one, and the rest of that run to the start."""
    index, first = jnp.arange(len(subset)), subset.argmax()
    gaps = (index > first) & ~subset
    gap = gaps.argmax()
    same_size = jnp.where(index > gap, subset, (index == gap) | (index < gap - first - 1))
    return jnp.where(gaps.any() & subset.any(), same_size, index <= subset.sum())
