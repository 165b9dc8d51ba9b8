import math

from jaxmh.algorithms import MFO
from tests.algorithms.shadow import assert_follows


def reference(run):
    flames, previous = list(zip(run.f, run.x, strict=True)), []
    for _, ((turn,),) in run.steps():
        flames = sorted(previous + flames, key=lambda flame: flame[0])[: run.n]
        previous = list(zip(run.f, run.x, strict=True))
        x, tau = run.x.copy(), run.progress
        burning = math.floor(run.n - tau * (run.n - 1) + 0.5)
        run.branch(burning)
        for i, j in run.cells():
            s = 1 - (2 + tau) * turn[i, j]
            distance = abs(flames[i][1][j] - x[i, j])
            centre = flames[min(i + 1, burning) - 1][1][j]
            x[i, j] = distance * math.exp(s) * math.cos(2 * math.pi * s) + centre
        run.move_to(x)


def test_moths_spiral_around_flames_that_lag_by_a_step():
    assert_follows(MFO(population_size=7), reference, range(1, 8))
