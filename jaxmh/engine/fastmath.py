"""Elementary functions that vectorise: on a CPU, XLA's own take an element at a time.

They are accurate to a few units of rounding, measured for sines against 1 or the angle,
whichever is larger. Float32 input gets shorter polynomials.
"""

import math
from collections.abc import Sequence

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


def _polynomial(coefficients: Sequence[float], x: jax.Array) -> jax.Array:
    total = jnp.full_like(x, coefficients[0])
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


def _quarter_wave(r: jax.Array) -> jax.Array:
    return r * _polynomial(_SINE[3:] if r.dtype == jnp.float32 else _SINE, r * r)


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


@jax.jit
def exp2(x: jax.Array) -> jax.Array:
    """Return 2^x."""
    layout, whole = jnp.finfo(x.dtype), jnp.round(x)
    degree = 6 if x.dtype == jnp.float32 else 13
    taylor = [math.log(2) ** k / math.factorial(k) for k in range(degree, -1, -1)]
    # Adding 2^nmant leaves the biased exponent in the low bits, without a slow conversion.
    exponent = _bits(whole + (2.0**layout.nmant + layout.maxexp - 1)) << layout.nmant
    power = jax.lax.bitcast_convert_type(exponent, x.dtype) * _polynomial(taylor, x - whole)
    return jnp.where(x < layout.minexp, 0, jnp.where(whole >= layout.maxexp, jnp.inf, power))


def exp(x: jax.Array) -> jax.Array:
    return exp2(x * (1 / math.log(2)))


@jax.jit
def log2(x: jax.Array) -> jax.Array:
    """Return the base-2 logarithm of a positive normal floating-point number."""
    return _log2(x)


@jax.custom_jvp
def _log2(x: jax.Array) -> jax.Array:
    shift = jnp.finfo(x.dtype).nmant
    exponent = (_bits(x) - _bits(jnp.asarray(math.sqrt(0.5), x.dtype))) >> shift
    mantissa = jax.lax.bitcast_convert_type(_bits(x) - (exponent << shift), x.dtype)  # √½ to √2
    s = (mantissa - 1) / (mantissa + 1)
    terms = 4 if x.dtype == jnp.float32 else 10
    arctanh = [2 / math.log(2) / (2 * k + 1) for k in reversed(range(terms))]
    return exponent.astype(jnp.int32) + s * _polynomial(arctanh, s * s)


_log2.defjvps(lambda tangent, _, x: tangent / (x * math.log(2)))  # none passes through the bits


def _bits(x: jax.Array) -> jax.Array:
    return jax.lax.bitcast_convert_type(x, f"int{8 * x.dtype.itemsize}")
