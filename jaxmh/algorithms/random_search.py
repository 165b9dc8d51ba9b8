"""Random search."""

import jax

from jaxmh.engine import Algorithm, Evaluate, State, static


class RandomSearch(Algorithm):
    """Independent uniform samples: the baseline that any optimizer should beat.

    Source: Brooks (1958), doi:10.1287/opre.6.2.244.

    Evaluations per step: N.

    Departures: none.
    """

    label = "random"

    population_size: int = static(30, low=1)

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        share = jax.random.uniform(key, state.population.position.shape)
        state, sample = evaluate(state, state.lower + share * (state.upper - state.lower))
        return state._replace(population=sample)
