import numpy as np

from jaxmh.algorithms import ACS, EACSIDGWO, IDGWO
from tests.algorithms.shadow import assert_follows


def ranked(run):
    """Return the rows from best to worst, and q^τ for each row."""
    order = sorted(range(run.n), key=lambda i: run.f[i])
    lead, worst = run.f[order[:3]].sum() / 3, run.f.max()
    if run.branch("level", lead == worst) or not np.isfinite(worst):
        return order, np.full(run.n, 1 - run.progress)
    return order, (1 - run.progress) ** abs((lead - run.f) / (lead - worst))


def lay_eggs(run, normal):
    order, current = ranked(run)
    x = run.x
    run.offer_all(
        [x[i] + normal[i] * (1 - current[i]) * (x[i] - x[order[0]]) for i in range(run.n)]
    )


def hunt(run, uniforms):
    order, reach = ranked(run)
    points = np.empty((3, run.n, run.dim))
    for k, i, j in np.ndindex(points.shape):
        a, c = reach[i] * (2 * uniforms[2 * k][i, j] - 1), 2 * uniforms[2 * k + 1][i, j]
        points[k, i, j] = run.x[order[k], j] - a * abs(c * run.x[order[k], j] - run.x[i, j])
    trials = [run.evaluate_all(rows) for rows in points]
    for i in range(run.n):
        x, f = min(trials, key=lambda trial: trial[1][i])
        run.branch("worse", f[i] > run.f[i])
        run.x[i], run.f[i] = x[i], f[i]


def abandon(run, uniforms):
    x, (order, _) = run.x.copy(), ranked(run)
    for i, first, offset, share in zip(order[-(run.n // 4) :], *uniforms, strict=True):
        j = int(first * run.n)
        k = (j + 1 + int(offset * (run.n - 1))) % run.n
        run.branch("replaced", run.offer(i, x[i] + share * (x[j] - x[k])))


def test_acs_lays_eggs_and_abandons_the_worst_quarter():
    def reference(run):
        for _, (normal, uniforms) in run.steps():
            lay_eggs(run, normal)
            abandon(run, uniforms)

    assert_follows(ACS(population_size=9), reference, {"replaced", "tie"})


def test_idgwo_takes_the_best_of_three_points_even_if_it_is_worse():
    def reference(run):
        for _, (uniforms,) in run.steps():
            hunt(run, uniforms)

    assert_follows(IDGWO(population_size=5), reference, {"worse", "level"}, bounds=[(0, 3)] * 2)


def test_eacsidgwo_hunts_between_the_two_cuckoo_stages():
    def reference(run):
        for _, (normal, wolves, nests) in run.steps():
            lay_eggs(run, normal)
            hunt(run, wolves)
            abandon(run, nests)

    assert_follows(EACSIDGWO(population_size=9), reference, {"worse", "replaced"})
