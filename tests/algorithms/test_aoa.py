from jaxmh.algorithms import AOA
from tests.algorithms.shadow import assert_follows


def reference(run):
    for _, ((kind, side),) in run.steps():
        trial, mop, moa = run.x.copy(), 1 - run.progress**0.2, 0.2 + 0.8 * run.progress
        for i, j in run.cells():
            b, w = run.best[j], run.lower[j] + 0.499 * (run.upper[j] - run.lower[j])
            if run.branch("scale", kind[i, j] < moa):
                trial[i, j] = b * w / (mop + 2.2e-16) if side[i, j] < 0.5 else b * w * mop
            else:
                run.branch("shift")
                trial[i, j] = b - mop * w if side[i, j] < 0.5 else b + mop * w
        run.offer_all(trial)


def test_candidates_are_arithmetic_on_the_best_point():
    assert_follows(AOA(population_size=7), reference, {"scale", "shift"})
