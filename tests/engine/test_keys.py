import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from jaxmh.algorithms import draws
from jaxmh.engine.keys import derived_key, make_key, run_seeds

pytestmark = pytest.mark.usefixtures("x64")
MANY = 20_000


def test_draws_are_splitmix64s_known_outputs():
    words = jax.random.bits(make_key(1234567), (3,), jnp.uint64)
    assert words.tolist() == [6457827717110365317, 3203168211198807973, 9817491932198370423]


def first_draws(keys):
    return np.asarray(jax.vmap(lambda key: jax.random.uniform(key, (2,)))(keys))


NEIGHBOURS = {
    "runs": lambda: jax.vmap(lambda seed: derived_key(seed, 2))(run_seeds(0, 0, range(MANY))),
    "iterations": lambda: jax.vmap(lambda i: derived_key(jnp.uint64(7), 2, i))(jnp.arange(MANY)),
    "splits": lambda: jax.random.split(make_key(0), MANY),
    "folds": lambda: jax.vmap(jax.random.fold_in, (None, 0))(make_key(0), jnp.arange(MANY)),
}


@pytest.mark.parametrize("kind", NEIGHBOURS)
def test_neighbouring_keys_give_uniform_independent_draws(kind):
    first, second = first_draws(NEIGHBOURS[kind]()).T
    assert len(np.unique([first, second])) == 2 * MANY
    for a, b in [(first[::2], first[1::2]), (first, second), (first[1:], second[:-1])]:
        cells = np.histogram2d(a, b, 12, [(0, 1)] * 2)[0]
        assert stats.chisquare(cells.ravel()).pvalue > 1e-4


def test_a_keys_children_do_not_repeat_its_draws():
    key = make_key(3)
    words = [jax.random.bits(k, (64,), jnp.uint64) for k in (key, *jax.random.split(key, 8))]
    words.append(jax.random.bits(jax.random.fold_in(key, 0), (64,), jnp.uint64))
    assert len(np.unique(words)) == 640


def test_a_runs_seed_depends_on_its_number_and_not_on_its_block():
    assert (run_seeds(5, 1, range(10))[7:] == run_seeds(5, 1, range(7, 10))).all()
    assert len({run_seeds(s, t, range(1))[0] for s in range(5) for t in range(5)}) == 25


def test_cheap_draws_have_their_distributions():
    key, rng = make_key(11), np.random.default_rng(0)
    first, second = draws.uniforms(key, (MANY,), 2)
    levy = draws.LEVY_SIGMA * rng.normal(size=MANY) / np.abs(rng.normal(size=MANY)) ** (2 / 3)
    assert stats.kstest(np.append(first, second), "uniform").pvalue > 1e-3
    assert stats.pearsonr(first, second).pvalue > 1e-3
    assert stats.kstest(draws.normal(key, (MANY,)), "norm").pvalue > 1e-3
    assert stats.ks_2samp(draws.levy(key, (MANY,)), levy).pvalue > 1e-3
