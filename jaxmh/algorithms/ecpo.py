"""The parrot optimizer with a move memory and crisscross."""

import jax

from jaxmh.algorithms.crisscross import Crisscross
from jaxmh.algorithms.po import PO
from jaxmh.engine import Algorithm, Evaluate, State, static


class ECPO(Algorithm):
    """Parrots repeat the move that worked, then undergo horizontal and vertical crossover.

    Source: "Multi-Strategy Enhanced Parrot Optimizer: Global Optimization and Feature
    Selection". No program was published, and the paper leaves four things open:

    - `moves`: its printed equations, or the PO authors' program.
    - `memory`: each parrot keeps a move that improved it, or the flock one that set a record.
    - `greedy`: whether a move that fails is thrown away.
    - `vertical`: see `Crisscross`.

    The defaults are the reading nearest the paper's Table 3.

    Evaluations per step: 3N.

    Departures: those of `PO` and `Crisscross`.
    """

    population_size: int = static(30, low=2)
    moves: str = static("code", choices=("code", "paper"))
    memory: str = static("individual", choices=("individual", "global"))
    greedy: bool = True
    vertical: str = static("single", choices=("single", "pairs"))

    def _assembled(self) -> Algorithm:
        parrots = PO(
            population_size=self.population_size,
            moves=self.moves,
            memory=self.memory,
            greedy=self.greedy,
        )
        return Crisscross(base=parrots, vertical=self.vertical)

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        return self._assembled().init(key, state, evaluate)

    def step(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        return self._assembled().step(key, state, evaluate)
