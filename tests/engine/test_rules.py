"""The rules that every result obeys, tried with an algorithm that breaks all it can."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jaxmh
from jaxmh.engine import Algorithm, checkpoints

BOUNDS = [(-1, 2), (3, 5)]


class Wild(Algorithm):
    """Proposes points far outside the box, some of them NaN, and masks rows at random."""

    population_size = 7

    def step(self, key, state, evaluate):
        key_x, key_nan, key_mask = jax.random.split(key, 3)
        x = 2 + 3 * jax.random.normal(key_x, (7, 2))
        x = jnp.where(jax.random.uniform(key_nan, x.shape) < 0.1, jnp.nan, x)
        return evaluate(state, x, jax.random.bernoulli(key_mask, 0.6, (7,)))[0]


def patchy(x):
    return jnp.where(x[0] > 1, jnp.nan, (x[0] - 0.3) ** 2 + (x[1] - 4) ** 2)


ON_DEVICE = jaxmh.Problem(patchy, BOUNDS)


@settings(max_examples=25)
@given(budget=st.integers(1, 400), seed=st.integers(0, 2**70))
def test_budget_bounds_answer_and_history_hold_in_both_loops(budget, seed):
    seen, values = [], []

    def fun(x):
        seen.append(x)
        values.append(np.nan if x[0] > 1 else (x[0] - 0.3) ** 2 + (x[1] - 4) ** 2)
        return values[-1]

    result = jaxmh.minimize(fun, BOUNDS, algorithm=Wild(), budget=budget, seed=seed)
    so_far = np.minimum.accumulate(np.nan_to_num(values, nan=np.inf))
    assert len(seen) == result.nfev == budget
    assert ((np.array(seen) >= [-1, 3]) & (np.array(seen) <= [2, 5])).all()
    assert result.fun == so_far[-1]
    assert (result.x == seen[so_far.argmin()]).all()
    assert result.success == np.isfinite(so_far[-1])
    assert (result.history[0] == so_far[result.checkpoints - 1]).all()

    compiled = jaxmh.minimize(ON_DEVICE, algorithm=Wild(), budget=budget, seed=seed)
    np.testing.assert_allclose(compiled.history, result.history, rtol=1e-12)


@given(st.integers(1, 10**12), st.integers(1, 1000))
def test_history_has_one_size_for_every_budget(budget, dim):
    marks = checkpoints(budget, dim)
    assert (len(marks), marks[-1]) == (116, budget)
    assert marks[0] >= 1


class Idle(Algorithm):
    def step(self, key, state, evaluate):
        return evaluate(state, state.population.position, jnp.zeros(30, bool))[0]


def test_a_run_that_charges_nothing_ends():
    assert jaxmh.minimize(ON_DEVICE, algorithm=Idle(), budget=1000).nfev == 30


class Forgetful(Algorithm):
    def step(self, key, state, evaluate):
        evaluate(state, state.population.position)


def test_a_step_that_returns_no_state_is_named():
    with pytest.raises(TypeError, match=r"Forgetful\.step must return the state"):
        jaxmh.minimize(ON_DEVICE, algorithm=Forgetful())
