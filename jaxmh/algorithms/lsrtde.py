"""Success-rate based DE with a shrinking population."""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import binomial_mask, choose, fittest, inverse, members, order
from jaxmh.algorithms.shrinking import FINAL_SIZE, Shrinking, gains, lehmer_mean, remember
from jaxmh.engine import Evaluate, Population, State, bounded, static
from jaxmh.engine.arrays import nth_set, once, rows, running_count
from jaxmh.engine.fastmath import exp, log2


class Successes(NamedTuple):
    """The population is the front X: the newest successes, in a ring."""

    size: jax.Array
    top: Population  # T: the best points so far, sorted
    pointer: jax.Array  # k
    success_rate: jax.Array  # SR
    rates: jax.Array  # M_CR
    slot: jax.Array
    extra: Any  # for subclasses


class Mutation(NamedTuple):
    """One row or value per trial."""

    target: jax.Array  # a slot of the front
    mutant: jax.Array
    scale: jax.Array  # F
    rate: jax.Array  # CR
    kind: Any = None  # for subclasses


class LSRTDE(Shrinking):
    """DE whose step size and greed follow the share of trials that succeed.

    Source: Stanovov and Semenkin (2024), "Success Rate-based Adaptive Differential Evolution
    L-SRTDE for CEC 2024 Competition", the winner, following the behaviour of their program.
    The population starts at 20 D.

    Evaluations per step: the current population size.

    Departures: a step's trials all read the front as it stood at the start of the step. The
    program's slips when the population shrinks, which lose a few successes, are not copied.
    """

    label = "l-srtde"

    base_scale: float = bounded(0.4, low=0)  # the mean of F when nothing succeeds
    scale_gain: float = 0.25
    scale_spread: float = bounded(0.02, low=0)
    rate_spread: float = bounded(0.05, low=0)
    rank_pressure: float = bounded(3.0, low=1e-6)
    leader_share: float = bounded(0.7, low=0, high=1)  # when nothing succeeds
    greed: float = bounded(7.0, low=0)
    memory_size: int = static(5, low=1)

    def default_size(self, dim: int) -> float:
        return 20 * dim

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        top = fittest(len(state.population.fitness), state.population)
        memory = self.first_memory(top, state.evaluations.astype(jnp.int32))
        return state._replace(population=top, memory=memory)

    def first_memory(self, top: Population, size: jax.Array) -> Successes:
        zero, rates = jnp.int32(0), jnp.ones(self.memory_size)
        return Successes(size, top, zero, jnp.float64(0.5), rates, zero, None)

    def take_over(self, key: jax.Array, state: State) -> State:
        top = jax.tree.map(lambda array: array[: self._rows], state.memory.top)
        return super().take_over(key, state)._replace(memory=state.memory._replace(top=top))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_mutate, key_cross = jax.random.split(key)
        state, ranking = self._shrink(state)
        front, memory = state.population, state.memory
        slots = jnp.arange(len(ranking), dtype=jnp.int32)
        live = slots < memory.size

        mutation = self.mutate(key_mutate, state, ranking)
        parents = members(front, mutation.target)
        x, realised_rate = self.cross(key_cross, state, parents.position, mutation)
        state, trial = evaluate(state, x, live)

        # Success number s overwrites slot k + s, not its own parent.
        success = (trial.fitness <= parents.fitness) & (trial.fitness < jnp.inf)
        count, turn = success.sum(dtype=jnp.int32), (slots - memory.pointer) % memory.size
        newcomers = members(trial, rows(nth_set(success), turn))
        winners = trial._replace(fitness=jnp.where(success, trial.fitness, jnp.inf))
        weights = gains(parents.fitness, trial.fitness, success)
        new_rate = (memory.rates[memory.slot] + lehmer_mean(realised_rate, weights, 1.0)) / 2
        memory = memory._replace(
            top=fittest(len(slots), memory.top, winners),
            pointer=(memory.pointer + count) % memory.size,
            success_rate=count.astype(jnp.float64) / memory.size,
            rates=remember(memory.rates, memory.slot, new_rate, count > 0),
            slot=(memory.slot + (count > 0)) % self.memory_size,
            extra=self.learn(state, mutation, trial, weights, count > 0),
        )
        population = choose(live & (turn < count), newcomers, front)
        return state._replace(population=population, memory=memory)

    def _shrink(self, state: State) -> tuple[State, jax.Array]:
        """Drop the front's worst rows, keeping its order. Also return its slots, best first."""
        front, memory = state.population, state.memory
        size = jnp.maximum(self.planned_size(state).astype(jnp.int32), FINAL_SIZE)
        ranking = order(
            jnp.where(jnp.arange(len(front.fitness)) < memory.size, front.fitness, jnp.inf)
        )
        stays = inverse(ranking) < size
        memory = memory._replace(size=size, pointer=memory.pointer % size)
        state = state._replace(population=members(front, nth_set(stays)), memory=memory)
        return state, rows(running_count(stays) - 1, ranking)

    def mutate(self, key: jax.Array, state: State, ranking: jax.Array) -> Mutation:
        key_uniform, key_scale, key_rate = jax.random.split(key, 3)
        x, memory, shape = state.population.position, state.memory, ranking.shape
        size, top = memory.size, memory.top.position
        own, lead, first, second, slot = draws.uniforms(key_uniform, shape, 5)

        target = draws.index_below(own, size)
        share = self.leader_share * jnp.exp(-self.greed * memory.success_rate)
        count = jnp.maximum(2, (share * size).astype(jnp.int32))
        leader = jnp.where(
            target < count, draws.index_except(lead, count, target), draws.index_below(lead, count)
        )
        plus = self._ranked_slot(first, ranking, size, leader)
        minus = draws.index_except(second, size, leader, plus)

        mean_scale = self.base_scale + self.scale_gain * jnp.tanh(5 * memory.success_rate)
        scale = jnp.clip(mean_scale + self.scale_spread * draws.normal(key_scale, shape), 0, 1)
        mean_rate = memory.rates[draws.index_below(slot, self.memory_size)]
        rate = jnp.clip(mean_rate + self.rate_spread * draws.normal(key_rate, shape), 0, 1)
        target, leader, plus, minus, scale, rate = once((target, leader, plus, minus, scale, rate))
        parent = rows(x, target)
        step = rows(top, leader) - parent + rows(x, plus) - rows(top, minus)
        return Mutation(target, parent + scale[:, None] * step, scale, rate)

    def _ranked_slot(
        self, uniform: jax.Array, ranking: jax.Array, size: jax.Array, barred: jax.Array
    ) -> jax.Array:
        """Draw a slot other than `barred`; rank r has the weight exp(-pressure r / size)."""
        decay, live = self.rank_pressure / size, jnp.arange(len(ranking)) < size
        barred_rank = rows(inverse(jnp.where(live, ranking, jnp.arange(len(ranking)))), barred)
        ahead = 1 - exp(-decay * barred_rank)
        gap = (1 - ahead) * -jnp.expm1(-decay)
        mass = uniform * (-jnp.expm1(-self.rank_pressure) - gap)
        mass += jnp.where(mass >= ahead, gap, 0)
        rank = (-math.log(2) * log2(1 - mass) / decay).astype(jnp.int32)
        return rows(ranking, rank.clip(0, size - 1))

    def cross(
        self, key: jax.Array, state: State, parent: jax.Array, mutation: Mutation
    ) -> tuple[jax.Array, jax.Array]:
        """Return the trials, and the share of each that came from its mutant."""
        key_coordinate, key_forced = jax.random.split(key)
        coin, fresh = draws.stored_pair(key_coordinate, parent.shape)
        (forced,) = draws.uniforms(key_forced, (len(parent), 1), 1)
        crossed, eligible = self.crossed(state, coin, forced, mutation.rate[:, None])
        inside = (state.lower <= mutation.mutant) & (mutation.mutant <= state.upper)
        mutant = jnp.where(
            inside, mutation.mutant, state.lower + fresh * (state.upper - state.lower)
        )
        taken = crossed.astype(jnp.float64) @ jnp.ones(parent.shape[1])
        return jnp.where(crossed, mutant, parent), taken / eligible

    def crossed(
        self, state: State, coin: jax.Array, forced: jax.Array, rate: jax.Array
    ) -> tuple[jax.Array, jax.Array | int]:
        """Return which coordinates come from the mutant, and how many in a row could."""
        return binomial_mask(coin, forced, rate), coin.shape[1]

    def learn(
        self,
        state: State,
        mutation: Mutation,
        trial: Population,
        weights: jax.Array,
        any_success: jax.Array,
    ) -> Any:
        """Return the next ``memory.extra``. The state has the front as the trials saw it."""
        return state.memory.extra
