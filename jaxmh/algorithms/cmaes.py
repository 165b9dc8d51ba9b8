"""The covariance matrix adaptation evolution strategy, with restarts."""

import dataclasses
import math
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.gaussian import Gaussian, adapt, gaussian
from jaxmh.algorithms.operators import ranks
from jaxmh.engine import Algorithm, Evaluate, Population, Space, State, bounded, static
from jaxmh.engine.arrays import only_if, pick

MAX_DIM = 2000
_HOST_BATCHES = 4  # more would save calls in large generations, but slow down small ones
_MOST_FOR_BATCHES = 100  # variables; beyond, a spare row costs more than it saves
_MOST_UNSORTED = 512  # rows in the largest generation
_MARGIN = 0.05  # of the range: how far from a bound the fold starts to bend


class Generation(NamedTuple):
    """A generation is gathered in batches, so that its size sets no shape."""

    z: jax.Array
    fitness: jax.Array
    filled: jax.Array
    size: jax.Array  # lambda


class Strategy(NamedTuple):
    key: jax.Array  # draws follow the evaluations, not the steps, so that both loops agree
    gaussian: Gaussian  # over the unit box, before folding
    generation: Generation
    record: jax.Array  # the lowest fitness since the last restart
    record_age: jax.Array  # in generations
    flat_age: jax.Array


class CMAES(Algorithm):
    """Samples a Gaussian that learns the landscape's shape, and restarts with twice the samples.

    Source: Hansen (2016), arXiv:1604.00772, with negative weights; restarts from Auger and Hansen
    (2005), doi:10.1109/CEC.2005.1554902. The first population is 4 + 3 ln D.

    Evaluations per step: the first population size, so later generations take several steps. A
    plain Python objective of up to 100 variables gets up to four times as many at once.

    Departures: C's Cholesky factor stands in for its symmetric root. Samples are folded into the
    box, smoothly, as the `cma` package does. The restart tolerances are relative. After
    `doublings` restarts the population starts small again.
    """

    label = "cma-es"

    population_size: int | None = static(None, low=4)  # type: ignore[assignment]
    first_step: float = bounded(0.3, low=1e-12)  # sigma, as a share of the range
    doublings: int = static(5, low=0, high=12)
    _batches: int = static(1)  # in a step

    def stages(self, space: Space, *, narrowing: bool) -> tuple[Self, ...]:
        one_at_a_time = narrowing or space.dim > _MOST_FOR_BATCHES
        batches = 1 if one_at_a_time else min(_HOST_BATCHES, 1 << self.doublings)
        return (dataclasses.replace(self, _batches=batches),)

    def batch_size(self, dim: int) -> int:
        if dim > MAX_DIM:
            raise ValueError(f"CMA-ES keeps a dim x dim matrix; its limit is {MAX_DIM:,} variables")
        return self.population_size or 4 + int(3 * math.log(dim))

    def sample(self, key: jax.Array, space: Space) -> jax.Array:
        return space.sample(key, self.batch_size(space.dim))

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        mean = unfold(in_unit_box(state, state.best.position))
        return state._replace(memory=self.strategy(key, gaussian(mean, self.first_step)))

    def strategy(self, key: jax.Array, start: Gaussian) -> Strategy:
        dim, zero = len(start.mean), jnp.int32(0)
        batch = self.batch_size(dim)
        most = batch << self.doublings
        generation = Generation(jnp.zeros((most, dim)), jnp.zeros(most), zero, jnp.int32(batch))
        return Strategy(
            jax.random.key_data(key), start, generation, jnp.float64(jnp.inf), zero, zero
        )

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        z, x, wanted = self.draw(key, state, state.memory)
        after, trial = evaluate(state, x, wanted if self._batches > 1 else None)
        charged, batch = after.evaluations - state.evaluations, len(state.population.fitness)
        strategy = self.gather(key, after, state.memory, z, trial.fitness, charged)
        population = Population(trial.position[:batch], trial.fitness[:batch])
        return after._replace(population=population, memory=strategy)

    def draw(self, key: jax.Array, state: State, old: Strategy) -> tuple[jax.Array, ...]:
        """Return standard normal rows, the points that they make, and which to evaluate."""
        dim, (key_sample, _) = len(state.lower), _own_keys(key, old)
        batch = self.batch_size(dim)

        def normal(number: jax.Array) -> jax.Array:
            return draws.normal(jax.random.fold_in(key_sample, number), (batch, dim))

        numbers = state.evaluations // batch + jnp.arange(self._batches)
        z = jax.vmap(normal)(numbers).reshape(-1, dim)
        unfolded = old.gaussian.mean + old.gaussian.step * z @ old.gaussian.root.T
        x = state.lower + (state.upper - state.lower) * fold(unfolded)
        return z, x, jnp.arange(len(x)) < old.generation.size

    def gather(
        self,
        key: jax.Array,
        state: State,
        old: Strategy,
        z: jax.Array,
        fitness: jax.Array,
        count: jax.Array,
    ) -> Strategy:
        """Add the first `count` rows to the generation, and learn from it if it is full."""
        write, filled = jax.lax.dynamic_update_slice_in_dim, old.generation.filled
        generation = old.generation._replace(
            z=write(old.generation.z, z, filled, 0),
            fitness=write(old.generation.fitness, fitness, filled, 0),
            filled=filled + count.astype(jnp.int32),
        )
        number = state.evaluations // self.batch_size(len(state.lower))
        key_restart = jax.random.fold_in(_own_keys(key, old)[1], number)
        return only_if(
            generation.filled >= generation.size,
            lambda strategy: self._learn(key_restart, strategy),
            old._replace(generation=generation),
        )

    def _learn(self, key: jax.Array, old: Strategy) -> Strategy:
        z, fitness, _, size = old.generation
        dim, sampled = z.shape[1], jnp.arange(len(z)) < size
        fitness = jnp.where(sampled, fitness, jnp.inf)
        batch = self.batch_size(dim)
        new = adapt(old.gaussian, z, _leading_ranks(fitness, size, batch), size, batch)

        lowest, highest = fitness.min(), jnp.where(sampled, fitness, -jnp.inf).max()
        varies = highest - lowest > 1e-13 * jnp.abs(lowest)
        flat_age = jnp.where(varies, 0, old.flat_age + 1)
        record_age = jnp.where(lowest < old.record, 0, old.record_age + 1)
        spans = jnp.diagonal(new.root)
        healthy = (
            (flat_age < 5)
            & (new.step * jnp.abs(new.root).max() > 1e-14)
            & (new.step * spans.min() < 10)
            & (spans.max() < 1e7 * spans.min())
            & (record_age < 100 + 100 * dim**1.5 / size)
            & (new.generation < 100 + 150 * (dim + 3) ** 2 / jnp.sqrt(size))
        )
        doubled = jnp.where(2 * size <= len(z), 2 * size, batch)
        fresh = gaussian(jax.random.uniform(key, (dim,)), self.first_step)
        return Strategy(
            old.key,
            pick(healthy, new, fresh),
            old.generation._replace(filled=jnp.int32(0), size=jnp.where(healthy, size, doubled)),
            jnp.where(healthy, jnp.minimum(lowest, old.record), jnp.inf),
            healthy * record_age,
            healthy * flat_age,
        )


def _own_keys(like: jax.Array, strategy: Strategy) -> jax.Array:
    """Return the keys for samples and for restarts."""
    return jax.random.split(jax.random.wrap_key_data(strategy.key, impl=jax.random.key_impl(like)))


def _leading_ranks(values: jax.Array, size: jax.Array, batch: int) -> jax.Array:
    """Rank the first `size` values. Most generations are too small to be worth a sort."""
    if len(values) > _MOST_UNSORTED:
        return ranks(values)
    index = jnp.arange(len(values), dtype=jnp.int32)

    def count_batch(number: jax.Array, rank: jax.Array) -> jax.Array:
        rival, place = (
            jax.lax.dynamic_slice_in_dim(a, number * batch, batch)[:, None] for a in (values, index)
        )
        ahead = (rival < values) | ((rival == values) & (place < index))
        return rank + ahead.sum(axis=0, dtype=jnp.int32)

    return jax.lax.fori_loop(0, size // batch, count_batch, jnp.zeros_like(index))


def in_unit_box(state: State, x: jax.Array) -> jax.Array:
    span = state.upper - state.lower
    return jnp.where(span > 0, (x - state.lower) / span, 0.5)


def fold(y: jax.Array) -> jax.Array:
    """Map any number into [0, 1]: unchanged in the middle, and mirrored round a smooth edge."""
    period = 2 + 4 * _MARGIN
    depth = jnp.abs(y + _MARGIN - period * jnp.round((y + _MARGIN) / period))  # past the mirror
    rest = period / 2 - depth
    middle = jnp.where(rest < 2 * _MARGIN, 1 - rest**2 / (4 * _MARGIN), depth - _MARGIN)
    return jnp.where(depth < 2 * _MARGIN, depth**2 / (4 * _MARGIN), middle)


def unfold(x: jax.Array) -> jax.Array:
    edge = jnp.minimum(x, 1 - x).clip(0)
    depth = jnp.where(edge < _MARGIN, jnp.sqrt(4 * _MARGIN * edge) - _MARGIN, edge)
    return jnp.where(x < 0.5, depth, 1 - depth)
