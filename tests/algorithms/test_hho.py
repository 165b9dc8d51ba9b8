from jaxmh.algorithms import HHO
from tests.algorithms.shadow import assert_follows


def reference(run):
    for _, ((energy, jump, coin, peer, r1, r2), (share,), levy) in run.steps():
        best, mean, moved, dives = run.best, run.x.mean(0), run.x.copy(), []
        for i, x in enumerate(run.x):
            e, j = 2 * (1 - run.progress) * (2 * energy[i] - 1), 2 * jump[i]
            if run.branch("perch by a hawk", abs(e) >= 1 and coin[i] < 0.5):
                other = run.x[int(peer[i] * run.n)]
                moved[i] = other - r1[i] * abs(other - 2 * r2[i] * x)
            elif run.branch("perch in a tree", abs(e) >= 1):
                moved[i] = best - mean - r1[i] * (run.lower + r2[i] * (run.upper - run.lower))
            elif run.branch("soft besiege", coin[i] >= 0.5 and abs(e) >= 0.5):
                moved[i] = best - x - e * abs(j * best - x)
            elif run.branch("hard besiege", coin[i] >= 0.5):
                moved[i] = best - e * abs(best - x)
            else:
                start = mean if run.branch("hard dive", abs(e) < 0.5) else x
                moved[i] = best - e * abs(j * best - start)
                dives.append(i)

        for i in range(run.n):
            if i not in dives:
                run.x[i], run.f[i] = run.evaluate(moved[i])
            elif run.branch("hit", run.offer(i, moved[i])):
                dives.remove(i)
        for i in dives:
            run.branch("second hit", run.offer(i, moved[i] + share[i] * levy[i]))


def test_hawks_perch_besiege_or_dive_and_only_a_missed_dive_costs_more():
    branches = {"perch by a hawk", "perch in a tree", "soft besiege", "hard besiege", "hard dive"}
    assert_follows(HHO(population_size=7), reference, branches | {"hit", "second hit"})
