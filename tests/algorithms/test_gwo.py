import numpy as np

from jaxmh.algorithms import GWO
from jaxmh.engine import Population
from tests.algorithms.scripted import scripted_step, state_of


def sphere(x):
    return (x**2).sum(1)


def test_wolves_move_to_the_mean_of_three_points_around_the_leaders():
    x, leaders = np.random.default_rng(1).uniform(-5, 5, (2, 3, 4))
    memory = Population(leaders, np.array([1e-9, 1e3, 1e4]))
    state = state_of(x, sphere, memory=memory, bounds=(-5, 5), progress=0.25)
    step = scripted_step(GWO(population_size=3), state, sphere)

    expected = np.zeros_like(x)
    for (i, j), value in np.ndenumerate(x):
        for k in range(3):
            a, c = 1.5 * (2 * step.draws[2 * k][i, j] - 1), 2 * step.draws[2 * k + 1][i, j]
            expected[i, j] += (leaders[k, j] - a * abs(c * leaders[k, j] - value)) / 3
    np.testing.assert_allclose(step.candidates, expected)
    np.testing.assert_allclose(step.state.population.position, expected.clip(-5, 5))
    np.testing.assert_allclose(
        step.state.memory.fitness[:2], [1e-9, sphere(expected.clip(-5, 5)).min()]
    )
