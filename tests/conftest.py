import os
from pathlib import Path

import jax
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder of outside reference values: cec2017/, cec2022/ and published/."""
    if "JAXMH_REFERENCE" not in os.environ:
        pytest.skip("JAXMH_REFERENCE is not set")
    return Path(os.environ["JAXMH_REFERENCE"])


@pytest.fixture
def x64():
    with jax.enable_x64(True):
        yield
