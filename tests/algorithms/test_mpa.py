from jaxmh.algorithms import MPA
from tests.algorithms.shadow import assert_follows


def reference(run):
    for _, (levy, normal, (share,), (coin, r), (along, caught), plus, minus) in run.steps():
        tau, best, trial = run.progress, run.best, run.x.copy()
        fading = (1 - tau) ** (2 * tau)
        for i, x in enumerate(run.x):
            flight, walk = 0.05 * levy[i], normal[i]
            if tau < 1 / 3:
                trial[i] = x + 0.5 * share[i] * walk * (best - walk * x)
            elif tau < 2 / 3 and i + 1 <= run.n / 2:
                trial[i] = x + 0.5 * share[i] * flight * (best - flight * x)
            elif tau < 2 / 3:
                trial[i] = best + 0.5 * fading * walk * (walk * best - x)
            else:
                trial[i] = best + 0.5 * fading * flight * (flight * best - x)
        run.offer_all(trial, ties=True)

        if run.branch("devices", coin < 0.2):
            shift = fading * (run.lower + along * (run.upper - run.lower)) * (caught < 0.2)
        else:
            shift = (0.2 * (1 - r) + r) * (run.x[plus] - run.x[minus])
        run.offer_all(run.x + shift, ties=True)


def test_predators_forage_in_three_phases_and_are_disturbed():
    assert_follows(MPA(population_size=7), reference, {"devices", "tie"})
