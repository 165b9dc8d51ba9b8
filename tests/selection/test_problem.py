import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import jaxmh
from jaxmh import SelectionProblem
from jaxmh.selection.filters import fisher_score, relieff
from jaxmh.selection.sampling import balanced_sample, proportional_sample

MASKS = np.random.default_rng(0).random((4, 12)) < 0.5


def test_the_value_weighs_error_against_size(planted):
    problem = SelectionProblem(*planted(), size_weight=0.2, held_out=None)
    assert_allclose(problem(MASKS), 0.8 * (1 - problem.scorer(MASKS)) + 0.2 * MASKS.mean(axis=1))
    assert "held_out_score" not in problem.measure(MASKS)


def test_held_out_rows_reach_only_the_held_out_score(planted):
    X, y = planted(rows=150)
    problem = SelectionProblem(X, y)
    search, held = problem.search_rows, problem.held_out_rows
    assert sorted([*search, *held]) == list(range(150))
    model = make_pipeline(MinMaxScaler(), KNeighborsClassifier(5))
    predicted = model.fit(X.loc[search, MASKS[0]], y[search]).predict(X.loc[held, MASKS[0]])
    expected = balanced_accuracy_score(y[held], predicted)
    assert problem.measure(MASKS)["held_out_score"][0] == pytest.approx(expected)

    X.loc[held] = 1e3 * X.loc[held].to_numpy()[:, ::-1]
    spoilt = SelectionProblem(X, y)
    assert_array_equal(spoilt(MASKS), problem(MASKS))
    assert_array_equal(spoilt.space.rankings, problem.space.rankings)


def test_explicit_splits_hold_out_the_rows_that_they_omit(planted):
    problem = SelectionProblem(*planted(), cv=[(np.arange(10, 80), np.arange(80, 110))])
    assert_array_equal(problem.held_out_rows, [*range(10), *range(110, 120)])
    ((train, test),) = problem.scorer.splits
    assert_array_equal(problem.search_rows[train], np.arange(10, 80))
    assert_array_equal(problem.search_rows[test], np.arange(80, 110))


def test_groups_are_held_out_whole(planted):
    groups = np.arange(120) // 6
    problem = SelectionProblem(*planted(), groups=groups)
    assert len(problem.held_out_rows) == 24
    assert not set(groups[problem.held_out_rows]) & set(groups[problem.search_rows])


def test_a_study_records_both_scores(planted):
    problem = SelectionProblem(*planted(rows=150), name="planted")
    runs = jaxmh.Study(["pso"], [problem], runs=2, budget=600, seed=0).run().runs
    expected = 0.99 * (1 - runs["search_score"]) + 0.01 * runs["features"] / 12
    assert_allclose(runs["best"], expected)
    assert (runs["held_out_score"] > 0.75).all()


def test_relieff_sees_columns_that_matter_only_together():
    X = np.random.default_rng(0).random((200, 5))
    y = ((X[:, 0] > 0.5) ^ (X[:, 3] > 0.5)).astype(int)
    assert set(np.argsort(-relieff(X, y, np.arange(200)))[:2]) == {0, 3}


def test_fisher_score_is_the_ratio_of_variances():
    X, y = np.array([[0.0, 0], [2, 4], [4, 0], [6, 4]]), np.array([0, 0, 1, 1])
    assert_allclose(fisher_score(X, y), [4, 0])


@settings(max_examples=50)
@given(counts=st.lists(st.integers(1, 300), min_size=1, max_size=6), size=st.integers(6, 400))
def test_samples_are_distinct_rows_of_every_class(counts, size):
    strata = np.repeat(np.arange(len(counts)), counts)
    for sample in (proportional_sample, balanced_sample):
        rows = sample(strata, size, np.random.RandomState(0))
        assert len(set(rows)) == len(rows) <= (size if sample is balanced_sample else 2 * size)
        assert set(strata[rows]) == set(strata)
        assert size < len(strata) or len(rows) == len(strata)
