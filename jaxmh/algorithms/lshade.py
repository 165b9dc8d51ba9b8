"""Success-history adaptive DE with a shrinking population."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import binomial_mask, fittest, keep_better
from jaxmh.algorithms.shrinking import Shrinking, gains, lehmer_mean, positive_cauchy, remember
from jaxmh.engine import Evaluate, State, bounded, static
from jaxmh.engine.arrays import rows, running_count

TERMINAL = -1.0  # in a memory slot: use the crossover rate 0


class History(NamedTuple):
    size: jax.Array
    scales: jax.Array  # M_F
    rates: jax.Array  # M_CR
    slot: jax.Array  # k
    archive: jax.Array
    archived: jax.Array


class Controls(NamedTuple):
    """One value per individual."""

    scale: jax.Array  # F
    rate: jax.Array  # CR
    pull: jax.Array  # the factor on the step towards a leader
    leader: jax.Array  # pbest


class LSHADE(Shrinking):
    """DE that steps towards one of the best, and learns its settings from their successes.

    Source: Tanabe and Fukunaga (2014), doi:10.1109/CEC.2014.6900380, winner of CEC 2014, with
    the settings of their corrected release 1.0.1. The population starts at 18 D.

    Evaluations per step: the current population size.

    Departures: none.
    """

    label = "l-shade"

    leader_share: float = bounded(0.11, low=0, high=1)  # p
    first_scale: float = bounded(0.5, low=0, high=1)
    first_rate: float = bounded(0.5, low=0, high=1)
    memory_size: int = static(5, low=1)  # H
    archive_ratio: float = static(1.4, low=0.25)

    def default_size(self, dim: int) -> float:
        return 18 * dim

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        n, dim = state.population.position.shape
        history = History(
            size=jnp.int32(n),
            scales=jnp.full(self.memory_size, self.first_scale, jnp.float64),
            rates=jnp.full(self.memory_size, self.first_rate, jnp.float64),
            slot=jnp.int32(0),
            archive=jnp.zeros((round(self.archive_ratio * n), dim)),
            archived=jnp.int32(0),
        )
        return state._replace(memory=history)

    def take_over(self, key: jax.Array, state: State) -> State:
        state = super().take_over(key, state)
        archive = state.memory.archive[: round(self.archive_ratio * len(state.population.fitness))]
        return state._replace(memory=state.memory._replace(archive=archive))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_controls, key_partners, key_cross, key_archive = jax.random.split(key, 4)
        width = len(state.population.fitness)
        me = jnp.arange(width, dtype=jnp.int32)

        # Shrink: sort, so that the worst rows die, and cut off the archive's tail.
        size = jnp.floor(self.planned_size(state) + 0.5).astype(jnp.int32)
        fitness = jnp.where(me < state.memory.size, state.population.fitness, jnp.inf)
        x, fitness = parents = fittest(width, state.population._replace(fitness=fitness))
        shrunk = size < self.first_size(x.shape[1])
        room = (self.archive_ratio * size + jnp.where(shrunk, 1e-9, 0.5)).astype(jnp.int32)
        room = jnp.minimum(room, len(state.memory.archive))
        history = state.memory._replace(
            size=size, archived=jnp.minimum(state.memory.archived, room)
        )
        state = state._replace(population=parents, memory=history)

        scale, rate, pull, leader = self.controls(key_controls, state)
        first, second, forced = draws.uniforms(key_partners, (width,), 3)
        plus = draws.index_except(first, size, me)
        minus = draws.index_except(second, size + history.archived, me, plus)
        pool = jnp.concatenate([x, history.archive])
        gap = rows(x, plus) - rows(pool, jnp.where(minus < size, minus, minus - size + width))
        mutant = x + pull[:, None] * (rows(x, leader) - x) + scale[:, None] * gap
        mutant = jnp.where(mutant < state.lower, (state.lower + x) / 2, mutant)
        mutant = jnp.where(mutant > state.upper, (state.upper + x) / 2, mutant)
        (coin,) = draws.uniforms(key_cross, x.shape, 1)
        crossed = binomial_mask(coin, forced[:, None], rate[:, None])
        state, trial = evaluate(state, jnp.where(crossed, mutant, x), me < size)

        success = trial.fitness < fitness
        weights, learns = gains(fitness, trial.fitness, success), success.any()
        new_scale = self.blend(history.scales[history.slot], lehmer_mean(scale, weights, 0.5))
        new_rate = self.blend(history.rates[history.slot], lehmer_mean(rate, weights, TERMINAL))
        history = _archive(key_archive, history, x, success, room)._replace(
            scales=remember(history.scales, history.slot, new_scale, learns),
            rates=remember(history.rates, history.slot, new_rate, learns),
            slot=(history.slot + learns) % self.memory_size,
        )
        return keep_better(state._replace(memory=history), trial, ties=True)

    def controls(self, key: jax.Array, state: State) -> Controls:
        """Draw each individual's settings. The population is sorted."""
        scale, rate, lot = self.draw(key, state, state.memory.scales, state.memory.rates)
        leader = draws.index_below(lot, leader_count(self.leader_share, state.memory.size))
        return Controls(scale, rate, scale, leader)

    def draw(
        self, key: jax.Array, state: State, scales: jax.Array, rates: jax.Array
    ) -> tuple[jax.Array, jax.Array, jax.Array]:
        """Return F and CR around a random slot's means, and a uniform to pick a leader with."""
        key_uniform, key_normal = jax.random.split(key)
        shape = state.population.fitness.shape
        slot, share, lot = draws.uniforms(key_uniform, shape, 3)
        slot = draws.index_below(slot, self.memory_size)
        rate = jnp.clip(rates[slot] + 0.1 * draws.normal(key_normal, shape), 0, 1)
        return positive_cauchy(share, scales, slot), jnp.where(rates[slot] < 0, 0, rate), lot

    def blend(self, old: jax.Array, new: jax.Array) -> jax.Array:
        """Return what a memory slot becomes."""
        return new


def leader_count(share: jax.Array | float, size: jax.Array) -> jax.Array:
    return jnp.maximum(2, jnp.floor(share * size + 0.5).astype(jnp.int32))


def _archive(
    key: jax.Array, history: History, x: jax.Array, success: jax.Array, room: jax.Array
) -> History:
    """Append the displaced parents while there is room, then let them overwrite at random."""
    (lot,) = draws.uniforms(key, success.shape, 1)
    place = history.archived + running_count(success) - 1
    place = jnp.where(place < room, place, draws.index_below(lot, room))
    source = jnp.full(len(history.archive), -1, jnp.int32)
    source = source.at[place].max(jnp.where(success, jnp.arange(len(x), dtype=jnp.int32), -1))
    archive = jnp.where(source[:, None] < 0, history.archive, rows(x, source.clip(0)))
    archived = jnp.minimum(history.archived + success.sum(dtype=jnp.int32), room)
    return history._replace(archive=archive, archived=archived)
