import jax
import numpy as np
import pytest

from jaxmh import algorithms
from jaxmh.algorithms import FSDE, FSPSO
from jaxmh.algorithms.binary.spaces import bit_space
from jaxmh.engine.keys import make_key
from tests.algorithms.scripted import scripted_step, state_of

pytestmark = pytest.mark.usefixtures("x64")


@pytest.mark.parametrize(
    ("name", "base", "transfer", "from_bits", "size_weight"),
    [
        ("FSCOA", "CDO", "steep", True, 0),
        ("FSDE", "DE", "threshold", False, 0),
        ("FSPSO", "PSO", "threshold", False, 0),
        ("FSGA", "GA", "threshold", True, 0),
        ("FSACO", "ACO", "threshold", True, 0),
        ("BECPO", "ECPO", "threshold", True, 0.05),
        ("BEACSIDGWO", "EACSIDGWO", "steep", False, 0.2),
    ],
)
def test_a_name_brings_its_moves_transfer_start_and_fitness(
    name, base, transfer, from_bits, size_weight
):
    recipe = algorithms.resolve(name)
    assert type(recipe).step is getattr(algorithms, base).step
    assert recipe.size_weight == size_weight
    space = recipe.search_space(bit_space(9, "v2", max_size=4))
    assert (space.transfer, space.spare) == (transfer, 4)
    assert (set(space.lower), set(space.upper)) == ({0}, {1})
    assert space.start_from_bits == from_bits


def test_fsde_adds_0_8_of_a_difference_to_nine_coordinates_in_ten():
    x = np.random.default_rng(0).random((5, 400))
    trials = scripted_step(FSDE(population_size=5), state_of(x, _first), _first).candidates
    mutants = (x[:, None, None] + 0.8 * (x[:, None] - x)).reshape(-1, 400)
    for parent, trial in zip(x, trials, strict=True):
        crossed = trial != parent
        assert crossed.mean() == pytest.approx(0.9, abs=0.05)
        assert np.isclose(mutants[:, crossed], trial[crossed]).all(axis=1).any()


def test_fspso_starts_moving_and_never_exceeds_half_the_box():
    state = jax.device_put(state_of(np.random.default_rng(0).random((30, 40)), _first))
    state = FSPSO().init(make_key(0), state, None)
    speed = np.asarray(state.memory.velocity)
    assert (speed.min(), speed.max()) == pytest.approx((-0.5, 0.5), abs=0.01)
    moved = scripted_step(FSPSO(), state, _first).candidates - state.population.position
    assert np.abs(moved).max() == pytest.approx(0.5)


def _first(x):
    return x[:, 0]
