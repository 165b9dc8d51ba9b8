import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from jaxmh.engine.packing import pack

ARRAYS = arrays(
    st.sampled_from([bool, np.int32, np.uint64, np.float64]), st.sampled_from([(), 3, (2, 2), 500])
)
TREES = st.lists(ARRAYS | st.integers(-9, 9) | st.floats(-1, 1), max_size=6)


@pytest.mark.usefixtures("x64")
@settings(max_examples=10, deadline=None)
@given(TREES)
def test_a_tree_comes_back_with_its_values_and_types(tree):
    def there_and_back(packed):
        assert [*map(jax.typeof, packed.unpack())] == [*map(jax.typeof, tree)]
        return pack(packed.unpack())

    packed = jax.jit(there_and_back)(pack(tree))
    assert len(packed.arrays) <= 2 + sum(np.size(leaf) == 500 for leaf in tree)
    for found, leaf in zip(jax.device_get(packed).unpack(), tree, strict=True):
        np.testing.assert_array_equal(found, leaf)
