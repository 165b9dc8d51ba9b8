import math

from jaxmh.algorithms import WOA
from tests.algorithms.shadow import assert_follows


def reference(run):
    for _, ((reach, weight, turn, coin), (peer,)) in run.steps():
        x, best, tau = run.x.copy(), run.best, run.progress
        for i, j in run.cells():
            a, c = (2 - 2 * tau) * (2 * reach[i] - 1), 2 * weight[i]
            s = 1 - (2 + tau) * turn[i]
            if run.branch("spiral", coin[i] >= 0.5):
                x[i, j] = abs(best[j] - x[i, j]) * math.exp(s) * math.cos(2 * math.pi * s) + best[j]
            elif run.branch("encircle", abs(a) < 1):
                x[i, j] = best[j] - a * abs(c * best[j] - x[i, j])
            else:
                run.branch("search")
                other = run.x[int(peer[i, j] * run.n), j]
                x[i, j] = other - a * abs(c * other - x[i, j])
        run.move_to(x)


def test_whales_encircle_search_or_spiral():
    assert_follows(WOA(population_size=7), reference, {"spiral", "encircle", "search"})
