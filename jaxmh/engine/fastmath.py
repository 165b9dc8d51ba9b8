"""Sine and cosine that vectorise: XLA calls the C library for each float64 element.

The absolute error is about 1e-16 times the size of the angle, or 1e-16 if that is larger.
"""

import math

import jax
import jax.numpy as jnp

# Chebyshev fit of sin(pi r) / r in r², on |r| <= 1/2, highest power first.
_SINE = (
    7.697826768224191e-07,
    -2.1903497074626018e-05,
    0.0004662998161898394,
    -0.007370430505916944,
    0.0821458865731029,
    -0.5992645293189447,
    2.5501640398773007,
    -5.167712780049969,
    3.141592653589793,
)


def _quarter_wave(r: jax.Array) -> jax.Array:
    square, total = r * r, _SINE[0]
    for coefficient in _SINE[1:]:
        total = total * square + coefficient  # type: ignore[assignment]
    return total * r


@jax.jit
def sin_pi_squared(t: jax.Array) -> jax.Array:
    """Return sin²(πt), which is exactly 0 at whole numbers."""
    return _quarter_wave(t - jnp.round(t)) ** 2


@jax.jit
def sin_pi(t: jax.Array) -> jax.Array:
    """Return sin(πt)."""
    whole = jnp.round(t)
    sign = 1 - 4 * (0.5 * whole - jnp.floor(0.5 * whole))
    return sign * _quarter_wave(t - whole)


def cos_pi(t: jax.Array) -> jax.Array:
    """Return cos(πt)."""
    return 1 - 2 * sin_pi_squared(0.5 * t)


def sin(angle: jax.Array) -> jax.Array:
    return sin_pi(angle * (1 / math.pi))


def cos(angle: jax.Array) -> jax.Array:
    return cos_pi(angle * (1 / math.pi))
