import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from jaxmh.studies import statistics

samples = st.lists(st.sampled_from([0.0, 1.0, 2.0, 3.5, np.inf]), min_size=1, max_size=20)


@given(samples, samples)
def test_swapping_the_samples_keeps_p_and_turns_the_effect(a, b):
    n = min(len(a), len(b))
    for test, x, y in [(statistics.rank_sum, a, b), (statistics.signed_rank, a[:n], b[:n])]:
        forward, backward = test(x, y), test(y, x)
        assert 0 < forward.p_value <= 1
        assert forward.p_value == pytest.approx(backward.p_value)
        assert forward.first_is_lower != backward.first_is_lower or forward.p_value > 0.99
    wins = [(x < y) + (x == y) / 2 for x, y in itertools.product(a, b)]
    assert statistics.a12(a, b) == pytest.approx(np.mean(wins))


@settings(max_examples=25)
@given(st.lists(st.sampled_from([-3, -2, -1, 1, 2, 3]), min_size=2, max_size=7))
def test_small_signed_rank_is_the_permutation_test_even_with_ties(differences):
    expected = stats.wilcoxon(differences, method=stats.PermutationMethod()).pvalue
    padded = [*differences, 0, 0]
    assert statistics.signed_rank(padded, np.zeros(len(padded))).p_value == pytest.approx(expected)


def test_thirty_wins_give_the_floor_of_published_tables():
    outcome = statistics.signed_rank(np.zeros(30), np.arange(1, 31))
    assert outcome == (pytest.approx(1.73e-6, rel=5e-3), True)
    assert statistics.rank_sum(np.arange(30), np.arange(30, 60)).p_value == pytest.approx(
        3.02e-11, rel=5e-3
    )


@pytest.mark.parametrize("value", [0.0, np.inf])
def test_equal_samples_tie(value):
    same = np.full(30, value)
    assert (
        statistics.signed_rank(same, same).p_value == statistics.rank_sum(same, same).p_value == 1
    )
    test = statistics.friedman(statistics.mid_ranks(pd.DataFrame(value, range(4), list("abc"))))
    assert (test.p_value, test.tied_p_value, test.iman_davenport_p_value) == (1, 1, 1)
    assert list(test.holm("a")["verdict"]) == ["=", "="]


def test_holm_steps_down_and_never_falls():
    assert statistics.holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_friedman_with_ties_matches_scipy():
    values = pd.DataFrame(np.random.default_rng(0).integers(0, 4, (12, 5)))
    test = statistics.friedman(statistics.mid_ranks(values))
    expected = stats.friedmanchisquare(*values.to_numpy().T)
    assert (test.tied_chi_square, test.tied_p_value) == pytest.approx(tuple(expected))
    assert test.chi_square < test.tied_chi_square


def test_full_agreement_on_few_problems_is_not_certainty():
    assert statistics.friedman(pd.DataFrame([[1, 2]] * 3)).iman_davenport_p_value == pytest.approx(
        1 / 4
    )


def test_dense_ranks_are_refused():
    with pytest.raises(ValueError, match="mid-ranks"):
        statistics.friedman(pd.DataFrame([[1, 1, 2], [1, 2, 3]]))


def test_critical_difference_is_that_of_demsar():
    test = statistics.friedman(pd.DataFrame([[1, 2, 3, 4], [2, 1, 3, 4]] * 7))
    assert test.critical_difference() == pytest.approx(2.569 * (20 / 84) ** 0.5, rel=1e-3)


def test_cec2017_score_weighs_dimensions():
    errors = pd.DataFrame({"a": [0.0, 10.0, 99.0], "b": [10.0, 0.0, 0.0]})
    score = statistics.cec2017_score(errors, [10, 100, 2])
    assert score.loc["a"].tolist() == pytest.approx([12.5, 50 * 0.6 / 0.9, 12.5 + 50 * 0.6 / 0.9])
    assert score.loc["b", "score"] == 100
    assert statistics.cec2017_score(0 * errors, [10] * 3)["score"].tolist() == [100, 100]


def test_the_corrected_figures_of_the_fscoa_paper(reference):
    table = pd.read_csv(reference / "published/fscoa_table2.csv")
    accuracy = table.pivot(index=["dataset", "classifier"], columns="method", values="accuracy_pct")
    test = statistics.friedman(statistics.mid_ranks(-accuracy).groupby("dataset").mean())
    expected = {
        "Without FS": 5.99,
        "FSDE": 2.61,
        "FSPSO": 4.97,
        "FSGA": 3.03,
        "FSACO": 2.57,
        "FSCOA": 1.82,
    }
    assert test.mean_ranks.to_dict() == pytest.approx(expected, abs=0.005)
    assert (test.chi_square, test.iman_davenport) == pytest.approx((44.68, 32.07), abs=0.005)
    verdicts = test.holm("FSCOA")["verdict"].to_dict()
    assert verdicts == {"Without FS": "+", "FSPSO": "+", "FSGA": "=", "FSDE": "=", "FSACO": "="}


def test_the_error_scores_of_the_cec2017_winners(reference):
    table = pd.read_csv(reference / "published/cec2017_winners.csv").query("year == 2017")
    errors = table.pivot(index=["dim", "function"], columns="algorithm", values="mean")
    score = statistics.cec2017_score(errors, errors.index.get_level_values("dim"))["error_score"]
    assert sorted(score) == pytest.approx([46.438, 46.816, 49.689, 50], abs=1e-3)
