"""A genetic algorithm."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.binary.merit import merit
from jaxmh.algorithms.operators import fittest
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static
from jaxmh.engine.arrays import rows


class GA(Algorithm):
    """Roulette selection, one-point crossover and bit flips; the best N of all survive.

    Source: Holland (1975), in the form of Too's Wrapper Feature Selection Toolbox, whose
    settings the FSCOA paper uses.

    Evaluations per step: two for each mating, 1.6 N on average.

    Departures: once a fitness is negative, the roulette measures fitness from the best.
    """

    binary = True

    population_size: int = static(30, low=2)
    crossover_rate: float = bounded(0.8, low=0, high=1)  # the chance of each of N matings
    mutation_rate: float = bounded(0.01, low=0, high=1)  # per bit

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_mating, key_mutation = jax.random.split(key)
        x, fitness = state.population
        n, dim = x.shape
        mates, cut, *spins = draws.uniforms(key_mating, (n,), 4)
        (flip,) = draws.uniforms(key_mutation, (2 * n, dim), 1)

        wheel = merit(fitness, state.best.fitness).cumsum()
        mother, father = (
            rows(x, jnp.searchsorted(wheel, spin * wheel[-1], method="compare_all"))
            for spin in spins
        )
        head = jnp.arange(dim) <= draws.index_below(cut, dim - 1)[:, None]
        crossed = jnp.vstack([jnp.where(head, mother, father), jnp.where(head, father, mother)])
        mutated = (crossed > 0.5) ^ (flip < self.mutation_rate)
        state, children = evaluate(state, mutated, jnp.tile(mates < self.crossover_rate, 2))
        return state._replace(population=fittest(n, state.population, children))
