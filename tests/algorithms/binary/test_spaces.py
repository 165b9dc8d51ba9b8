import math

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from jaxmh.algorithms.binary.spaces import bit_space
from jaxmh.algorithms.binary.transfer import to_bits
from jaxmh.engine.keys import make_key

CHANCES = {
    "s1": 1 / (1 + math.exp(1.6)),
    "s2": 1 / (1 + math.exp(0.8)),
    "s3": 1 / (1 + math.exp(0.4)),
    "s4": 1 / (1 + math.exp(0.8 / 3)),
    "steep": 1 / (1 + math.exp(13)),
    "v1": math.erf(0.4 * math.sqrt(math.pi)),
    "v2": math.tanh(0.8),
    "v3": 0.8 / math.sqrt(1.64),
    "v4": 2 / math.pi * math.atan(0.4 * math.pi),
}


@jax.jit
def _decode(space, position, incumbent):
    return space.decode(make_key(0), position, incumbent)


def decode(space, position, incumbent=False):
    with jax.enable_x64(True):
        return np.asarray(_decode(space, position, np.full(space.dim, incumbent)))


@pytest.mark.parametrize(("transfer", "chance"), CHANCES.items())
def test_s_functions_set_a_bit_and_v_functions_flip_it(transfer, chance):
    uniform, old = chance * np.array([0.999, 1.001, 0.999, 1.001]), np.array([0, 0, 1, 1])
    expected = [True, False, False, True] if transfer[0] == "v" else [True, False, True, False]
    assert to_bits(transfer, np.full(4, -0.8), uniform, old).tolist() == expected


def test_a_v_space_flips_the_best_mask():
    masks = decode(bit_space(40, "V2"), np.full((100, 40), 0.2), incumbent=True)
    assert masks.mean() == pytest.approx(1 - math.tanh(0.2), abs=0.02)


@given(arrays(float, (3, 8), elements=st.sampled_from([0, 0.5, 0.6, 0.9, 1])))
def test_a_capped_mask_keeps_the_required_then_the_highest_then_the_best_ranked(position):
    ranking = [7, 5, 3, 1, 0, 2, 4, 6]
    space = bit_space(8, max_size=3, required=np.arange(8) == 5, rankings=np.array([ranking]))
    for x, mask in zip(position, decode(space, position), strict=True):
        claims = sorted((j for j in ranking if j != 5 and x[j] > 0.5), key=lambda j: -x[j])
        assert set(np.flatnonzero(mask)) == {5, *claims[:2]}


def test_an_empty_mask_gets_one_random_bit():
    masks = decode(bit_space(8), np.zeros((100, 8)))
    assert (masks.sum(axis=1) == 1).all()
    assert masks.any(axis=0).all()


def test_binary_algorithms_get_plain_bits_and_keep_the_cap():
    space = bit_space(8, "s2", max_size=3).for_bits()
    with jax.enable_x64(True):
        start = np.asarray(jax.jit(lambda: space.sample(make_key(0), 50))())
    assert set(start.ravel()) == {0, 1}
    assert (space.transfer, space.spare) == ("threshold", 3)


def test_bad_settings_are_named():
    with pytest.raises(ValueError, match="Did you mean 'steep'"):
        bit_space(4, "step")
    with pytest.raises(ValueError, match="cap of 1"):
        bit_space(4, max_size=1, required=np.arange(4) < 2)
