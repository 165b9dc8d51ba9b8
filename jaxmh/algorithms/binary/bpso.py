"""Binary particle swarm optimization."""

import jax

from jaxmh.algorithms import draws
from jaxmh.algorithms.binary.transfer import TRANSFERS, to_bits
from jaxmh.algorithms.pso import PSO
from jaxmh.engine import Evaluate, State, static


class BPSO(PSO):
    """PSO's velocities, passed through a transfer function, set or flip the bits.

    Source: Kennedy and Eberhart (1997), doi:10.1109/ICSMC.1997.637339, with the settings of
    Mirjalili and Lewis's program. The transfer function "v4" gives their VPSO.

    Evaluations per step: N.

    Departures: none.
    """

    binary = True

    inertia_end: float = 0.4
    transfer: str = static("s2", choices=TRANSFERS)

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_swarm, key_bits = jax.random.split(key)
        x = state.population.position
        swarm = self.accelerate(key_swarm, state)
        (uniform,) = draws.uniforms(key_bits, x.shape, 1)
        state, moved = evaluate(state, to_bits(self.transfer, swarm.velocity, uniform, x))
        return state._replace(population=moved, memory=swarm)
