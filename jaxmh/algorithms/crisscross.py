"""Horizontal and vertical crossover, as a strategy around any algorithm."""

import dataclasses

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import inverse, keep_better
from jaxmh.engine import Algorithm, Evaluate, Space, State, bounded, static
from jaxmh.engine.arrays import rows


class Crisscross(Algorithm):
    """After each step of `base`, cross pairs of individuals, then pairs of coordinates.

    Source: Meng, Chen, Yin and Chen (2014), doi:10.1016/j.knosys.2014.05.004, as the ECPO
    paper uses it. With ``vertical="single"`` each individual changes one coordinate of its own
    choice. With ``"pairs"`` all share one pairing, each pair being active at `pair_rate`.

    Evaluations per step: those of `base`, and 2N.

    Departures: a child wins a tie with its parent.
    """

    base: Algorithm
    vertical: str = static("single", choices=("single", "pairs"))
    pair_rate: float = bounded(0.6, low=0, high=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.base, Algorithm):
            raise ValueError(f"base must be an algorithm such as PSO(), not {self.base!r}")

    @property
    def name(self) -> str:
        return f"crisscross-{self.base.name}"

    @property
    def binary(self) -> bool:  # type: ignore[override]
        return self.base.binary

    def sample(self, key: jax.Array, space: Space) -> jax.Array:
        return self.base.sample(key, space)

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        return self.base.init(key, state, evaluate)

    def search_space(self, space: Space) -> Space:
        return self.base.search_space(space)

    def stages(self, space: Space, *, narrowing: bool) -> tuple[Algorithm, ...]:
        bases = self.base.stages(space, narrowing=narrowing)
        return tuple(dataclasses.replace(self, base=base) for base in bases)

    def hands_over(self, state: State) -> jax.Array | bool:
        return self.base.hands_over(state)

    def take_over(self, key: jax.Array, state: State) -> State:
        return self.base.take_over(key, state)

    def first_rows(self, budget: jax.Array, dim: int) -> jax.Array | int | None:
        return self.base.first_rows(budget, dim)

    def live_rows(self, state: State) -> jax.Array | None:
        return self.base.live_rows(state)

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_base, key_horizontal, key_vertical = jax.random.split(key, 3)
        state = self.base.step(key_base, state, evaluate)
        n, dim = state.population.position.shape
        if n > 1:
            state = self._horizontal(key_horizontal, state, evaluate)
        if dim > 1:
            state = self._vertical(key_vertical, state, evaluate)
        return state

    def _horizontal(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_pairs, key_mix = jax.random.split(key)
        x = state.population.position
        live = self.live_rows(state)
        partner, _ = _pairing(key_pairs, len(x), live)
        share, stretch = draws.uniforms(key_mix, x.shape, 2)
        other = rows(x, partner)
        child = other + (share + 2 * stretch - 1) * (x - other)  # Eq. 6 and 7
        paired = partner != jnp.arange(len(x)) if len(x) % 2 or live is not None else None
        return keep_better(*evaluate(state, child, paired), ties=True)

    def _vertical(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_pairs, key_active, key_mix = jax.random.split(key, 3)
        x, lower, span = state.population.position, state.lower, state.upper - state.lower
        n, dim = x.shape
        if self.vertical == "single":
            first, offset, share = draws.uniforms(key_mix, (n, 1), 3)
            first = draws.index_below(first, dim)
            source = (first + 1 + draws.index_below(offset, dim - 1)) % dim
            changes = jnp.arange(dim) == first
            donor = jnp.take_along_axis(x, source, axis=1)
        else:
            source, leads = _pairing(key_pairs, dim)
            (coin,) = draws.uniforms(key_active, (dim,), 1)
            (share,) = draws.uniforms(key_mix, x.shape, 1)
            changes = leads & (coin < self.pair_rate)
            donor = x[:, source]
        # Eq. 8 mixes coordinates scaled to [0, 1].
        unit_donor = (donor - lower[source]) / jnp.where(span > 0, span, 1)[source]
        child = jnp.where(changes, share * x + (1 - share) * (lower + unit_donor * span), x)
        live = self.live_rows(state)
        alive = None if live is None else jnp.arange(n) < live
        return keep_better(*evaluate(state, child, alive), ties=True)


def _pairing(key: jax.Array, n: int, live: jax.Array | None = None) -> tuple[jax.Array, jax.Array]:
    """Return each item's random partner, and which items lead a pair.

    The odd one out is its own partner, and so is every item after the first `live`.
    """
    place = draws.permutation(key, n) if live is None else draws.permutation(key, n, live)
    partner_place = jnp.where((place | 1) < (n if live is None else live), place ^ 1, place)
    return rows(inverse(place), partner_place), place < partner_place
