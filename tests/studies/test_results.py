import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.studies.synthetic import cec, of_errors, problem, random_study

LOW, HIGH = np.arange(1.0, 11), np.arange(21.0, 31)


@pytest.fixture(scope="module")
def results():
    return of_errors({"a": [LOW, HIGH, LOW * 1e-10], "b": [HIGH, LOW, LOW * 1e-12], "c": [LOW]})


@pytest.mark.parametrize("test", ["rank-sum", "signed-rank"])
@pytest.mark.parametrize("metric", ["error", "best"])
def test_verdicts_are_the_controls_and_solved_runs_tie(results, test, metric):
    table = results.compare("A", test=test, metric=metric)
    assert table.xs("b", level="rival")["verdict"].tolist() == ["+", "-", "="]
    assert table.xs("b", level="rival")["a12"].tolist() == [1, 0, 0.5]
    assert table.loc[("cec2017-f3", "c"), "p_value"] == 1


def test_holm_can_withdraw_a_verdict(results):
    p = results.compare().loc[("cec2017-f3", "b"), "p_value"]
    assert results.compare(alpha=1.5 * p)["verdict"].iloc[0] == "+"
    assert results.compare(alpha=1.5 * p, holm=True)["verdict"].iloc[0] == "="


def test_summary_has_the_sample_deviation_and_mid_ranks(results):
    row = results.summary("best").loc[("cec2017-f3", "a")]
    assert row.tolist() == pytest.approx([10, 305.5, LOW.std(ddof=1), 305.5, 301, 310, 1.5])


def test_ranks_use_only_problems_that_everyone_ran(results):
    assert list(results.ranks().index) == ["cec2017-f3"]
    assert results.select(["b", "a"]).ranks().to_numpy().tolist() == [[2, 1], [1, 2], [1.5, 1.5]]


@settings(max_examples=15)
@given(st.permutations([0.1, 0.2, 0.3, 0.7, 1e9, 1 / 3]))
def test_the_order_of_runs_never_breaks_a_tie(errors):
    results = of_errors({"a": [errors], "b": [sorted(errors)]}, problems=[problem("p", optimum=0)])
    assert results.ranks().to_numpy().tolist() == [[1.5, 1.5]]


def test_a_run_without_a_finite_value_loses():
    results = of_errors({"a": [[1, 2, 3, 4]], "b": [[np.inf] * 4], "c": [[0.5, 0.5, 0.5, np.inf]]})
    assert results.ranks().iloc[0].tolist() == [1, 2.5, 2.5]
    assert results.compare()["verdict"].tolist() == ["+", "="]


def test_best_stands_in_where_no_optimum_is_known():
    results = of_errors({"a": [LOW, LOW]}, problems=[problem("p", optimum=None), cec(3)])
    assert results.runs["error"].isna().sum() == 10
    assert results.means()["a"].tolist() == [5.5, 5.5]


def test_a_name_with_several_dimensions_is_labelled_with_them():
    results = of_errors({"a": [LOW] * 3}, problems=[cec(1, 10), cec(1, 30), cec(3, 30)])
    assert list(results.problems) == ["cec2017-f1 (D=10)", "cec2017-f1 (D=30)", "cec2017-f3"]
    assert len(results.select(problems="cec2017-f1").runs) == 20


def test_selection_is_judged_by_the_held_out_score_where_higher_wins():
    results = random_study("ab", [problem("p", optimum=None, selects_features=True)])
    means = results.runs.groupby("algorithm")["held_out_score"].mean()
    assert results.ranks().iloc[0].idxmin() == means.idxmax()
    assert "held-out score" in repr(results)


def test_seconds_are_per_run(results):
    assert results.seconds()["a"].tolist() == [0.1] * 3


def test_a_single_run_is_shown_without_a_deviation():
    text = repr(of_errors({"a": [[1.0]]}))
    assert text.startswith("The final error of a single run")
    assert "std" not in text


def test_unknown_names_list_the_known_ones(results):
    with pytest.raises(ValueError, match=r"no algorithm 'z'. Choose from: a, b, c"):
        results.compare("z")
    with pytest.raises(ValueError, match=r"no metric 'speed'. Choose from: error, best"):
        results.summary("speed")
