"""The leaders of GWO and of the algorithms that descend from it."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms.operators import choose
from jaxmh.engine import Population
from jaxmh.engine.arrays import rows


def first_leaders(count: int, population: Population, *, ties: bool = False) -> Population:
    """Elect `count` leaders from nothing. A place that no row takes holds the zero vector."""
    vacant = Population(jnp.zeros((count, population.position.shape[1])), jnp.full(count, jnp.inf))
    return update_leaders(vacant, population, ties=ties)


def update_leaders(
    leaders: Population, population: Population, *, ties: bool = False
) -> Population:
    """Let each row in turn challenge the leaders, which are listed best first.

    A row takes a leader's place if it is better than that leader (or equal, if `ties`) and worse
    than all those above. The displaced leader is dropped, not demoted, so the leaders are not
    simply the best points so far.
    """
    fitness = population.fitness
    winners, scores = [], []
    for incumbent in leaders.fitness:
        last = len(fitness) - 1
        winner = last - fitness[::-1].argmin() if ties else fitness.argmin()
        winners.append(winner)
        scores.append(fitness[winner])
        # Only the rows worse than this place's holder, at their turn, challenge the next place.
        holder = jnp.minimum(incumbent, jax.lax.cummin(fitness))
        fitness = jnp.where(fitness > holder, fitness, jnp.inf)

    score = jnp.stack(scores)
    wins = (score <= leaders.fitness) & (score < jnp.inf) if ties else score < leaders.fitness
    return choose(wins, Population(rows(population.position, jnp.stack(winners)), score), leaders)
