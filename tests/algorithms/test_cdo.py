import math

import numpy as np

from jaxmh.algorithms import CDO
from tests.algorithms.shadow import Leaders, assert_follows


def reference(run):
    leaders = Leaders(run, 3)
    for _, ((boost,), uniforms) in run.steps():
        moved, walking = np.zeros_like(run.x), 3 * (1 - run.progress)
        for k, (weight, slowest) in enumerate([(0.25, 16_000), (0.5, 270_000), (1, 300_000)]):
            speed = math.log10(slowest + (slowest - 1) * boost[k])
            r1, r2, r3 = uniforms[3 * k : 3 * k + 3]
            for i, j in run.cells():
                rho = math.pi * r1[i, j] ** 2 / (weight * speed) - walking * r3[i, j]
                delta = abs(math.pi * r2[i, j] ** 2 * leaders.x[k, j] - run.x[i, j])
                moved[i, j] += weight * (leaders.x[k, j] - rho * delta) / 3
        run.move_to(moved)
        leaders.update(run.x, run.f)


def test_individuals_move_to_a_third_of_three_weighted_descents():
    assert_follows(CDO(population_size=7), reference)
