import math

from jaxmh.algorithms import AO
from tests.algorithms.shadow import assert_follows


def reference(run):
    for t, ((motion, exponent), (coin, peer, r1, r2), levy) in run.steps():
        tau, trial, g2 = run.progress, run.x.copy(), 2 * motion - 1
        quality = t ** ((2 * exponent - 1) / (1 - run.budget / run.n) ** 2)
        for i, j in run.cells():
            b, low, high = run.best[j], run.lower[j], run.upper[j]
            if run.branch("soar", tau <= 2 / 3 and coin[i] < 0.5):
                s = b * (1 - tau) + (run.x[i].mean() - b) * r1[i]
            elif run.branch("glide", tau <= 2 / 3):
                phi = 3 * math.pi / 2 - 0.005 * (j + 1)
                d = (10 + 0.0265 * (j + 1)) * (math.cos(phi) - math.sin(phi))
                s = b * levy[i, j] + run.x[int(peer[i] * run.n), j] + d * r1[i]
            elif run.branch("descend", coin[i] < 0.5):
                s = 0.1 * (b - run.x[:, j].mean()) - r1[i] + 0.1 * (low + r2[i] * (high - low))
            else:
                run.branch("grab")
                s = quality * b - g2 * r1[i] * run.x[i, j] - 2 * (1 - tau) * levy[i, j] + r2[i] * g2
            trial[i, j] = s
        run.offer_all(trial)


def test_eagles_make_the_four_moves():
    assert_follows(AO(population_size=7), reference, {"soar", "glide", "descend", "grab"})
