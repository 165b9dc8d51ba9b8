import numpy as np
import pytest

from jaxmh.algorithms import UniBFS
from jaxmh.algorithms.binary.spaces import bit_space
from jaxmh.algorithms.binary.unibfs import Chain
from jaxmh.engine import HostObjective, Problem
from jaxmh.optimize import minimize
from tests.algorithms.scripted import scripted_step, state_of

DIM = 300
X = np.arange(DIM) % 4 > 0


def flat(x):
    return 0.0 * x.sum(1)


def step_of(seed=0, stalled=0, pruning=0, **settings):
    chain = Chain(np.zeros((0, DIM)), np.int64(stalled), np.int64(pruning))
    return scripted_step(UniBFS(**settings), state_of([X], flat, memory=chain), flat, seed)


def test_a_step_clears_a_random_share_of_all_positions_and_accepts_a_tie():
    step = step_of(add_rate=0)
    pivot, order = step.draws[1], step.draws[4]
    count = 1 + order.argsort().tolist().index(int(pivot * DIM))
    expected = X & ~np.isin(np.arange(DIM), order.argsort()[:count])
    np.testing.assert_array_equal(step.state.population.position[0], expected)


def test_an_addition_is_one_unselected_feature_and_a_stall_starts_pruning():
    step = step_of(add_rate=1, stalled=500, unseeded_delay=0)
    assert (step.candidates[0] >= X).all()
    assert step.candidates.sum() == X.sum() + 1
    assert step.state.memory.pruning == 500


def test_pruning_clears_at_most_one_selected_feature_in_a_hundred():
    step = step_of(add_rate=1, pruning=7)
    victim, count = step.draws[-2:]
    victims = np.flatnonzero(X)[(victim * X.sum()).astype(int)][: 1 + int(3 * count[0])]
    assert set(np.flatnonzero(step.candidates[0] != X)) == set(victims)
    assert step.state.memory.pruning == 6


class Recorder(HostObjective):
    def __init__(self):
        self.seen = []

    def __call__(self, masks):
        self.seen += [set(np.flatnonzero(mask)) for mask in masks]
        return np.array([0.0 if set(np.flatnonzero(m)) == {0, 1, 2} else 1.0 for m in masks])


def test_a_seeded_search_tries_the_prefixes_then_adds_from_the_top():
    rankings = np.array([np.arange(40)[::-1], np.arange(40)])
    objective = Recorder()
    problem = Problem.of(objective, bit_space(40, rankings=rankings), "prefixes")
    algorithm = UniBFS(longest_prefix=4, shortlist=5, add_rate=1)
    minimize(problem, algorithm=algorithm, budget=209)

    assert objective.seen[1:9] == [set(r[:n]) for n in range(1, 5) for r in rankings]
    added = [(subset - {0, 1, 2}).pop() for subset in objective.seen[9:]]
    assert {len(subset) for subset in objective.seen[9:]} == {4}
    shortlisted = np.isin(added, rankings[:, :5]).mean()
    assert shortlisted == pytest.approx(0.5 + 0.5 * 7 / 37, abs=0.1)
