"""The salp swarm algorithm."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.engine import Algorithm, Evaluate, State, static


class SSA(Algorithm):
    """Half of the salps sample around the best point, and the rest follow them in a chain.

    Source: Mirjalili, Gandomi, Mirjalili, Saremi, Faris and Mirjalili (2017),
    doi:10.1016/j.advengsoft.2017.07.002, as in the authors' program. Sparrow search goes by the
    same initials and is another algorithm.

    Evaluations per step: N.

    Departures: none.
    """

    population_size: int = static(30, low=2)

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        state, salps = evaluate(state, self.move(key, state))
        return state._replace(population=salps)

    def move(self, key: jax.Array, state: State) -> jax.Array:
        """Return the chain's next positions, not yet clipped."""
        x = state.population.position
        heads = len(x) // 2
        share, coin = draws.uniforms(key, (heads, x.shape[1]), 2)
        reach = 2 * jnp.exp(-((4 * (state.evaluations + len(x)) / state.budget) ** 2))  # c1
        stride = reach * (state.lower + share * (state.upper - state.lower))
        leaders = state.best.position + jnp.where(coin < 0.5, stride, -stride)

        def follow(ahead: jax.Array, salp: jax.Array) -> tuple[jax.Array, jax.Array]:
            moved = (salp + ahead) / 2
            return moved, moved

        _, followers = jax.lax.scan(follow, leaders[-1], x[heads:])
        return jnp.concatenate([leaders, followers])
