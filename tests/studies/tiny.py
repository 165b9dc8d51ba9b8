"""An algorithm and problems that compile quickly."""

import jax
import numpy as np

from jaxmh.engine import Algorithm, HostObjective, Problem, box, static


class Wander(Algorithm):
    population_size: int = static(5)
    reach: float = 0.5

    def step(self, key, state, evaluate):
        noise = jax.random.uniform(key, state.population.position.shape) - 0.5
        return evaluate(state, state.best.position + self.reach * noise)[0]


class Counted(HostObjective):
    def __init__(self, fail=False):
        self.calls, self.fail = 0, fail

    def __call__(self, solutions):
        self.calls += len(solutions)
        if self.fail:
            raise ZeroDivisionError("no licence")
        return np.abs(solutions).sum(axis=1)


def on_host(name="host", **options):
    return Problem.of(Counted(**options), box([(-1, 1)] * 2), name, 0)


def bowl(name="bowl", centre=0.25):
    return Problem.of(jax.tree_util.Partial(_bowl, np.float64(centre)), box([(-1, 1)] * 2), name, 7)


def _bowl(centre, solutions, key):
    return ((solutions - centre) ** 2).sum(axis=1) + 7


def stamps(folder):
    """Changes if a block is written again."""
    return {p.name: (p.stat().st_ino, p.stat().st_mtime_ns) for p in folder.glob("blocks/*.npz")}
