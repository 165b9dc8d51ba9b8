"""The binary salp swarm algorithm."""

import jax

from jaxmh.algorithms import draws
from jaxmh.algorithms.binary.transfer import TRANSFERS, to_bits
from jaxmh.algorithms.ssa import SSA
from jaxmh.engine import State, static


class BSSA(SSA):
    """SSA's move on bits, passed through a transfer function.

    Source: reconstructed from the usual form of Faris and others (2018),
    doi:10.1016/j.knosys.2018.05.009; no program was available. With the customary "s2", a bit
    is set with a chance of about 0.5 to 0.73, so the search is weak: "steep" is much stronger.

    Evaluations per step: N.

    Departures: published variants differ. Here half of the salps lead, and a follower reads its
    predecessor before that is binarised.
    """

    binary = True

    transfer: str = static("s2", choices=TRANSFERS)

    def move(self, key: jax.Array, state: State) -> jax.Array:
        key_move, key_bits = jax.random.split(key)
        x = state.population.position
        moved = super().move(key_move, state)
        (uniform,) = draws.uniforms(key_bits, x.shape, 1)
        return to_bits(self.transfer, moved, uniform, x)
