import jax
import numpy as np
import pytest

from jaxmh import algorithms
from jaxmh.algorithms import DE, PSO, Crisscross
from jaxmh.testing import check_algorithm

# These do not learn from what they find, or their equations pull them to the origin.
NO_BETTER_THAN_CHANCE = {"random", "exhaustive", "cdo"}


@pytest.mark.parametrize("name", algorithms.names())
def test_every_registered_algorithm(name):
    check_algorithm(name, converges=name not in NO_BETTER_THAN_CHANCE)


def test_a_strategy_around_an_algorithm_with_memory_and_an_odd_population():
    check_algorithm(Crisscross(base=PSO(population_size=7), vertical="pairs"))


class Forgetful(DE):
    def step(self, key, state, evaluate):
        _, trial = evaluate(state, state.population.position / 2)
        return state._replace(population=trial)


class Branching(DE):
    def step(self, key, state, evaluate):
        return super().step(key, state, evaluate) if self.crossover_rate > 0 else state


class Growing(DE):
    def step(self, key, state, evaluate):
        return super().step(key, state, evaluate)._replace(memory=jax.numpy.zeros(3))


class Frozen(DE):
    def step(self, key, state, evaluate):
        return evaluate(state, state.population.position)[0]


class OwnDice(DE):
    def step(self, key, state, evaluate):
        noise = np.random.default_rng().normal(size=state.population.position.shape)
        return evaluate(state, state.best.position + noise)[0]


@pytest.mark.parametrize(
    ("faulty", "complaint"),
    [
        (Branching, "traced value"),
        (Growing, r"changes state\.memory"),
        (Forgetful, "Carry on from the state"),
        (OwnDice, "random numbers from the key"),
        (Frozen, "no better than random search"),
    ],
)
def test_the_contract_catches_common_mistakes(faulty, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_algorithm(faulty)
