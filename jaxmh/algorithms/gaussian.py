"""CMA-ES's search distribution, and how one generation adapts it (Hansen, arXiv:1604.00772)."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.lax import dynamic_slice_in_dim

from jaxmh.engine.arrays import once, only_if
from jaxmh.engine.fastmath import log2

_MOST_WITHOUT_LAPACK = 30  # variables
_MOST_FOR_FRESH_ROOTS = 100  # variables; up to here the tutorial factors C in every generation


class Gaussian(NamedTuple):
    mean: jax.Array
    step: jax.Array  # sigma
    covariance: jax.Array  # C
    root: jax.Array  # C's Cholesky factor, which in many dimensions lags a few generations
    step_path: jax.Array  # p_sigma
    shape_path: jax.Array  # p_c
    generation: jax.Array


def gaussian(mean: jax.Array, step: jax.Array | float) -> Gaussian:
    still, unit = jnp.zeros_like(mean), jnp.eye(len(mean))
    return Gaussian(mean, jnp.float64(step), unit, unit, still, still, jnp.float64(0))


def adapt(old: Gaussian, z: jax.Array, rank: jax.Array, size: jax.Array, batch: int) -> Gaussian:
    """Learn from the first `size` standard normal rows of `z`, `batch` of them at a time."""
    dim = len(old.mean)
    merit = jnp.where(rank < size, log2((size + 1.0) / (2.0 * rank + 2).astype(jnp.float64)), 0)
    good, bad = jnp.maximum(merit, 0), jnp.minimum(merit, 0)
    good, bad = good / good.sum(), bad / -bad.sum()
    mass, bad_mass = 1 / (good @ good), 1 / (bad @ bad)  # mu_eff

    c_step = (mass + 2) / (dim + mass + 5)
    damping = 1 + c_step + 2 * jnp.maximum(0, jnp.sqrt(jnp.abs(mass - 1) / (dim + 1)) - 1)
    c_path = (4 + mass / dim) / (dim + 4 + 2 * mass / dim)
    c_one = 2 / ((dim + 1.3) ** 2 + mass)
    c_mu = jnp.minimum(1 - c_one, 2 * (mass - 1.75 + 1 / mass) / ((dim + 2) ** 2 + mass))
    expected_length = math.sqrt(dim) * (1 - 1 / (4 * dim) + 1 / (21 * dim**2))
    # The worse half shrinks C along its own directions, by no more than keeps C positive.
    bad_total = jnp.minimum(1 + c_one / c_mu, 1 + 2 * bad_mass / (mass + 2))
    bad_total = jnp.minimum(bad_total, (1 - c_one - c_mu) / (dim * c_mu))

    z_mean, generation = good @ z, old.generation + 1
    y_mean = old.root @ z_mean
    step_path = (1 - c_step) * old.step_path + jnp.sqrt(c_step * (2 - c_step) * mass) * z_mean
    length = jnp.sqrt(step_path @ step_path) / expected_length
    steady = length < (1.4 + 2 / (dim + 1)) * jnp.sqrt(1 - (1 - c_step) ** (2 * generation))
    gain = steady * jnp.sqrt(c_path * (2 - c_path) * mass)
    shape_path = (1 - c_path) * old.shape_path + gain * y_mean

    kept = 1 - c_one - c_mu * (1 - bad_total) + ~steady * c_one * c_path * (2 - c_path)
    kept, c_one, shape_path = once((kept, c_one, shape_path))
    covariance = kept * old.covariance + c_one * jnp.outer(shape_path, shape_path)

    def add_batch(number: jax.Array, total: jax.Array) -> jax.Array:
        part, up, down = (dynamic_slice_in_dim(a, number * batch, batch) for a in (z, good, bad))
        y = part @ old.root.T
        weights = c_mu * (up + bad_total * down * dim / ((part**2).sum(axis=1) + 1e-300))
        return total + once(y.T * weights) @ y

    covariance = jax.lax.fori_loop(0, size // batch, add_batch, covariance)
    gap = jnp.maximum(1, 0.1 // (dim * (c_one + c_mu)))
    return Gaussian(
        mean=old.mean + old.step * y_mean,
        step=old.step * jnp.exp(jnp.minimum(1, c_step / damping * (length - 1))),
        covariance=covariance,
        root=_root(covariance, old.root, generation % gap == 0),
        step_path=step_path,
        shape_path=shape_path,
        generation=generation,
    )


def _root(covariance: jax.Array, old: jax.Array, is_due: jax.Array) -> jax.Array:
    def factor(_: jax.Array) -> jax.Array:
        return jax.lax.linalg.cholesky(covariance, symmetrize_input=False)

    if len(old) <= _MOST_WITHOUT_LAPACK:
        return _small_cholesky(covariance)
    return factor(old) if len(old) <= _MOST_FOR_FRESH_ROOTS else only_if(is_due, factor, old)


def _small_cholesky(covariance: jax.Array) -> jax.Array:
    """Without a library call, a small search can be a single kernel."""

    def add_column(j: jax.Array, root: jax.Array) -> jax.Array:
        rest = covariance[:, j] - (root * root[j]).sum(axis=1)
        column = jnp.where(jnp.arange(len(rest)) >= j, rest / jnp.sqrt(rest[j]), 0)
        return jax.lax.dynamic_update_index_in_dim(root, column, j, 1)

    return jax.lax.fori_loop(0, len(covariance), add_column, jnp.zeros_like(covariance))
