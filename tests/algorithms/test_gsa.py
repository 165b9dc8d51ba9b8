import numpy as np

from jaxmh.algorithms import GSA
from tests.algorithms.scripted import scripted_step, state_of


def sphere(x):
    return (x**2).sum(1)


def test_the_heaviest_agents_attract_and_strays_restart():
    x, velocity = np.random.default_rng(1).uniform(-5, 5, (2, 8, 3))
    state = state_of(x, sphere, memory=velocity, bounds=(-5, 5), progress=0.25)
    step = scripted_step(GSA(population_size=8), state, sphere)
    inertia, restart, strength = step.draws

    f = sphere(x)
    mass = (f - f.max()) / (f.min() - f.max())
    mass /= mass.sum()
    expected = inertia * velocity
    for i in range(8):
        for k in set(f.argsort()[: round(8 * (2 + 98 * 0.75) / 100)]) - {i}:
            direction = (x[k] - x[i]) / np.linalg.norm(x[k] - x[i])
            expected[i] += 100 * np.exp(-5) * strength[i] * mass[k] * direction
    strays = abs(x + expected) > 5
    assert strays.any()
    np.testing.assert_allclose(step.state.memory, expected)
    np.testing.assert_allclose(step.candidates, np.where(strays, 10 * restart - 5, x + expected))
