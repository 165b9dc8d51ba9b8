"""The Aquila optimizer."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import centroid, keep_better
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static
from jaxmh.engine.arrays import rows


class AO(Algorithm):
    """Eagles soar or glide for two thirds of the run, then descend or grab the prey.

    Source: Abualigah, Yousri, Abd Elaziz, Ewees, Al-qaness and Gandomi (2021),
    doi:10.1016/j.cie.2021.107250, following the authors' program. Two of its four moves shrink the
    best point towards the origin, so it does best when the optimum lies there.

    Evaluations per step: N.

    Departures: all eagles move at once, and candidates are clipped to the box. The program
    evaluates everyone again in each iteration, which is not needed here.
    """

    population_size: int = static(30, low=1)
    descent_pull: float = bounded(0.1, low=0)  # alpha
    descent_spread: float = bounded(0.1, low=0)  # delta

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_flock, key_eagle, key_levy = jax.random.split(key, 3)
        x, best, remaining = state.population.position, state.best.position, 1 - state.progress
        n, dim = x.shape
        motion, exponent = (2 * share - 1 for share in draws.uniforms(key_flock, (), 2))
        coin, peer, first, second = draws.uniforms(key_eagle, (n, 1), 4)
        levy = draws.levy(key_levy, x.shape)

        own_mean = centroid(x.T)[:, None]  # of each eagle's own coordinates, as in the program
        soar = best * remaining + (own_mean - best) * first
        glide = best * levy + rows(x, draws.index_below(peer[:, 0], n)) + _spiral(dim) * first

        anywhere = state.lower + second * (state.upper - state.lower)
        descend = self.descent_pull * (best - centroid(x)) - first + self.descent_spread * anywhere
        iterations = jnp.maximum(state.budget / n, 2)  # T
        quality = (state.iteration + 1.0) ** (exponent / (1 - iterations) ** 2)  # QF
        grab = quality * best - motion * first * x - 2 * remaining * levy + second * motion

        x = jnp.where(
            3 * state.evaluations <= 2 * state.budget,
            jnp.where(coin < 0.5, soar, glide),
            jnp.where(coin < 0.5, descend, grab),
        )
        return keep_better(*evaluate(state, x))


def _spiral(dim: int) -> np.ndarray:
    j = np.arange(1, dim + 1)
    angle = 1.5 * np.pi - 0.005 * j
    return (10 + 0.0265 * j) * (np.cos(angle) - np.sin(angle))
