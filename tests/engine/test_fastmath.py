import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from jaxmh.engine import fastmath
from jaxmh.engine.arrays import running_count


def numbers(low, high):
    return arrays(np.float64, 8, elements=st.floats(low, high))


@given(numbers(-1e4, 1e4))
def test_sine_and_cosine_agree_with_numpy(angle):
    with jax.enable_x64(True):
        error = np.abs([fastmath.sin(angle) - np.sin(angle), fastmath.cos(angle) - np.cos(angle)])
    assert (error <= 2e-15 * np.maximum(1, np.abs(angle))).all()


@given(numbers(-1000, 1000))
def test_powers_of_two_and_their_logarithms_agree_with_numpy(x):
    with jax.enable_x64(True):
        np.testing.assert_allclose(fastmath.exp2(x), np.exp2(x), rtol=1e-15)
        np.testing.assert_allclose(fastmath.log2(np.exp2(x)), x, rtol=1e-15, atol=1e-15)


@pytest.mark.usefixtures("x64")
def test_powers_saturate():
    assert fastmath.exp2(np.array([-np.inf, -2e3, 2e3, np.inf])).tolist() == [0, 0, np.inf, np.inf]


@pytest.mark.parametrize("length", [1, 65, 9000])
def test_running_count_is_a_cumulative_sum(length):
    mask = np.random.default_rng(length).random(length) < 0.7
    assert (jax.jit(running_count)(mask) == mask.cumsum()).all()
