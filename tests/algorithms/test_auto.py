import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmh
from jaxmh.algorithms.grouping import find_groups, probes
from jaxmh.engine import Algorithm
from jaxmh.engine.blocks import make_rules

BOX = [(-4, 6)] * 6
ROTATION = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0]


class Probe(Algorithm):
    population_size = 8  # so that the probes take three batches

    def first_rows(self, budget, dim):
        return 0

    def init(self, key, state, evaluate):
        state, groups = find_groups(key, state, evaluate, jnp.arange(8) < 7, jnp.bool_(True))
        return state._replace(memory=groups)


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize(
    ("fun", "groups"),
    [
        (lambda x: 1e6 * x[0] * x[3] + jnp.sin(x[3] * x[5]) + x[1] * x[4] + x[2] ** 2, "012010"),
        (lambda x: jnp.where(x[0] > 1, jnp.nan, x @ x), "000000"),
    ],
)
def test_groups_are_the_variables_that_interact(fun, groups):
    rules = make_rules(Probe(), jaxmh.Problem(fun, BOX), 1000)
    state = jax.jit(rules.start)(np.uint64(1))
    assert "".join(map(str, state.memory)) == groups
    assert state.evaluations == 7 + probes(6)
    values = jax.vmap(fun)(state.population.position)[:7]
    expected = [*np.where(np.isnan(values), np.inf, values), np.inf]
    assert state.population.fitness == pytest.approx(expected)


def search(fun, budget):
    return jaxmh.minimize(fun, BOX, budget=budget, vectorized=True)


def test_a_small_budget_solves_a_smooth_ill_conditioned_function():
    assert search(lambda x: ((x - 1) @ ROTATION) ** 2 @ np.geomspace(1, 1e6, 6), 600).fun < 1e-6


def test_a_gradient_that_takes_several_batches_serves_as_well():
    """On the device a batch has CMA-ES's 13 rows; on the host it holds the whole gradient."""
    weights, box = np.geomspace(1, 1e4, 28), [(-4, 6)] * 28

    def fun(x):
        return (x - 1) ** 2 @ weights

    host, device = (jaxmh.minimize(f, box, budget=3500, target=1e-6) for f in (fun, jax.jit(fun)))
    assert max(host.fun, device.fun) <= 1e-6
    assert device.nfev == pytest.approx(host.nfev, abs=100)


def test_the_descent_slides_along_a_bound():
    result = search(
        lambda x: ((x[:, :1] - 9) ** 2).sum(1) + (np.diff(x) + 1) ** 2 @ np.ones(5), 600
    )
    assert result.x == pytest.approx([6, 5, 4, 3, 2, 1], abs=1e-5)


def test_noise_does_not_trap_the_budget_in_a_descent():
    rng = np.random.default_rng(0)
    result = search(lambda x: ((x - 1) ** 2).sum(1) * rng.uniform(1, 1.1, len(x)), 1200)
    assert result.fun < 1e-5


def test_each_group_is_searched_with_the_rest_held_at_the_best():
    batches = []

    def pairs(x):
        batches.append(x)
        return np.abs(x[:, :3] * x[:, 3:] - 2).sum(1) + 0.1 * np.abs(x).sum(1)

    assert search(pairs, 6000).fun == pytest.approx(0.6 * 2**0.5, rel=1e-4)
    varied = {tuple(np.flatnonzero(np.ptp(x, axis=0))) for x in batches if len(x) >= 20}
    assert varied == {(0, 1, 2, 3, 4, 5), (0, 3), (1, 4), (2, 5)}


def test_hundreds_of_smooth_variables_are_solved_and_the_rest_of_the_budget_is_spent():
    weights = np.linspace(1, 3, 301)
    result = jaxmh.minimize(
        lambda x: (x - 1) ** 2 @ weights, [(-4, 6)] * 301, budget=30_000, vectorized=True
    )
    assert (result.fun < 1e-8, result.nfev) == (True, 30_000)
