import collections
from unittest import mock

import jax
import numpy as np
import pytest

from jaxmh import algorithms
from jaxmh.algorithms import DE, PSO, Crisscross
from jaxmh.engine import compiler
from jaxmh.testing import check_algorithm

NO_BETTER_THAN_CHANCE = {
    "random",
    "exhaustive",  # it does not learn either
    "aoa",  # the equations of these three pull every point to the origin
    "boa",
    "cdo",
    "bssa",  # its customary sigmoid sets each bit with a chance of 0.5 to 0.73
}


@pytest.fixture(scope="module")
def check():
    """`check_algorithm` on unoptimised programs, which compile in a third of the time."""
    programs = collections.OrderedDict()
    efforts = dict.fromkeys(compiler._EFFORTS, compiler._EFFORTS["least"])

    def check(algorithm, **settings):
        with mock.patch.multiple(compiler, _programs=programs, _EFFORTS=efforts):
            check_algorithm(algorithm, **settings)

    return check


@pytest.mark.parametrize("name", algorithms.names())
def test_every_registered_algorithm(check, name):
    check(name, converges=name not in NO_BETTER_THAN_CHANCE)


@pytest.mark.parametrize("algorithm", ["acs", "eo", Crisscross(base=PSO(population_size=7))])
def test_the_real_programs_answer_with_the_very_bits_that_were_evaluated(algorithm):
    check_algorithm(algorithm)  # these are among those that could round in two ways


def test_bssa_searches_with_a_steep_sigmoid(check):
    check(algorithms.BSSA(transfer="steep"))


def test_a_strategy_around_an_algorithm_with_memory_and_an_odd_population(check):
    check(Crisscross(base=PSO(population_size=7), vertical="pairs"))


def test_the_lagrange_update_keeps_the_rules_but_does_not_search(check):
    with pytest.raises(AssertionError, match="no better than random search"):
        check(algorithms.GJOGWO(combine="lagrange"))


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
def test_the_contract_catches_common_mistakes(check, faulty, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check(faulty)
