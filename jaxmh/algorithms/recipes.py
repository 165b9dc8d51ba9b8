"""The papers' names for an algorithm together with a transfer function and a fitness."""

from typing import ClassVar, cast

import jax

from jaxmh.algorithms import draws
from jaxmh.algorithms.binary.aco import ACO
from jaxmh.algorithms.binary.ga import GA
from jaxmh.algorithms.binary.spaces import BitSpace
from jaxmh.algorithms.cdo import CDO
from jaxmh.algorithms.de import DE
from jaxmh.algorithms.eacsidgwo import EACSIDGWO
from jaxmh.algorithms.ecpo import ECPO
from jaxmh.algorithms.pso import PSO, Swarm
from jaxmh.engine import Algorithm, Evaluate, Space, State, bounded


class Recipe(Algorithm):
    """An algorithm that selects features as one paper has it, with positions in [0, 1].

    Its transfer function and its start replace those of the problem. Its fitness is
    ``(1 - size_weight) * error + size_weight * share of the features``, and is the default of a
    `FeatureSelector`. A `SelectionProblem` keeps its own, so that a study's results compare.
    """

    binary = True
    transfer: ClassVar[str] = "threshold"
    start_from_bits: ClassVar[bool] = True
    size_weight: ClassVar[float] = 0.0

    def search_space(self, space: Space) -> Space:
        bits = cast(BitSpace, space)  # the engine gives a binary algorithm no other
        return bits.with_transfer(self.transfer, start_from_bits=self.start_from_bits)


class FSCOA(Recipe, CDO):
    """CDO for feature selection: it starts from bits, with a steep sigmoid and no size penalty.

    Source: Anand, Jena and Das (2024), doi:10.12688/f1000research.150927.1.

    Evaluations per step: N.

    Departures: the transfer function and the box are reconstructed.
    """

    transfer = "steep"


class FSDE(Recipe, DE):
    """The FSCOA paper's DE: F = 0.8 and CR = 0.9, a threshold at 0.5 and no size penalty.

    Source: Anand, Jena and Das (2024), doi:10.12688/f1000research.150927.1.

    Evaluations per step: N.

    Departures: what the paper leaves open follows Too's Wrapper Feature Selection Toolbox.
    """

    start_from_bits = False

    crossover_rate: float = bounded(0.9, low=0, high=1)
    scale_low: float = bounded(0.8, low=0)
    scale_high: float = bounded(0.8, low=0)
    accept_ties: bool = True


class FSPSO(Recipe, PSO):
    """The FSCOA paper's PSO: inertia from 0.9 to 0.4, a threshold at 0.5 and no size penalty.

    Source: Anand, Jena and Das (2024), doi:10.12688/f1000research.150927.1.

    Evaluations per step: N.

    Departures: what the paper leaves open follows Too's Wrapper Feature Selection Toolbox.
    """

    start_from_bits = False

    inertia_end: float = 0.4
    speed_limit: float = bounded(0.5, low=0)

    def init(self, key: jax.Array, state: State, evaluate: Evaluate) -> State:
        (share,) = draws.uniforms(key, state.population.position.shape, 1)
        return state._replace(memory=Swarm(self.speed_limit * (2 * share - 1), state.population))


class FSGA(Recipe, GA):
    """The FSCOA paper's genetic algorithm: `GA` at its defaults, with no size penalty.

    Source: Anand, Jena and Das (2024), doi:10.12688/f1000research.150927.1.

    Evaluations per step: two for each mating, 1.6 N on average.

    Departures: those of `GA`.
    """


class FSACO(Recipe, ACO):
    """The FSCOA paper's ant colony: `ACO` at its defaults, with no size penalty.

    Source: Anand, Jena and Das (2024), doi:10.12688/f1000research.150927.1.

    Evaluations per step: N.

    Departures: those of `ACO`.
    """


class BECPO(Recipe, ECPO):
    """Binary ECPO: it starts from bits, with a threshold at 0.5 and 0.05 of the fitness on size.

    Source: "Multi-Strategy Enhanced Parrot Optimizer: Global Optimization and Feature Selection".

    Evaluations per step: 3N.

    Departures: the paper's Eq. 10 puts the 0.05 on the error, against its prose and its results.
    Positions stay continuous, and exactly 0.5 does not select.
    """

    size_weight = 0.05


class BEACSIDGWO(Recipe, EACSIDGWO):
    """Binary EACSIDGWO: a steep sigmoid, and 0.2 of the fitness on size.

    Source: Segera, Mbuthia and Nyete (2020), doi:10.1155/2020/8506365.

    Evaluations per step: 4N, and one for each abandoned nest.

    Departures: the transfer function and the weight are reconstructed, as `EACSIDGWO` is.
    """

    transfer = "steep"
    start_from_bits = False
    size_weight = 0.2
