from jaxmh.algorithms import BOA
from tests.algorithms.shadow import assert_follows


def reference(run):
    stimulus, modality = run.f.copy(), 0.01
    for _, ((coin, r1, r2, peer, offset),) in run.steps():
        trial = run.x.copy()
        for i, x in enumerate(run.x):
            run.branch("negative", stimulus[i] < 0)
            fragrance = modality * abs(stimulus[i]) ** 0.1
            if run.branch("local", coin[i] >= 0.8):
                p = int(peer[i] * run.n)
                q = (p + 1 + int(offset[i] * (run.n - 1))) % run.n
                trial[i] = x + fragrance * (r1[i] ** 2 * run.x[p] - run.x[q])
            else:
                trial[i] = x + fragrance * (r1[i] * r2[i] * run.best - x)
        points, stimulus = run.evaluate_all(trial)
        for i in range(run.n):
            if not run.branch("refused", stimulus[i] > run.f[i]):
                run.x[i], run.f[i] = points[i], stimulus[i]
        modality += 0.025 / (modality * run.budget / run.n)


def test_butterflies_fly_as_far_as_the_fragrance_of_their_last_candidate():
    assert_follows(BOA(population_size=7), reference, {"local", "refused", "negative"})
