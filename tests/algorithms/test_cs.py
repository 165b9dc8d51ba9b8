from jaxmh.algorithms import CS
from tests.algorithms.shadow import assert_follows


def reference(run):
    for _, (levy, normal, plus, minus, (share,), (coin,)) in run.steps():
        run.offer_all(run.x + 0.01 * levy * normal * (run.x - run.best), ties=True)
        trial = run.x.copy()
        for i, j in run.cells():
            if not run.branch("stay", coin[i, j] <= 0.25):
                trial[i, j] += share * (run.x[plus[i], j] - run.x[minus[i], j])
        run.offer_all(trial, ties=True)


def test_nests_take_a_levy_flight_and_then_a_step_between_two_others():
    assert_follows(CS(population_size=7), reference, {"stay", "tie"})
