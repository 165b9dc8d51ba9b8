import numpy as np

from jaxmh.algorithms import SSA
from tests.algorithms.scripted import scripted_step, state_of


def sphere(x):
    return (x**2).sum(1)


def test_half_lead_and_the_rest_follow_their_moved_predecessor():
    x = np.random.default_rng(1).uniform(-2, 5, (5, 4))
    state = state_of(x, sphere, bounds=(-2, 5), progress=0.1)
    step = scripted_step(SSA(population_size=5), state, sphere)
    share, coin = step.draws

    reach = 2 * np.exp(-((4 * 0.105) ** 2))
    expected = list(state.best.position + np.sign(0.5 - coin) * reach * (7 * share - 2))
    for salp in x[2:]:
        expected.append((salp + expected[-1]) / 2)
    assert np.max(expected) > 5 or np.min(expected) < -2
    np.testing.assert_allclose(step.candidates, expected)
