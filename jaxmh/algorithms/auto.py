"""The default: L-SRTDE finds a valley, and CMA-ES goes to the bottom of it."""

import dataclasses

import jax
import jax.numpy as jnp

from jaxmh.algorithms.binary.chc import CHC
from jaxmh.algorithms.binary.unibfs import UniBFS
from jaxmh.algorithms.cmaes import CMAES, in_unit_box, unfold
from jaxmh.algorithms.gaussian import gaussian
from jaxmh.algorithms.lsrtde import LSRTDE, Mutation
from jaxmh.algorithms.rdex import jittered
from jaxmh.engine import Algorithm, Population, Space, State, bounded

_MOST_FOR_COVARIANCE = 300  # variables; beyond, adapting a full matrix is too slow to pay
_MOST_FOR_CHC = 100  # bits


class Auto(Algorithm):
    """L-SRTDE sized to the budget, then CMA-ES from its best points, with restarts.

    Source: our own design, which looks only at the dimension and the budget. Below about 300
    evaluations per variable it is all CMA-ES, and above 300 variables all L-SRTDE. On subsets it
    is CHC, or UniBFS above 100 features.

    Evaluations per step: those of the phase that it is in.

    Departures: L-SRTDE has RDEx's jitter, scaled to the box.
    """

    exploring_share: float = bounded(0.95, low=0, high=1)  # of a large budget
    size_factor: float = bounded(1.0, low=0)
    last_size: float = bounded(4.0, low=4)
    jitter_rate: float = bounded(0.4, low=0, high=1)
    jitter_scale: float = bounded(5e-4, low=0)  # of the range
    base_scale: float = 0.4
    scale_gain: float = 0.25
    scale_spread: float = 0.02
    rate_spread: float = 0.05
    greed: float = 7.0
    rank_pressure: float = 3.0
    all_cma_below: float = 300.0
    settled: float = 1e-12
    size_power: float = 0.7
    first_step: float = 0.3

    def search_space(self, space: Space) -> Space:
        return space.for_bits()

    def stages(self, space: Space, *, narrowing: bool) -> tuple[Algorithm, ...]:
        if space.binary:
            return (CHC() if space.dim <= _MOST_FOR_CHC else UniBFS(),)
        settings = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        exploring = _Explore(**settings).stages(space, narrowing=narrowing)
        if space.dim > _MOST_FOR_COVARIANCE:
            return exploring
        return *exploring, *_Descend(first_step=self.first_step).stages(space, narrowing=narrowing)


class _Explore(LSRTDE):
    exploring_share: float
    size_factor: float
    last_size: float
    jitter_rate: float
    jitter_scale: float
    all_cma_below: float
    settled: float
    size_power: float
    first_step: float

    def default_size(self, dim: int) -> float:
        return max(20 * dim, 60)

    def allowance(self, budget: jax.Array, dim: int) -> jax.Array:
        """How many evaluations this phase gets."""
        if dim > _MOST_FOR_COVARIANCE:
            return budget
        plenty = budget / dim >= self.all_cma_below
        return jnp.where(plenty, jnp.minimum(self.exploring_share * budget, budget - 150 * dim), 0)

    def first_rows(self, budget: jax.Array, dim: int) -> jax.Array:
        # 20 D for 10,000 D evaluations, as L-SRTDE has; less time needs fewer.
        allowance = self.allowance(budget, dim)
        size = self.size_factor * 20 * dim * (allowance / (9500 * dim)) ** self.size_power
        least = jnp.where(allowance > 0, 20, jnp.minimum(20, budget // 10 + 1))
        return jnp.clip(size, least, self.first_size(dim)).astype(jnp.int32)

    def planned_size(self, state: State) -> jax.Array:
        dim = len(state.lower)
        spent = state.evaluations / jnp.maximum(self.allowance(state.budget, dim), 1)
        first = self.first_rows(state.budget, dim)
        return jnp.minimum(first + (self.last_size - first) * spent.clip(0, 1), state.memory.size)

    def hands_over(self, state: State) -> jax.Array:
        spent = state.evaluations >= self.allowance(state.budget, len(state.lower))
        top = state.memory.top.fitness
        worst = top[jnp.minimum(state.memory.size, len(top)) - 1]
        settled = worst - top[0] <= self.settled * jnp.abs(top[0])
        return spent | settled | super().hands_over(state)

    def cross(
        self, key: jax.Array, state: State, parent: jax.Array, mutation: Mutation
    ) -> tuple[jax.Array, jax.Array]:
        key_cross, key_jitter = jax.random.split(key)
        scale = self.jitter_scale * (state.upper - state.lower)
        parent = jittered(key_jitter, parent, self.jitter_rate, scale)
        return super().cross(key_cross, state, parent, mutation)


class _Descend(CMAES):
    def take_over(self, key: jax.Array, state: State) -> State:
        """Start at the best point, with steps as long as the spread of the best few."""
        top, batch = state.memory.top, self.batch_size(len(state.lower))
        centre = in_unit_box(state, state.best.position)
        counted = jnp.arange(len(top.fitness)) < jnp.maximum(state.memory.size, 4)
        spread = counted @ ((in_unit_box(state, top.position) - centre) ** 2).mean(axis=1)
        step = jnp.sqrt(spread / counted.sum()).clip(1e-9, self.first_step)
        population = Population(top.position[:batch], top.fitness[:batch])
        memory = self.strategy(key, gaussian(unfold(centre), step))
        return state._replace(population=population, memory=memory)
