import math

from jaxmh.algorithms import EO
from tests.algorithms.shadow import Leaders, assert_follows


def reference(run):
    leaders = Leaders(run, 4)
    for _, ((pick, share, coin), (turnover, side)) in run.steps():
        pool, trial = [*leaders.x, leaders.x.mean(0)], run.x.copy()
        time = (1 - run.progress) ** run.progress
        for i, j in run.cells():
            x, c, rate = run.x[i, j], pool[int(5 * pick[i])][j], turnover[i, j]
            f = math.copysign(2, side[i, j] - 0.5) * (math.exp(-rate * time) - 1)
            g = 0.5 * share[i] if run.branch("generate", coin[i] >= 0.5) else 0
            trial[i, j] = c + (x - c) * f + g * (c - rate * x) * f / rate * (1 - f)
        points, values = run.evaluate_all(trial)
        leaders.update(points, values)
        for i in range(run.n):
            if not run.branch("restore", run.f[i] < values[i]):
                run.x[i], run.f[i] = points[i], values[i]


def test_particles_decay_towards_a_member_of_the_pool():
    assert_follows(EO(population_size=7), reference, {"generate", "restore"})
