import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def planted():
    """Make a table of noise in which columns x1 and x4 together tell the class."""

    def make(rows=120, columns=12, seed=0):
        X = np.random.default_rng(seed).normal(size=(rows, columns))
        y = np.where(X[:, 1] + X[:, 4] > 0, "yes", "no")
        return pd.DataFrame(X).add_prefix("x"), pd.Series(y, name="answer")

    return make
