"""The marine predators algorithm."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.cs import shuffled_gap
from jaxmh.algorithms.operators import keep_better
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static


class MPA(Algorithm):
    """Brownian moves give way to Lévy flights around the best point; eddies disturb each step.

    Source: Faramarzi, Heidarinejad, Mirjalili and Gandomi (2020), doi:10.1016/j.eswa.2020.113377,
    following the authors' program.

    Evaluations per step: 2N.

    Departures: a step at exactly a third of the run belongs to the second phase, not the third.
    """

    population_size: int = static(30, low=2)
    step_size: float = bounded(0.5, low=0)  # P
    fads_rate: float = bounded(0.2, low=0, high=1)  # of fish aggregating devices

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_forage, key_disturb = jax.random.split(key)
        fading = (1 - state.progress) ** (2 * state.progress)  # CF
        state = keep_better(*evaluate(state, self._forage(key_forage, state, fading)), ties=True)
        return keep_better(*evaluate(state, self._disturb(key_disturb, state, fading)), ties=True)

    def _forage(self, key: jax.Array, state: State, fading: jax.Array) -> jax.Array:
        key_levy, key_normal, key_share = jax.random.split(key, 3)
        x, best = state.population.position, state.best.position
        early, late = (
            3 * state.evaluations < state.budget,
            3 * state.evaluations >= 2 * state.budget,
        )
        first_half = jnp.arange(len(x))[:, None] < len(x) // 2

        flight = 0.05 * draws.levy(key_levy, x.shape)
        walk = jnp.where(late | (~early & first_half), flight, draws.normal(key_normal, x.shape))
        (share,) = draws.uniforms(key_share, x.shape, 1)
        return jnp.where(
            early | (~late & first_half),
            x + self.step_size * share * walk * (best - walk * x),
            best + self.step_size * fading * walk * (walk * best - x),
        )

    def _disturb(self, key: jax.Array, state: State, fading: jax.Array) -> jax.Array:
        key_shoal, key_coordinate, key_gap = jax.random.split(key, 3)
        x = state.population.position
        coin, r = draws.uniforms(key_shoal, (), 2)
        along, caught = draws.uniforms(key_coordinate, x.shape, 2)
        jump = fading * (state.lower + along * (state.upper - state.lower))
        eddy = (self.fads_rate * (1 - r) + r) * shuffled_gap(key_gap, x)
        return x + jnp.where(coin < self.fads_rate, jump * (caught < self.fads_rate), eddy)
