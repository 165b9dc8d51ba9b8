"""One step of each binary algorithm, against its equations in plain NumPy."""

import itertools

import numpy as np
import pytest

from jaxmh.algorithms import ACO, BBA, BGSA, BGWO, BPSO, BSSA, CHC, GA, Exhaustive
from jaxmh.algorithms.binary.aco import Trails
from jaxmh.algorithms.binary.bba import Colony
from jaxmh.algorithms.pso import Swarm
from jaxmh.engine import Population
from tests.algorithms.scripted import scripted_step, state_of

N, DIM = 6, 12
HIDDEN = np.arange(DIM) % 3 == 0
X, OTHER = np.random.default_rng(3).integers(0, 2, (2, N, DIM)).astype(float)
VELOCITY = np.random.default_rng(4).uniform(-7, 7, (N, DIM))


def mismatches(x):
    return abs(x - HIDDEN).sum(1)


def sigmoid(v):
    return 1 / (1 + np.exp(-v))


def step_of(kind, memory=None, x=X, seed=0, **settings):
    state = state_of(x, mismatches, memory=memory)
    return state, scripted_step(kind(population_size=len(x), **settings), state, mismatches, seed)


def test_bpso_draws_bits_from_its_limited_velocity():
    state, step = step_of(BPSO, Swarm(VELOCITY, Population(OTHER, mismatches(OTHER))))
    own, shared, uniform = step.draws
    personal = np.where((mismatches(X) < mismatches(OTHER))[:, None], X, OTHER)
    pull = 2 * own * (personal - X) + 2 * shared * (state.best.position - X)
    velocity = (0.775 * VELOCITY + pull).clip(-6, 6)
    np.testing.assert_allclose(step.state.memory.velocity, velocity)
    np.testing.assert_array_equal(step.candidates, uniform < sigmoid(velocity))


def test_bgwo_binarises_the_mean_of_three_points():
    _, step = step_of(BGWO, Population(OTHER[:3], np.arange(3.0)))
    *uniforms, uniform = step.draws
    points = [
        leader - 1.5 * (2 * a - 1) * abs(2 * c * leader - X)
        for leader, a, c in zip(OTHER, uniforms[::2], uniforms[1::2], strict=False)
    ]
    expected = uniform < sigmoid(10 * (np.mean(points, axis=0) - 0.5))
    np.testing.assert_array_equal(step.candidates, expected)


def test_bgwo_version_1_only_adds_to_a_random_leader():
    _, step = step_of(BGWO, Population(OTHER[:3], np.arange(3.0)), version=1)
    pick, a, c, uniform = step.draws
    leader = OTHER[(3 * pick).astype(int), np.arange(DIM)]
    added = uniform < sigmoid(10 * (1.5 * (2 * a - 1) * abs(2 * c * leader - X) - 0.5))
    assert (added > leader).any()
    np.testing.assert_array_equal(step.candidates, np.maximum(leader, added))


def test_bgsa_flips_by_speed_and_undoes_losses():
    _, step = step_of(BGSA, VELOCITY / 4)
    inertia, uniform, strength = step.draws
    f = mismatches(X)
    mass = (f.max() - f) / (f.max() - f).sum()
    velocity = inertia * VELOCITY / 4
    for i, k in itertools.product(range(N), f.argsort(kind="stable")[:5]):
        distance = (X[k] != X[i]).mean() + 1 / DIM
        velocity[i] += 0.75 * strength[i] * mass[k] * (X[k] - X[i]) / distance
    flipped = np.where(uniform < abs(np.tanh(velocity)), 1 - X, X)
    kept = np.where((mismatches(flipped) <= f)[:, None], flipped, X)
    np.testing.assert_allclose(step.state.memory, velocity)
    np.testing.assert_array_equal(step.state.population.position, kept)


@pytest.mark.parametrize("synchronous", [False, True])
def test_bba_follows_the_latest_best_unless_synchronous(synchronous):
    leader = Population(OTHER[:1], mismatches(OTHER[:1]))
    _, step = step_of(BBA, Colony(VELOCITY / 4, leader), synchronous=synchronous)
    frequency, uniform, pulse = step.draws
    best, expected = OTHER[0], X.copy()
    for i in range(N):
        seen = OTHER[0] if synchronous else best
        velocity = VELOCITY[i] / 4 - 2 * frequency[i] * (X[i] - seen)
        flips = uniform[i] < abs(2 / np.pi * np.arctan(np.pi / 2 * velocity))
        expected[i] = np.where(pulse[i] > 0.5, seen, np.where(flips, 1 - X[i], X[i]))
        if mismatches(expected)[i] <= mismatches(best[None])[0]:
            best = expected[i]
    assert (best != OTHER[0]).any()
    np.testing.assert_array_equal(step.state.population.position, expected)
    np.testing.assert_array_equal(step.state.memory.leader.position[0], best)


def test_bssa_binarises_after_the_chain_has_moved():
    state, step = step_of(BSSA)
    share, coin, uniform = step.draws
    moved = list(state.best.position + np.sign(0.5 - coin) * 2 * np.exp(-(1.024**2)) * share)
    for salp in X[3:]:
        moved.append((salp + moved[-1]) / 2)
    np.testing.assert_array_equal(step.candidates, uniform < sigmoid(np.array(moved)))


def test_ga_spins_cuts_mutates_and_keeps_the_best():
    _, step = step_of(GA, mutation_rate=0.1)
    mates, cut, first, second, flip = step.draws
    wheel = np.cumsum(1 / (1 + mismatches(X)))
    children = np.zeros((2 * N, DIM))
    for i in range(N):
        mother, father = (X[np.argmax(wheel >= spin[i] * wheel[-1])] for spin in (first, second))
        at = 1 + int(cut[i] * (DIM - 1))
        children[i], children[N + i] = [*mother[:at], *father[at:]], [*father[:at], *mother[at:]]
    children, born = abs(children - (flip < 0.1)), np.tile(mates < 0.8, 2)
    assert not born.all()
    np.testing.assert_array_equal(step.candidates, children)
    np.testing.assert_array_equal(step.charged, born)
    pool = mismatches(np.vstack([X, children[born]]))
    np.testing.assert_array_equal(step.state.population.fitness, np.sort(pool)[:N])


@pytest.mark.parametrize("shape", [(DIM, DIM), (DIM,)])
def test_aco_walks_by_pheromone_and_deposits_on_closed_tours(shape):
    pheromone = np.random.default_rng(5).uniform(0.1, 3, shape)
    best_visits = np.array([1, DIM, 0, 2, *[DIM] * 8], np.int32)
    _, step = step_of(ACO, Trails(pheromone, best_visits, np.float64(0.25)))
    size, first, uniform = step.draws
    tours = []
    for ant in range(N):
        tour = [int(first[ant] * DIM)] if len(shape) == 2 else []
        while len(tour) <= int(size[ant] * DIM):
            # Of exponential clocks with these rates, each rings first in proportion to its rate.
            clock = -np.log(uniform[ant]) / (pheromone[tour[-1]] if len(shape) == 2 else pheromone)
            tour.append(next(j for j in clock.argsort() if j not in tour))
        tours.append(tour)
    masks = np.array([np.isin(np.arange(DIM), tour) for tour in tours])
    expected = 0.8 * pheromone
    for tour, fitness in zip([*tours, [2, 0, 3]], [*mismatches(1.0 * masks), 0.25], strict=True):
        expected[(tour, np.roll(tour, -1))[: len(shape)]] += 1 / (1 + fitness)
    np.testing.assert_array_equal(step.candidates, masks)
    np.testing.assert_allclose(step.state.memory.pheromone, expected)


def test_chc_mates_unlike_pairs_by_swapping_half_of_their_differences():
    _, step = step_of(CHC, np.float64(2.5), x=X[:5])
    mothers, fathers = X[step.draws[0].argsort()[:4]].reshape(2, 2, DIM)
    daughters, sons = step.candidates[:4].reshape(2, 2, DIM)
    distance = (mothers != fathers).sum(1)
    np.testing.assert_array_equal(1.0 * daughters + sons, mothers + fathers)
    np.testing.assert_array_equal((daughters != mothers).sum(1), distance // 2)
    np.testing.assert_array_equal(step.charged, [*np.tile(distance / 2 > 2.5, 2), False])
    assert step.state.memory == 2.5


def test_chc_lowers_its_threshold_and_then_restarts_around_the_best():
    alike = np.tile(X[0], (5, 1))
    _, step = step_of(CHC, np.float64(2.5), x=alike)
    assert not step.charged.any()
    assert step.state.memory == -0.5

    _, step = step_of(CHC, np.float64(-0.5), x=alike)
    mutants = abs(alike - (step.draws[1] < 0.35))[1:]
    assert step.charged.tolist() == [False, True, True, True, True]
    survivors = step.state.population.position
    assert sorted(survivors.tolist()) == sorted([X[0].tolist(), *mutants.tolist()])
    assert step.state.memory == pytest.approx(0.35 * 0.65 * DIM)


def test_exhaustive_lists_each_subset_once_by_size_and_then_stops():
    state = state_of(np.zeros((70, 6)), lambda x: x.sum(1))
    step = scripted_step(Exhaustive(population_size=70), state, lambda x: x.sum(1))
    subsets = step.candidates[step.charged]
    assert len(subsets) == len(np.unique(subsets, axis=0)) == 63
    assert subsets.sum(1).tolist() == sorted(bin(number).count("1") for number in range(1, 64))
