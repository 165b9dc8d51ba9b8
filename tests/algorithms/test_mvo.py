import numpy as np

from jaxmh.algorithms import MVO
from tests.algorithms.shadow import assert_follows


def reference(run):
    for _, ((copy, spin, wormhole, side, along),) in run.steps():
        order = sorted(range(run.n), key=lambda i: run.f[i])
        g, moved, tau = run.f[order], run.x.copy(), run.progress
        for i, j in run.cells():
            if run.branch("wormhole", wormhole[i, j] < 0.2 + 0.8 * tau):
                travel = run.lower[j] + along[i, j] * (run.upper[j] - run.lower[j])
                sign = 1 if side[i, j] < 0.5 else -1
                moved[i, j] = run.best[j] + sign * (1 - tau ** (1 / 6)) * travel
            elif run.branch("copy", copy[i, j] < g[i] / np.linalg.norm(g)):
                k = next((k for k in range(run.n) if -g[: k + 1].sum() > spin[i, j] * -g.sum()), 0)
                run.branch("from another than the best", k > 0)
                moved[i, j] = run.x[order[k], j]
        moved[0] = run.x[order[0]]
        run.move_to(moved)


def test_universes_copy_by_roulette_or_pass_through_wormholes():
    branches = {"wormhole", "copy", "from another than the best"}
    assert_follows(MVO(population_size=7), reference, branches, bounds=[(-1, 4)] * 4)
