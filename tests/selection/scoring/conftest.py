import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler


@pytest.fixture
def table():
    """Make a continuous table, so that no distances tie, whose first columns tell the class."""

    def make(rows=90, columns=8, shares=(1 / 3, 1 / 3, 1 / 3), seed=0):
        rng = np.random.default_rng(seed)
        y = rng.permutation(np.searchsorted(np.cumsum(shares), (np.arange(rows) + 0.5) / rows))
        X = rng.normal(size=(rows, columns))
        X[:, :3] += y[:, None]
        return X * rng.uniform(0.5, 20, columns), y

    return make


@pytest.fixture
def random_masks():
    def make(count, columns, density=0.5, seed=0):
        rng = np.random.default_rng(seed)
        masks = rng.random((count, columns)) < density
        masks[np.arange(count), rng.integers(columns, size=count)] = True
        return masks

    return make


@pytest.fixture
def sklearn_scores():
    """The (masks, splits) scores of the same pipeline in scikit-learn."""

    def scores(estimator, X, y, masks, cv, scoring=None, scale=True):
        steps = [SimpleImputer(keep_empty_features=True)] * bool(np.isnan(X).any())
        model = make_pipeline(*steps, *[MinMaxScaler()] * scale, estimator)
        settings = {"cv": cv, "scoring": scoring, "error_score": "raise"}
        return np.array([cross_val_score(model, X[:, mask], y, **settings) for mask in masks])

    return scores
