"""The binary gravitational search algorithm."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.binary.transfer import TRANSFERS, to_bits
from jaxmh.algorithms.gsa import attraction
from jaxmh.algorithms.operators import keep_better
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static


class BGSA(Algorithm):
    """GSA over Hamming distances, where an agent's speed is its chance to flip a bit.

    Source: Rashedi, Nezamabadi-pour and Saryazdi (2010), doi:10.1007/s11047-009-9175-3, through
    a public port of the authors' program.

    Evaluations per step: N.

    Departures: velocities carry over and are limited, as the paper is said to have it; that
    port zeroes them in every iteration. At least one agent always attracts.
    """

    binary = True

    population_size: int = static(30, low=2)
    gravity_start: float = bounded(1.0, low=0)  # G0, which falls linearly to zero
    final_share: float = bounded(0.02, low=0, high=1)  # of the agents, which still attract
    speed_limit: float = bounded(6.0, low=0)
    transfer: str = static("v2", choices=TRANSFERS)

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        return state._replace(memory=jnp.zeros_like(state.population.position))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_pull, key_move = jax.random.split(key)
        x = state.population.position
        inertia, uniform = draws.uniforms(key_move, x.shape, 2)
        gravity = self.gravity_start * (1 - state.progress)
        pull = attraction(key_pull, state, self.final_share, _hamming)
        velocity = inertia * state.memory + gravity * pull
        velocity = jnp.clip(velocity, -self.speed_limit, self.speed_limit)
        state, trial = evaluate(state, to_bits(self.transfer, velocity, uniform, x))
        return keep_better(state._replace(memory=velocity), trial, ties=True)


def _hamming(offset: jax.Array) -> jax.Array:
    return (abs(offset).sum(axis=1) + 1) / offset.shape[1]
