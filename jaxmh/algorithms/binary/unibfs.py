"""UniBFS, a local search that reaches small subsets of many features quickly."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import fittest, inverse, keep_better
from jaxmh.engine import Algorithm, Evaluate, Space, State, bounded, static

_PRUNED_SHARE = 0.01


class Chain(NamedTuple):
    places: jax.Array  # (filters, dim): each feature's place in each ranking, from 1
    stalled: jax.Array  # steps without a gain
    pruning: jax.Array  # pruning steps still to make


class UniBFS(Algorithm):
    """One subset that gains a single feature, or loses a random share of its features.

    Source: Ahadzadeh and others (2024), as in the authors' program. If the space holds filter
    rankings, as a `SelectionProblem`'s does (Fisher score and ReliefF), the search starts from
    the best of their prefixes, and half of its additions come from the top of one of them.

    Evaluations per step: 1.

    Departures: an addition is always a feature that is not selected yet, and a pruning step
    that would empty the subset adds one instead.
    """

    binary = True
    population_size = 1

    seeded: bool = static(True)  # use the space's rankings
    add_rate: float = bounded(0.2, low=0, high=1)
    longest_prefix: int = bounded(200, low=1)
    shortlist: int = bounded(100, low=1)
    patience: int = bounded(500, low=1)  # steps without a gain, and then steps of pruning
    pruning_size: int = bounded(50, low=0)  # only a larger subset is pruned
    unseeded_delay: int = bounded(2000, low=0)  # evaluations before stalling counts

    def sample(self, key: jax.Array, space: Space) -> jax.Array:
        coins = space.sample(key, 1)
        rankings = getattr(space, "rankings", None)
        if rankings is None or not self.seeded:
            return coins
        # 1 / place is above one half for the first feature alone. So each row stands for its
        # ranking's shortest prefix, and it hands the whole ranking on to `init`.
        return jnp.vstack([coins, 1 / (1.0 + jax.vmap(inverse)(rankings).astype(float))])

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        x, fitness = fittest(1, state.population)
        chain = Chain(jnp.round(1 / state.population.position[1:]), jnp.int64(0), jnp.int64(0))
        start = state.population._replace(position=(x > 0.5).astype(float), fitness=fitness)
        return state._replace(population=start, memory=chain)

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_choices, key_order, key_pruning = jax.random.split(key, 3)
        x, chain = state.population.position[0] > 0.5, state.memory
        filters, dim = chain.places.shape
        move, pivot, guided, ranking = draws.uniforms(key_choices, (), 4)
        clearing_order, adding_order = draws.uniforms(key_order, (dim,), 2)

        # The rank of a random feature's draw is uniform, as the number to clear must be.
        cleared = x & (clearing_order > clearing_order[draws.index_below(pivot, dim)])
        smaller = jnp.where(chain.pruning > 0, _pruned(key_pruning, x), cleared)
        if filters:
            shortlisted = chain.places[draws.index_below(ranking, filters)] <= self.shortlist
            adding_order += (guided < 0.5) & shortlisted
        larger = x.at[jnp.where(x, -1, adding_order).argmax()].set(True)
        adds = ((move < self.add_rate) & (chain.pruning == 0)) | ~smaller.any()
        candidate = jnp.where(adds, larger, smaller)

        counts = state.evaluations >= self.unseeded_delay
        if filters:
            length = 2 + state.iteration // filters
            counts = length > jnp.minimum(self.longest_prefix, dim)
            prefix = chain.places[state.iteration % filters] <= length
            candidate = jnp.where(counts, candidate, prefix)

        state, trial = evaluate(state, candidate[None])
        gained = trial.fitness[0] < state.population.fitness[0]
        state = keep_better(state, trial, ties=counts if filters else True)
        stalled = jnp.where(gained | ~counts | (chain.pruning > 0), 0, chain.stalled + 1)
        prunes = (stalled > self.patience) & (state.population.position.sum() > self.pruning_size)
        pruning = jnp.where(prunes, self.patience, jnp.maximum(chain.pruning - 1, 0))
        return state._replace(memory=Chain(chain.places, stalled, pruning))


def _pruned(key: jax.Array, x: jax.Array) -> jax.Array:
    """Clear up to one in a hundred of the set bits, drawn with replacement."""
    size, most = x.sum(), math.ceil(_PRUNED_SHARE * len(x))
    victim, count = draws.uniforms(key, (most,), 2)
    victim = jnp.searchsorted(x.cumsum(), draws.index_below(victim, size) + 1)
    drawn = jnp.arange(most) <= draws.index_below(count[0], jnp.ceil(_PRUNED_SHARE * size))
    return x.at[jnp.where(drawn, victim, len(x))].set(False, mode="drop")
