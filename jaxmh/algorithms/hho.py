"""Harris hawks optimization."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import better_of, centroid, choose
from jaxmh.engine import Algorithm, Evaluate, State, static
from jaxmh.engine.arrays import rows


class HHO(Algorithm):
    """Hawks perch at random, besiege the best point or dive at it, as the prey's energy falls.

    Source: Heidari, Mirjalili, Faris, Aljarah, Mafarja and Chen (2019),
    doi:10.1016/j.future.2019.02.028, following the authors' program.

    Evaluations per step: N, and one for each hawk whose first dive fails.

    Departures: all hawks move at once. Dives are clipped to the box and can set the best point at
    once, and no point is evaluated a second time, as the program does.
    """

    population_size: int = static(30, low=1)

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_hawk, key_share, key_levy = jax.random.split(key, 3)
        hawks, best = state.population, state.best.position
        x, mean = hawks.position, centroid(hawks.position)
        energy, jump, coin, peer, first, second = draws.uniforms(key_hawk, (len(x), 1), 6)
        energy = 2 * (1 - state.progress) * (2 * energy - 1)  # E
        exploring, soft = jnp.abs(energy) >= 1, jnp.abs(energy) >= 0.5
        lure = 2 * jump * best  # J times the prey's position

        peer = rows(x, draws.index_below(peer[:, 0], len(x)))
        perch = jnp.where(
            coin < 0.5,
            peer - first * jnp.abs(peer - 2 * second * x),
            best - mean - first * (state.lower + second * (state.upper - state.lower)),
        )
        besiege = jnp.where(
            soft, best - x - energy * jnp.abs(lure - x), best - energy * jnp.abs(best - x)
        )
        dive = best - energy * jnp.abs(lure - jnp.where(soft, x, mean))  # Y
        x = jnp.where(exploring, perch, jnp.where(coin < 0.5, dive, besiege))
        state, moved = evaluate(state, x)

        missed = (~exploring & (coin < 0.5))[:, 0] & (moved.fitness >= hawks.fitness)
        (share,) = draws.uniforms(key_share, x.shape, 1)
        state, swerved = evaluate(state, dive + share * draws.levy(key_levy, x.shape), missed)  # Z
        return state._replace(population=choose(missed, better_of(hawks, swerved), moved))
