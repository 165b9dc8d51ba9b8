"""The hybrid of golden jackal and grey wolf optimization."""

import jax

from jaxmh.algorithms.gjo import hunt
from jaxmh.algorithms.leaders import first_leaders, update_leaders
from jaxmh.engine import Algorithm, Evaluate, State, bounded, static


class GJOGWO(Algorithm):
    """GJO with a third leader, the alpha wolf. The update that combines them is a reconstruction.

    Source: Liu, Guo, Liu, Jiang and Fu (2024), doi:10.1371/journal.pone.0295579. We had its prose
    and pseudocode but not its equations, so neither `combine` is known to be its Eq. 25:

    - "mean": the mean of the three points Y_k, which extends GJO and GWO.
    - "lagrange": a third of the Lagrange polynomial through the points (Y_k, Y_k), at the current
      position x. They lie on a line, so this is x / 3 whatever the objective: it only shrinks
      the population to the origin. It is computed so, because the long form divides by zero.

    Evaluations per step: N.

    Departures: Eq. 23 to 25 are reconstructed. The energy is drawn for each coordinate and the
    Lévy steps from normal numbers, as in GJO's program.
    """

    label = "gjo-gwo"

    population_size: int = static(30, low=1)
    energy_start: float = bounded(1.5, low=0)  # c1
    combine: str = static("mean", choices=("mean", "lagrange"))

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        return state._replace(memory=first_leaders(3, state.population, ties=True))

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        if self.combine == "mean":
            x = hunt(key, state, self.energy_start)
        else:
            x = state.population.position / 3
        state, prey = evaluate(state, x)
        return state._replace(population=prey, memory=update_leaders(state.memory, prey, ties=True))
