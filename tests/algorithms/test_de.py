import pytest

from jaxmh.algorithms import DE
from tests.algorithms.shadow import assert_follows


@pytest.mark.parametrize("ties", [False, True])
def test_trials_are_rand_1_bin_with_a_scale_for_each_coordinate(ties):
    def reference(run):
        for _, ((p, q, r), (share, coin), (forced,)) in run.steps():
            x, trial = run.x, run.x.copy()
            for i, j in run.cells():
                assert len({i, p[i], q[i], r[i]}) == 4
                if run.branch("coin", coin[i, j] <= 0.2) or j == int(forced[i] * run.dim):
                    scale = 0.2 + 0.6 * share[i, j]
                    trial[i, j] = x[p[i], j] + scale * (x[q[i], j] - x[r[i], j])
            run.offer_all(trial, ties=ties)

    assert_follows(DE(population_size=7, accept_ties=ties), reference, {"coin", "tie"})
