"""The RC-circuit schedule that ACS and IDGWO share."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms.operators import fittest
from jaxmh.engine import State
from jaxmh.engine.fastmath import exp2

_LEVEL = 1e-12  # a smaller relative spread of fitness is rounding


def leaders_and_current(state: State) -> tuple[jax.Array, jax.Array]:
    """Return the three best nests, and a column of currents that fall from 1 to 0 over the run.

    A nest's current is (1 - progress)^τ, where τ is near 0 for the leaders and 1 for the worst
    nest (Eq. 18, reconstructed). Where τ is undefined it is 1, which makes the fall linear.
    """
    fitness, leaders = state.population.fitness, fittest(3, state.population)
    lead, worst = leaders.fitness.sum() / 3, fitness.max()
    defined = worst - lead > _LEVEL * jnp.maximum(jnp.abs(lead), jnp.abs(worst))
    lag = jnp.where(defined, jnp.abs(fitness - lead) / (worst - lead), 1)  # τ
    remaining = jnp.maximum(1 - state.progress, 1 / state.budget)  # a last stage may start at 0
    return leaders.position, exp2(lag * jnp.log2(remaining))[:, None]
