"""The grey wolf optimizer."""

import jax

from jaxmh.algorithms import draws
from jaxmh.algorithms.leaders import first_leaders, update_leaders
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static


class GWO(Algorithm):
    """Wolves move to the mean of three points, each scattered around one leader.

    Source: Mirjalili, Mirjalili and Lewis (2014), doi:10.1016/j.advengsoft.2013.12.007. As in
    the authors' program, a displaced leader is dropped rather than demoted.

    Evaluations per step: N.

    Departures: none.
    """

    population_size: int = static(30, low=1)
    reach_start: float = bounded(2.0, low=0)  # a, which falls to zero

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        return state._replace(memory=first_leaders(3, state.population))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        state, pack = evaluate(state, self.move(key, state))
        return state._replace(population=pack, memory=update_leaders(state.memory, pack))

    def move(self, key: jax.Array, state: State) -> jax.Array:
        """Return the pack's next positions."""
        reach = self.reach_start * (1 - state.progress)
        alpha, beta, delta = encircle(key, state.memory.position, state.population.position, reach)
        return (alpha + beta + delta) / 3


def encircle(key: jax.Array, leaders: jax.Array, x: jax.Array, reach: jax.Array) -> list[jax.Array]:
    """Return P - A |C P - x| for each leader P, with A in ±`reach` and C in (0, 2)."""
    uniforms = draws.uniforms(key, x.shape, 2 * len(leaders))
    return [
        leader - reach * (2 * stride - 1) * abs(2 * weight * leader - x)
        for leader, stride, weight in zip(leaders, uniforms[::2], uniforms[1::2], strict=True)
    ]
