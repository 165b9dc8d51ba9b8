import math

from jaxmh.algorithms import SMA
from tests.algorithms.shadow import assert_follows


def reference(run):
    for _, ((restart, along), (first, second, share, swing, coin)) in run.steps():
        x, f, tau = run.x.copy(), run.f, run.progress
        by_fitness = sorted(range(run.n), key=lambda i: f[i])
        for i, j in run.cells():
            smell = math.log10((f.min() - f[i]) / (f.min() - f.max() + 2.2e-16) + 1)
            sign = 1 if by_fitness.index(i) + 1 <= run.n / 2 else -1
            weight = 1 + sign * share[i, j] * smell
            if run.branch("restart", restart[i] < 0.03):
                x[i, j] = run.lower[j] + along[i] * (run.upper[j] - run.lower[j])
            elif run.branch("approach", coin[i, j] < math.tanh(abs(f[i] - run.best_f))):
                a, b = (run.x[int(pick[i, j] * run.n), j] for pick in (first, second))
                reach = math.atanh(1 - tau) * (2 * swing[i, j] - 1)
                x[i, j] = run.best[j] + reach * (weight * a - b)
            else:
                run.branch("contract")
                x[i, j] *= (1 - tau) * (2 * swing[i, j] - 1)
        run.move_to(x)


def test_coordinates_approach_contract_or_restart():
    assert_follows(SMA(population_size=7), reference, {"restart", "approach", "contract"})
