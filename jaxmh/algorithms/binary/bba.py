"""The binary bat algorithm."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.binary.transfer import TRANSFERS, to_bits
from jaxmh.algorithms.leaders import first_leaders, update_leaders
from jaxmh.engine import Algorithm, Evaluate, Population, State, bounded, static


class Colony(NamedTuple):
    velocity: jax.Array
    leader: Population  # one row. Unlike `state.best`, it is replaced on a tie


class BBA(Algorithm):
    """Bats flip bits at a rate set by their speed, and copy others from the best string.

    Source: Mirjalili, Mirjalili and Yang (2014), doi:10.1007/s00521-013-1525-5, as in the
    authors' program, where every move is kept and loudness has no effect.

    Evaluations per step: N, one at a time.

    Departures: none. With ``synchronous=True`` all bats move at once, from the same best
    string, which is many times faster in feature selection.
    """

    binary = True

    population_size: int = static(30, low=1)
    max_frequency: float = bounded(2.0, low=0)
    pulse_rate: float = bounded(0.5, low=0, high=1)  # r: the chance not to copy a bit
    transfer: str = static("v4", choices=TRANSFERS)
    synchronous: bool = static(False)

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        still = jnp.zeros_like(state.population.position)
        return state._replace(memory=Colony(still, first_leaders(1, state.population)))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        def fly(carry: tuple[State, Population], bats: Any) -> Any:
            (state, leader), (x, velocity, frequency, uniform, pulse) = carry, bats
            velocity -= self.max_frequency * frequency * (x - leader.position)
            flipped = to_bits(self.transfer, velocity, uniform, x)
            state, moved = evaluate(
                state, jnp.where(pulse > self.pulse_rate, leader.position, flipped)
            )
            return (state, update_leaders(leader, moved, ties=True)), (moved, velocity)

        x, colony = state.population.position, state.memory
        flights = 1 if self.synchronous else len(x)
        bats = [x, colony.velocity, *draws.uniforms(key, x.shape, 3)]
        bats = [array.reshape(flights, -1, x.shape[1]) for array in bats]
        (state, leader), outcome = jax.lax.scan(fly, (state, colony.leader), bats)
        moved, velocity = jax.tree.map(lambda array: jax.lax.collapse(array, 0, 2), outcome)
        return state._replace(population=moved, memory=Colony(velocity, leader))
