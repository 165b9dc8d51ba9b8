import warnings

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmh
from jaxmh.algorithms.cmaes import _leading_ranks
from jaxmh.algorithms.gaussian import adapt, gaussian

with warnings.catch_warnings(action="ignore"):
    import cma

DIM, RUNS = 8, 7
FUNCTIONS = {
    "sphere": lambda x: ((x - 1) ** 2).sum(-1),
    "ellipsoid": lambda x: (x - 1) ** 2 @ np.geomspace(1, 1e6, DIM),
    "rosenbrock": lambda x: (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (x[:, :-1] - 1) ** 2).sum(-1),
}


def evaluations_of_the_cma_package(fun, seed):
    start = np.random.default_rng(seed).uniform(-5, 5, DIM)
    search = cma.CMAEvolutionStrategy(start, 3, {"bounds": [-5, 5], "seed": seed, "verbose": -9})
    while search.best.f > 1e-8 and not search.stop():
        x = search.ask()
        search.tell(x, fun(np.array(x)).tolist())
    return search.countevals if search.best.f <= 1e-8 else np.inf


@pytest.mark.parametrize("name", FUNCTIONS)
def test_it_needs_about_as_many_evaluations_as_the_cma_package(name):
    fun = FUNCTIONS[name]
    ours = jaxmh.minimize(
        fun, [(-5, 5)] * DIM, algorithm="cma-es", runs=RUNS, target=1e-8, vectorized=True
    )
    theirs = [evaluations_of_the_cma_package(fun, seed) for seed in range(1, RUNS + 1)]
    print(name, np.median(ours.runs.nfev), np.median(theirs))
    assert (ours.runs.fun <= 1e-8).all()
    assert np.median(ours.runs.nfev) == pytest.approx(np.median(theirs), rel=0.25)


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("dim", [1, 7, 30, 31])
def test_the_root_is_the_cholesky_factor(dim):
    z = np.random.default_rng(dim).normal(size=(2, 12, dim))
    learn = jax.jit(lambda old, z: adapt(old, z, jnp.arange(12), jnp.int32(12), 12))
    now = learn(learn(gaussian(jnp.zeros(dim), 1.0), z[0]), z[1])
    np.testing.assert_allclose(now.root, np.linalg.cholesky(now.covariance), atol=1e-14)


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("length", [40, 520])
def test_a_generation_is_ranked_with_ties_in_their_order(length):
    values = np.random.default_rng(0).choice([-1.5, 0, 2, 7, np.inf], length)
    values[20:] = np.inf
    rank = _leading_ranks(jnp.asarray(values), jnp.int32(20), 10)
    assert (rank[:20] == values[:20].argsort(stable=True).argsort()).all()
    assert (rank[20:] >= 20).all()


def test_a_root_that_lags_still_follows_the_covariance():
    dim, batch = 400, 20
    z = np.random.default_rng(0).normal(size=(12, batch, dim))
    with jax.enable_x64(True):
        learn = jax.jit(lambda old, z: adapt(old, z, jnp.arange(batch), jnp.int32(batch), batch))
        now, fresh = gaussian(jnp.zeros(dim), 1.0), []
        for generation in z:
            now = learn(now, generation)
            fresh.append(np.allclose(now.root @ now.root.T, now.covariance, rtol=0, atol=1e-12))
    assert fresh == [False, False, True] * 4  # 1 / (10 D (c_1 + c_mu)) is 3.4
