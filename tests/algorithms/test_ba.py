import math

import numpy as np

from jaxmh.algorithms import BA
from tests.algorithms.shadow import assert_follows


def reference(run):
    ((loudness, pulse_rate),) = run.first_draws
    loudness, pulse_rate, v = 1 + loudness, pulse_rate.copy(), np.zeros_like(run.x)
    for t, ((frequency, pulse, heard), normal) in run.steps():
        for i in range(run.n):
            v[i] -= 2 * frequency[i] * (run.x[i] - run.best)
            if run.branch("walk", pulse[i] > pulse_rate[i]):
                candidate = run.best + loudness[i] * normal[i]
            else:
                run.branch("fly")
                candidate = run.x[i] + v[i]
            record = run.best_f
            run.offer(i, candidate, ties=True)
            if run.best_f < record and not run.branch("unheard", heard[i] >= loudness[i]):
                run.branch("adapt")
                loudness[i] *= 0.9
                pulse_rate[i] *= 1 - math.exp(-0.9 * t)


def test_each_bat_sees_the_best_point_of_those_before_it():
    branches = {"walk", "fly", "adapt", "unheard", "tie"}
    assert_follows(BA(population_size=3), reference, branches, seeds=12)
