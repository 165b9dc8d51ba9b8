"""The parrot optimizer."""

import jax
import jax.numpy as jnp

from jaxmh.algorithms import draws
from jaxmh.algorithms.operators import centroid, choose
from jaxmh.engine import Algorithm, Evaluate, State, static
from jaxmh.engine.fastmath import cos_pi

FORAGE, STAY, TALK, FEAR = range(4)


class PO(Algorithm):
    """Each parrot forages, stays, talks to the flock or flees from strangers.

    Source: Lian et al. (2024), doi:10.1016/j.compbiomed.2024.108064. ``moves="code"`` follows
    the authors' program (version 2.0), and ``"paper"`` the equations printed in the ECPO paper.
    `memory` and `greedy` are ECPO's additions: see there.

    Evaluations per step: N.

    Departures: all parrots move at once; the program refreshes the best point after each.
    """

    population_size: int = static(30, low=1)
    moves: str = static("code", choices=("code", "paper"))
    memory: str = static("none", choices=("none", "individual", "global"))
    greedy: bool = False

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        (pick,) = draws.uniforms(key, (1 if self.memory == "global" else self.population_size,), 1)
        return state._replace(memory=draws.index_below(pick, 4))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        key_move, key_next = jax.random.split(key)
        before, move = state, state.memory
        state, trial = evaluate(state, self._destinations(key_move, state))
        improved = trial.fitness < before.population.fitness

        (pick,) = draws.uniforms(key_next, move.shape, 1)
        if self.memory == "individual":
            move = jnp.where(improved, move, (move + 1 + draws.index_below(pick, 3)) % 4)
        elif self.memory == "global":
            set_record = state.best.fitness < before.best.fitness
            move = jnp.where(set_record, move, draws.index_below(pick, 4))
        else:
            move = draws.index_below(pick, 4)
        population = choose(improved | jnp.logical_not(self.greedy), trial, before.population)
        return state._replace(population=population, memory=move)

    def _destinations(self, key: jax.Array, state: State) -> jax.Array:
        key_levy, key_parrot, key_normal, key_flock = jax.random.split(key, 4)
        x, best, move = state.population.position, state.best.position, state.memory[:, None]
        mean, each = centroid(x), (len(x), 1)
        u = state.progress  # t / T
        iterations = (state.iteration + 1) / u  # T
        levy = draws.levy(key_levy, x.shape)
        r, coin = draws.uniforms(key_parrot, each, 2)  # a parrot makes one move, so one r serves
        alpha, angle = draws.uniforms(key_flock, () if self.moves == "code" else each, 2)
        alpha = 0.2 * alpha

        forage = (x - best) * levy + r * (1 - u) ** (2 * u) * mean  # Eq. 1
        if self.moves == "code":
            stay = x + best * levy + draws.normal(key_normal, each) * (1 - u)
            aside = jnp.exp(-jnp.arange(1, len(x) + 1)[:, None] / (r * iterations))
            talk = x + alpha * (1 - u) * jnp.where(coin < 0.5, x - mean, aside)
        else:
            stay = x + best * levy + r  # Eq. 2
            talk = alpha * jnp.where(coin < 0.5, (1 - u) * (x - mean), jnp.exp(-u / r))  # Eq. 3
        fear = x + (r * cos_pi(u / 2) + cos_pi(angle) * u ** (2 / iterations)) * (best - x)  # Eq. 4
        return jnp.where(
            move <= STAY,
            jnp.where(move == FORAGE, forage, stay),
            jnp.where(move == TALK, talk, fear),
        )
