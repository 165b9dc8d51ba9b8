"""Which estimators and settings have a JAX kernel."""

import numbers
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from jaxmh.selection.scoring.kernels.base import Kernel
from jaxmh.selection.scoring.kernels.bayes import NaiveBayes
from jaxmh.selection.scoring.kernels.neighbours import Neighbours
from jaxmh.selection.scoring.kernels.quadratic import Quadratic
from jaxmh.selection.scoring.metrics import Metric

_MAX_CLASS_CELLS = 1 << 28  # the Gaussian kernels hold a copy of the test rows per class
_POWERS = {"euclidean": 2, "l2": 2, "manhattan": 1, "cityblock": 1, "l1": 1}


def find_kernel(estimator: Any, metric: Metric, values: np.ndarray, scale: bool) -> Kernel | None:
    """The kernel that computes exactly this estimator, or None.

    A subclass, an unknown parameter or an invalid value gives None, and is left to scikit-learn.
    """
    builders = {
        KNeighborsClassifier: _neighbours,
        KNeighborsRegressor: _neighbours,
        GaussianNB: _naive_bayes,
        QuadraticDiscriminantAnalysis: _quadratic,
    }
    if type(estimator) not in builders:
        return None
    spreads = np.ones(1) if scale else np.fmax.reduce(values) - np.fmin.reduce(values)
    spreads = spreads[spreads > 0]
    if ((spreads < 1e-12) | (spreads > 1e12)).any():  # their squares would not fit float32
        return None
    settings = estimator.get_params(deep=False)
    kernel = builders[type(estimator)](settings, metric)
    if not isinstance(kernel, Neighbours) and metric.classes * values.size > _MAX_CLASS_CELLS:
        return None
    if isinstance(kernel, Quadratic) and not scale and not kernel.is_accurate_on(values):
        return None
    return None if settings else kernel  # each builder removes the settings that it knows


def _neighbours(settings: dict[str, Any], metric: Metric) -> Kernel | None:
    for name in ("algorithm", "leaf_size", "n_jobs"):  # these change only scikit-learn's speed
        del settings[name]
    k, weights, distance, p = (settings.pop(n) for n in ("n_neighbors", "weights", "metric", "p"))
    if settings.pop("metric_params") or not isinstance(distance, str):
        return None
    power = p if distance == "minkowski" else _POWERS.get(distance)
    valid = isinstance(k, numbers.Integral) and int(k) >= 1
    if valid and power in (1, 2) and weights in (None, "uniform", "distance"):
        return Neighbours(int(k), int(power), weights == "distance")
    return None


def _naive_bayes(settings: dict[str, Any], metric: Metric) -> Kernel | None:
    smoothing, priors = settings.pop("var_smoothing"), _priors(settings, metric)
    return NaiveBayes(float(smoothing), priors) if _within(smoothing, 1e-100, 1e100) else None


def _quadratic(settings: dict[str, Any], metric: Metric) -> Kernel | None:
    del settings["store_covariance"]
    solver, shrinkage = settings.pop("solver"), settings.pop("shrinkage")
    ridge, tol, priors = settings.pop("reg_param"), settings.pop("tol"), _priors(settings, metric)
    if settings.pop("covariance_estimator") is not None:
        return None
    if not (_within(ridge, 0, 1) and _within(tol, 1e-10, np.inf)):
        return None
    if solver == "svd" and shrinkage is None:
        return Quadratic(float(ridge), float(tol), priors, eigen=False)
    if solver == "eigen" and _within(shrinkage or 0, 0, 1):  # this solver has no reg_param
        return Quadratic(float(shrinkage or 0), float(tol), priors, eigen=True)
    return None


def _priors(settings: dict[str, Any], metric: Metric) -> tuple[float, ...] | None:
    """Take the priors out of the settings, unless they are invalid."""
    if settings["priors"] is None:
        return settings.pop("priors")
    priors = np.asarray(settings["priors"], float)
    if priors.shape == (metric.classes,) and priors.min() > 0 and np.isclose(priors.sum(), 1):
        del settings["priors"]
    return tuple(priors.ravel().tolist())


def _within(value: Any, low: float, high: float) -> bool:
    return isinstance(value, numbers.Real) and low <= float(value) <= high
