import numpy as np

from jaxmh.algorithms import PSO
from tests.algorithms.shadow import assert_follows


def reference(run):
    v, own, own_f = np.zeros_like(run.x), run.x.copy(), run.f.copy()
    for _, ((first, second),) in run.steps():
        inertia = 0.9 - 0.7 * run.progress
        for i, j in run.cells():
            x = run.x[i, j]
            speed = inertia * v[i, j] + 2 * first[i, j] * (own[i, j] - x)
            speed += 2 * second[i, j] * (run.best[j] - x)
            v[i, j] = np.copysign(6, speed) if run.branch("limit", abs(speed) > 6) else speed
        run.move_to(run.x + v)
        for i in range(run.n):
            run.branch("tie", run.f[i] == own_f[i])
            if run.f[i] < own_f[i]:
                own[i], own_f[i] = run.x[i], run.f[i]


def test_particles_follow_their_own_best_and_the_swarms():
    assert_follows(PSO(population_size=7), reference, {"limit", "tie"})
