"""The first phase of `Auto`: L-SRTDE on all variables, then on each separable group in turn."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.cmaes import in_unit_box
from jaxmh.algorithms.grouping import find_groups, probes
from jaxmh.algorithms.lsrtde import LSRTDE, Mutation
from jaxmh.algorithms.quasi_newton import LONGEST_DESCENT
from jaxmh.algorithms.rdex import jittered
from jaxmh.engine import Evaluate, Population, State
from jaxmh.engine.arrays import once, pick, running_count

MOST_FOR_CMA, MOST_FOR_DESCENT = 300, 2000  # variables, for the phases that follow
_MOST_FOR_GROUPING = 200  # the probes grow with their square

_LEAST_BUDGET, _RESERVE = 700, 400  # per variable: to run at all, and kept for the next phase
_MOST_SHARE, _DESCENT_SHARE = 0.95, 0.5  # of the budget
_PROBE_SHARE, _LEAST_JOINT_SHARE = 0.02, 0.6  # of this phase
LEAST_FIRST_SIZE, _LAST_SIZE = 24, 8
_JITTER_RATE, _JITTER_SCALE = 0.4, 5e-4  # RDEx's, with the scale as a share of the range
_SETTLED = 1e-12  # relative spread of the best points' values


class Episode(NamedTuple):
    """One run of L-SRTDE, with the other variables held at the best point."""

    groups: jax.Array  # each variable's label
    group: jax.Array  # the label that is free, or -1 for all
    begin: jax.Array  # in evaluations
    end: jax.Array
    first_size: jax.Array
    length: jax.Array  # of the episode of each variable's group

    @property
    def free(self) -> jax.Array:
        return (self.group < 0) | (self.groups == self.group)


class Episodes(LSRTDE):
    """L-SRTDE sized to the budget, which starts afresh on each group of variables."""

    compiles_in_haste = True  # another phase follows

    def default_size(self, dim: int) -> float:
        return max(20 * dim, 60)

    def allowance(self, budget: jax.Array, dim: int) -> jax.Array:
        """How many evaluations this phase gets."""
        if dim > MOST_FOR_DESCENT:
            return jnp.float64(budget)
        if dim > MOST_FOR_CMA:
            kept = jnp.minimum(_DESCENT_SHARE * budget, LONGEST_DESCENT * dim)
            return budget - jnp.where(kept > 2 * dim, kept, 0)
        allowance = jnp.minimum(_MOST_SHARE * budget, budget - _RESERVE * dim)
        return jnp.where(budget >= _LEAST_BUDGET * dim, allowance, 0)

    def first_rows(self, budget: jax.Array, dim: int) -> jax.Array | int:
        return 0 if _is_probed(dim) else self._sample_size(budget, dim)

    def _sample_size(self, budget: jax.Array, dim: int) -> jax.Array:
        size = _size_for(self.allowance(budget, dim), dim, self.first_size(dim))
        return jnp.minimum(size, affordable_sample(budget)).astype(jnp.int32)

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        rows, dim = state.population.position.shape
        allowance, groups = self.allowance(state.budget, dim), jnp.zeros(dim, jnp.int32)
        sampled = self._sample_size(state.budget, dim)
        if _is_probed(dim):
            affordable = probes(dim) <= _PROBE_SHARE * allowance
            state, groups = find_groups(
                key, state, evaluate, jnp.arange(rows) < sampled, affordable
            )
        state = super().init(key, state, evaluate)
        # The more evenly the variables split, the less is spent on all of them at once.
        members = (groups == groups[:, None]).sum(axis=1).astype(jnp.float64)
        joint = allowance * (1 - (1 - _LEAST_JOINT_SHARE) * (1 - (members.max() / dim) ** 2))
        size = jnp.minimum(_size_for(joint, dim, rows), sampled)
        rest = jnp.where(groups.any(), allowance - joint, allowance)
        length = rest * members**1.5 / jnp.sqrt(members).sum()  # large groups are harder
        episode = Episode(groups, jnp.int32(-1), jnp.float64(0), joint, size, length)
        return state._replace(memory=state.memory._replace(size=sampled, extra=episode))

    def planned_size(self, state: State) -> jax.Array:
        episode = state.memory.extra
        spent = (state.evaluations - episode.begin) / jnp.maximum(episode.end - episode.begin, 1)
        size = episode.first_size + (_LAST_SIZE - episode.first_size) * spent.clip(0, 1)
        return jnp.minimum(size, state.memory.size)

    def _episode_is_over(self, state: State) -> jax.Array:
        top = state.memory.top.fitness
        spread = top[jnp.minimum(state.memory.size, len(top)) - 1] - top[0]
        settled = jnp.isfinite(spread) & (spread <= _SETTLED * jnp.abs(top[0]))
        return settled | (state.evaluations >= state.memory.extra.end)

    def has_work(self, budget: int, dim: int) -> bool:
        return dim > MOST_FOR_CMA or budget >= _LEAST_BUDGET * dim

    def hands_over(self, state: State) -> jax.Array | bool:
        if self._next_rows:
            return self._episode_is_over(state) | super().hands_over(state)
        if len(state.lower) > MOST_FOR_DESCENT:
            return False
        spent = state.evaluations >= self.allowance(state.budget, len(state.lower))
        return spent | (self._episode_is_over(state) & ~state.memory.extra.groups.any())

    @staticmethod
    def lead(state: State) -> tuple[jax.Array, jax.Array]:
        """Return where to go on, in the unit box, and with what step: the best few's spread."""
        top = state.memory.top.position
        best, points = in_unit_box(state, state.best.position), in_unit_box(state, top)
        few = jnp.arange(len(points)) < (state.memory.size // 2).clip(2, 12)
        step = jnp.sqrt(few @ ((points - best) ** 2).mean(axis=1) / few.sum())
        # The best of a random sample says little; the mean of its better half says more.
        return jnp.where(state.iteration == 0, few @ points / few.sum(), best), step

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_restart, key_step = jax.random.split(key)
        if not self._next_rows:
            restarted = self._on_next_group(key_restart, state)
            is_over = once(self._episode_is_over(state), state.population)
            population, memory = pick(is_over, restarted, state[:2])
            state = state._replace(population=population, memory=memory)
        return super().step(key_step, state, evaluate)

    def _on_next_group(self, key: jax.Array, state: State) -> tuple[Population, tuple]:
        """Scatter the next group's variables. The rows have no values, so all trials succeed."""
        old, (rows, dim) = state.memory.extra, state.population.position.shape
        later = (old.groups == jnp.arange(dim)) & (old.groups > old.group)
        episode = old._replace(group=later.argmax().astype(jnp.int32))  # 0 after the last
        count, begin = episode.free.sum(), state.evaluations.astype(jnp.float64)
        end = jnp.minimum(begin + old.length[episode.group], self.allowance(state.budget, dim))
        size = _size_for(jnp.maximum(end - begin, 0), count, self.widths(dim)[-1])
        episode = episode._replace(begin=begin, end=end, first_size=size)

        (share,) = draws.uniforms(key, (rows, dim), 1)
        scattered = state.lower + share * (state.upper - state.lower)
        x = jnp.where(episode.free, scattered, state.best.position)
        population = Population(x, jnp.full_like(state.population.fitness, jnp.inf))
        return population, self.first_memory(population, size)._replace(extra=episode)

    def crossed(
        self, state: State, coin: jax.Array, forced: jax.Array, rate: jax.Array
    ) -> tuple[jax.Array, jax.Array]:
        free = state.memory.extra.free
        place = running_count(free)
        is_forced = place == 1 + draws.index_below(forced, place[-1])
        return free & ((coin <= rate) | is_forced), place[-1]

    def cross(
        self, key: jax.Array, state: State, parent: jax.Array, mutation: Mutation
    ) -> tuple[jax.Array, jax.Array]:
        key_cross, key_jitter = jax.random.split(key)
        scale = _JITTER_SCALE * (state.upper - state.lower) * state.memory.extra.free
        parent = jittered(key_jitter, parent, _JITTER_RATE, scale)
        return super().cross(key_cross, state, parent, mutation)


class LastEpisodes(Episodes):
    """They carry on with the last episode, and spend whatever is left of the budget."""

    def allowance(self, budget: jax.Array, dim: int) -> jax.Array:
        return jnp.float64(budget)

    def take_over(self, key: jax.Array, state: State) -> State:
        episode, budget = state.memory.extra, jnp.float64(state.budget)
        episode = episode._replace(end=budget, length=jnp.full_like(episode.length, budget))
        return state._replace(memory=state.memory._replace(extra=episode))

    def hands_over(self, state: State) -> bool:
        return False


def affordable_sample(budget: jax.Array) -> jax.Array:
    return budget // 10 + 4


def _is_probed(dim: int) -> bool:
    return 1 < dim <= _MOST_FOR_GROUPING


def _size_for(evaluations: jax.Array, dim: jax.Array | int, most: int) -> jax.Array:
    """20 D rows for 10,000 D evaluations, as L-SRTDE has. Less time needs fewer."""
    size = 20 * dim * (evaluations / (_MOST_SHARE * 10_000 * dim)) ** 0.7
    return jnp.clip(size, LEAST_FIRST_SIZE, most).astype(jnp.int32)
