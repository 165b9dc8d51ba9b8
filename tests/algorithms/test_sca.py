import math

from jaxmh.algorithms import SCA
from tests.algorithms.shadow import assert_follows


def reference(run):
    for _, ((turn, weight),) in run.steps():
        x, amplitude = run.x.copy(), 2 - 2 * run.progress
        for i, j in run.cells():
            wave = math.cos(2 * math.pi * turn[i, j])  # distributed as the sine is
            x[i, j] += amplitude * wave * abs(2 * weight[i, j] * run.best[j] - x[i, j])
        run.move_to(x)


def test_coordinates_oscillate_by_their_distance_from_the_best():
    assert_follows(SCA(population_size=7), reference)
