import numpy as np
import pytest

from jaxmh.algorithms import GJO, GJOGWO
from tests.algorithms.shadow import Leaders, assert_follows


@pytest.mark.parametrize(("kind", "count", "ties"), [(GJO, 2, False), (GJOGWO, 3, True)])
def test_prey_move_to_the_mean_of_a_point_for_each_leader(kind, count, ties):
    def reference(run):
        leaders = Leaders(run, count, ties=ties)
        for _, ((swing,), levy) in run.steps():
            moved = np.zeros_like(run.x)
            for i, j in run.cells():
                energy = 1.5 * (1 - run.progress) * (2 * swing[i, j] - 1)
                x, rl = run.x[i, j], 0.05 * levy[i, j]
                for p in leaders.x[:, j]:
                    if run.branch("explore", abs(energy) >= 1):
                        moved[i, j] += (p - energy * abs(p - rl * x)) / count
                    else:
                        moved[i, j] += (p - energy * abs(rl * p - x)) / count
            run.move_to(moved)
            leaders.update(run.x, run.f)

    assert_follows(kind(population_size=7), reference, {"explore"})


def test_the_lagrange_update_equals_the_long_formula_whatever_the_three_points():
    generator = np.random.default_rng(0)

    def reference(run):
        for _ in run.steps():
            moved = np.zeros_like(run.x)
            for i, j in run.cells():
                y = generator.uniform(-1, 1, 3) + np.array([-3, 0, 3])
                for k in range(3):
                    basis = np.prod([(run.x[i, j] - y[m]) / (y[k] - y[m]) for m in {0, 1, 2} - {k}])
                    moved[i, j] += y[k] * basis / 3
            run.move_to(moved)

    assert_follows(GJOGWO(population_size=7, combine="lagrange"), reference, budget=40, seeds=1)
