"""The base functions of the CEC suites, as the organisers' C code computes them.

Each maps points in columns, (n, points), to (points,), and has its minimum 0 at the origin
(`levy_2017` apart). Each applies its own rate: the factor from ±100 to its natural range.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.engine.fastmath import cos, cos_pi, exp, exp2, log2, sin, sin_pi, sin_pi_squared
from jaxmh.problems.columns import product, total


def _ordinals(z: jax.Array) -> np.ndarray:
    return np.arange(1.0, len(z) + 1)


def cigar(z: jax.Array) -> jax.Array:
    return total(z**2, np.where(_ordinals(z) == 1, 1, 1e6))


def discus(z: jax.Array) -> jax.Array:
    return total(z**2, np.where(_ordinals(z) == 1, 1e6, 1))


def elliptic(z: jax.Array) -> jax.Array:
    return total(z**2, np.logspace(0, 6, len(z)))


def zakharov(z: jax.Array) -> jax.Array:
    t = total(z, 0.5 * _ordinals(z))
    return total(z**2) + t**2 + t**4


def valley(a: jax.Array, b: jax.Array) -> jax.Array:
    """One term of Rosenbrock's function."""
    return 100 * (a**2 - b) ** 2 + (a - 1) ** 2


def rosenbrock(z: jax.Array, rate: float = 0.02048) -> jax.Array:
    return total(valley(rate * z[:-1] + 1, rate * z[1:] + 1))


def rastrigin(z: jax.Array, rate: float = 0.0512) -> jax.Array:
    z = rate * z
    return total(z**2 + 20 * sin_pi_squared(z))  # 10 - 10 cos(2πz)


def ackley(z: jax.Array) -> jax.Array:
    funnel = exp(-0.2 * jnp.sqrt(total(z**2) / len(z)))
    ripple = exp(-2 * total(sin_pi_squared(z)) / len(z))  # exp(mean cos(2πz)) / e
    return 20 * (1 - funnel) + math.e * (1 - ripple)


def griewank(z: jax.Array, rate: float = 6.0) -> jax.Array:
    half_turns = rate / (math.pi * np.sqrt(_ordinals(z)[:, None]))
    return 1 + total(z**2) * (rate**2 / 4000) - product(cos_pi(z * half_turns))


def weierstrass(z: jax.Array) -> jax.Array:
    # cos(2π 3^k (t + 1/2)) = -cos(2π 3^k t), and cubing e^(iθ) triples θ.
    real, imaginary = cos_pi(0.01 * z), sin_pi(0.01 * z)
    terms = 1 - real
    for k in range(1, 21):
        a, b = real**2, imaginary**2
        real, imaginary = real * (a - 3 * b), imaginary * (3 * a - b)
        terms += 0.5**k * (1 - real)
    return total(terms)


def katsuura(z: jax.Array) -> jax.Array:
    n, z = len(z), 0.05 * z
    roughness = sum(jnp.abs(z - jnp.round(z * 2.0**j) * 0.5**j) for j in range(1, 33))
    factors = 1 + _ordinals(z)[:, None] * roughness
    return 10 / n**2 * (exp2(log2(product(factors)) * (10 / n**1.2)) - 1)


def _square_and_plain_sums(z: jax.Array) -> tuple[jax.Array, jax.Array]:
    u = 0.05 * z - 1
    return total(u**2), total(u)


def happycat(z: jax.Array) -> jax.Array:
    q, p = _square_and_plain_sums(z)
    return jnp.sqrt(jnp.sqrt(jnp.abs(q - len(z)))) + (0.5 * q + p) / len(z) + 0.5


def hgbat(z: jax.Array) -> jax.Array:
    q, p = _square_and_plain_sums(z)
    return jnp.sqrt(jnp.abs((q - p) * (q + p))) + (0.5 * q + p) / len(z) + 0.5


def griewank_rosenbrock(z: jax.Array) -> jax.Array:
    def terms(a: jax.Array, b: jax.Array) -> jax.Array:
        t = valley(0.05 * a + 1, 0.05 * b + 1)
        return t**2 / 4000 - cos(t) + 1

    return total(terms(z, _following(z)))


def schaffer6(z: jax.Array) -> jax.Array:
    q = z**2 + _following(z) ** 2
    return total(0.5 + (sin_pi_squared(jnp.sqrt(q) * (1 / math.pi)) - 0.5) / (1 + 0.001 * q) ** 2)


def _following(z: jax.Array) -> jax.Array:
    return jnp.roll(z, -1, axis=0)


def schaffer7(z: jax.Array) -> jax.Array:
    q = z[:-1] ** 2 + z[1:] ** 2
    root = jnp.where(
        q > 0, exp2(0.05 * log2(q)), q
    )  # q^(1/20): its 5th power is √s, its square s^0.2
    terms = root**5 * (1 + sin_pi_squared(root**2 * (50 / math.pi)))
    return (total(terms) / (len(z) - 1)) ** 2


def levy_2022(z: jax.Array) -> jax.Array:
    v = 0.25 * z  # w - 1
    middle = total(v[:-1] ** 2 * (1 + 10 * sin_pi_squared(v[:-1] + 1 / math.pi)))
    return sin_pi_squared(v[0]) + middle + v[-1] ** 2 * (1 + sin_pi_squared(2 * v[-1]))


def levy_2017(z: jax.Array) -> jax.Array:
    return levy_2022(z - 1)


SCHWEFEL_MINIMISER, SCHWEFEL_DEPTH = 420.9687462275036, 418.9828872724338


def schwefel(z: jax.Array, rate: float = 10.0) -> jax.Array:
    u = rate * z + SCHWEFEL_MINIMISER
    size = jnp.abs(u)
    outside = size > 500
    folded = jnp.where(outside, 500 * (jnp.floor(size * 0.002) + 1) - size, size)
    wave = folded * sin(jnp.sqrt(jnp.abs(folded)))
    penalty = jnp.where(outside, (size - 500) ** 2 * (1e-4 / len(z)), 0)
    return total(SCHWEFEL_DEPTH + jnp.where(u < 0, wave, -wave) + penalty)


def lunacek(t: jax.Array, rotated: jax.Array) -> jax.Array:
    """Takes its input already doubled and mirrored, and the same after any rotation."""
    n = len(t)
    s = 1 - 1 / (2 * math.sqrt(n + 20) - 8.2)
    gap = 2.5 + math.sqrt((2.5**2 - 1) / s)
    funnels = jnp.minimum(total(t**2), n + s * total((t + gap) ** 2))
    return funnels + 20 * total(sin_pi_squared(rotated))
