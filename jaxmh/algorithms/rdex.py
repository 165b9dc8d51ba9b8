"""RDEx."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.lsrtde import LSRTDE, Mutation
from jaxmh.algorithms.operators import choose, inverse, members
from jaxmh.algorithms.shrinking import cauchy, gains, lehmer_mean, positive_cauchy, remember
from jaxmh.engine import Evaluate, Population, State, bounded
from jaxmh.engine.arrays import rows

_FIRST_SHARE = 0.7


class Records(NamedTuple):
    scales: jax.Array  # M_F
    ordered_share: jax.Array  # q
    was_ordered: jax.Array  # of the last trial aimed at each slot
    last_fitness: jax.Array


class RDEx(LSRTDE):
    """L-SRTDE with Cauchy jitter and, late in the run, a mutation ordered by fitness.

    Source: Tao and others (2025), the winning entry of CEC 2025, following the behaviour of
    their program, which differs from its report. The population starts at 18 D. The jitter's
    scale is absolute and suits a box of ±100: scale it to yours.

    Evaluations per step: the current population size.

    Departures: those of L-SRTDE. Jittered coordinates are clipped to the box, which the
    program lets them leave.
    """

    compiles_in_haste = True  # its step is the largest

    jitter_rate: float = bounded(0.4, low=0, high=1)
    jitter_scale: float = bounded(0.1, low=0)
    ordered_from: float = bounded(0.7, low=0, high=1)  # progress

    def default_size(self, dim: int) -> float:
        return 18 * dim

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        state = super().init(key, state, evaluate)
        n = len(state.population.fitness)
        records = Records(
            jnp.ones(self.memory_size),
            jnp.float64(_FIRST_SHARE),
            jnp.zeros(n, bool),
            jnp.full(n, jnp.inf, jnp.float64),
        )
        return state._replace(memory=state.memory._replace(extra=records))

    def take_over(self, key: jax.Array, state: State) -> State:
        state, old = super().take_over(key, state), state.memory.extra
        records = old._replace(
            was_ordered=old.was_ordered[: self._rows], last_fitness=old.last_fitness[: self._rows]
        )
        return state._replace(memory=state.memory._replace(extra=records))

    def mutate(self, key: jax.Array, state: State, ranking: jax.Array) -> Mutation:
        key_standard, key_uniform, key_rate = jax.random.split(key, 3)
        standard = super().mutate(key_standard, state, ranking)
        front, memory, size = state.population, state.memory, state.memory.size
        coin, lead, first, second, slot, share = draws.uniforms(key_uniform, ranking.shape, 6)
        slots = jnp.arange(len(ranking), dtype=jnp.int32)
        progress = (state.evaluations + slots) / state.budget
        ordered = (progress >= self.ordered_from) & (coin < memory.extra.ordered_share)

        count = jnp.maximum(2, (0.17 * size * (1 - progress / 2)).astype(jnp.int32))
        leader = _linear_rank(lead, count, standard.target)
        rank_of = inverse(jnp.where(slots < size, ranking, slots))
        plus = rows(ranking, _linear_rank(first, size, rows(rank_of, leader)))
        minus = _linear_rank(second, size, jnp.minimum(leader, plus), jnp.maximum(leader, plus))
        trio = [members(memory.top, leader), members(front, plus), members(memory.top, minus)]
        for k in (0, 1, 0):  # a stable sort of three
            a, b = trio[k : k + 2]
            trio[k : k + 2] = (
                choose(b.fitness < a.fitness, b, a),
                choose(b.fitness < a.fitness, a, b),
            )
        best, middle, worst = (point.position for point in trio)

        slot = draws.index_below(slot, self.memory_size + 1)
        scale = positive_cauchy(share, jnp.append(memory.extra.scales, 0.9), slot)
        rate = jnp.append(memory.rates, 0.9)[slot] + 0.1 * draws.normal(key_rate, ranking.shape)
        parent = rows(front.position, standard.target)
        mutant = parent + scale[:, None] * (best - parent + middle - worst)
        return Mutation(
            standard.target,
            jnp.where(ordered[:, None], mutant, standard.mutant),
            jnp.where(ordered, scale, standard.scale),
            jnp.where(ordered, rate.clip(0, 1), standard.rate),
            ordered,
        )

    def cross(
        self, key: jax.Array, state: State, parent: jax.Array, mutation: Mutation
    ) -> tuple[jax.Array, jax.Array]:
        key_cross, key_jitter = jax.random.split(key)
        parent = jittered(key_jitter, parent, self.jitter_rate, self.jitter_scale)
        return super().cross(key_cross, state, parent, mutation)

    def learn(
        self,
        state: State,
        mutation: Mutation,
        trial: Population,
        weights: jax.Array,
        any_success: jax.Array,
    ) -> Records:
        memory, old = state.memory, state.memory.extra
        slots = jnp.arange(len(weights), dtype=jnp.int32)
        live = slots < memory.size
        last = jnp.full_like(slots, -1).at[mutation.target].max(jnp.where(live, slots, -1))
        was_ordered = jnp.where(last < 0, old.was_ordered, mutation.kind[last])
        last_fitness = jnp.where(last < 0, old.last_fitness, trial.fitness[last])

        gain = gains(state.population.fitness, last_fitness, live)
        ordered, standard = gain @ was_ordered, gain @ ~was_ordered
        share = jnp.where((ordered > 0) & (standard > 0), ordered / gain.sum(), _FIRST_SHARE)
        scale = lehmer_mean(mutation.scale, weights, 1.0)
        scales = remember(old.scales, memory.slot, scale, any_success)
        return Records(scales, share, was_ordered, last_fitness)


def jittered(key: jax.Array, x: jax.Array, rate: float, scale: jax.Array | float) -> jax.Array:
    """Add Cauchy noise to all coordinates of a share `rate` of the rows."""
    key_coin, key_noise = jax.random.split(key)
    (coin,) = draws.uniforms(key_coin, (len(x), 1), 1)
    (noise,) = draws.uniforms(key_noise, x.shape, 1)
    return x + jnp.where(coin < rate, scale * cauchy(noise), 0)


def _linear_rank(uniform: jax.Array, count: jax.Array, *barred: jax.Array) -> jax.Array:
    """Draw a rank r below `count`, with weight ``count - r``. `barred` must ascend."""

    def mass_before(rank: jax.Array) -> jax.Array:
        return rank * (count + (1.0 - rank) / 2)

    gaps = [jnp.maximum(count - rank, 0).astype(jnp.float64) for rank in barred]
    mass = uniform * (mass_before(count.astype(jnp.float64)) - sum(gaps))
    for rank, gap in zip(barred, gaps, strict=True):
        mass += jnp.where(mass >= mass_before(rank.astype(jnp.float64)), gap, 0)
    middle = count.astype(jnp.float64) + 0.5
    return (middle - jnp.sqrt(middle**2 - 2 * mass)).astype(jnp.int32).clip(0, count - 1)
