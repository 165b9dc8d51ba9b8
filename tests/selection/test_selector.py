import os

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from jaxmh import FeatureSelector, load_dataset
from jaxmh.selection import SelectionWarning


def chosen(X, y, groups=None, **settings):
    selector = FeatureSelector(**{"random_state": 0} | settings).fit(X, y, groups)
    return selector.get_feature_names_out().tolist()


@parametrize_with_checks([FeatureSelector()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("algorithm", ["auto", "bpso", "exhaustive"])
def test_the_planted_columns_are_found(algorithm, planted):
    assert chosen(*planted(), algorithm=algorithm, max_features=2) == ["x1", "x4"]


def test_a_pipeline_keeps_names_and_values(planted):
    X, y = planted()
    pipeline = make_pipeline(FeatureSelector(random_state=0), GaussianNB())
    pipeline.set_output(transform="pandas").fit(X, y)
    pd.testing.assert_frame_equal(pipeline[0].transform(X), X[["x1", "x4"]])
    assert pipeline.score(*planted(seed=1)) > 0.85


@pytest.mark.parametrize("algorithm", ["auto", "bpso"])
def test_the_search_score_is_that_of_the_subset(algorithm, planted):
    X, y = planted()
    selector = FeatureSelector(algorithm, cv=KFold(5), budget=90, random_state=0).fit(X, y)
    model = make_pipeline(MinMaxScaler(), KNeighborsClassifier(5))
    kept = selector.transform(X)
    expected = cross_val_score(model, kept, y, cv=KFold(5), scoring="balanced_accuracy").mean()
    assert selector.search_score_ == pytest.approx(expected)
    assert 1 <= selector.n_evaluations_ <= 90


def test_a_seed_fixes_the_subset_even_on_noise(planted):
    X, _ = planted()
    y = np.arange(len(X)) % 2
    assert chosen(X, y) == chosen(X, y) != []


@pytest.mark.parametrize("budget", [1, 2, 40])
def test_any_budget_gives_a_scored_subset(budget, planted):
    selector = FeatureSelector(budget=budget, random_state=0).fit(*planted())
    assert selector.support_.any()
    assert selector.search_score_ > 0.6
    assert selector.n_evaluations_ <= budget


@pytest.mark.parametrize("algorithm", ["auto", "unibfs"])
def test_a_cap_of_five_on_two_thousand_columns(algorithm, planted):
    X, y = planted(columns=2000)
    names = chosen(X, y, algorithm=algorithm, max_features=5, budget=500)
    assert len(names) <= 5
    assert {"x1", "x4"} <= set(names)


@pytest.mark.parametrize("algorithm", ["auto", "bpso"])
def test_columns_that_must_stay_count_towards_the_cap(algorithm, planted):
    X, y = planted()
    settings = {"algorithm": algorithm, "keep": ["x7"], "budget": 600}
    assert chosen(X, y, max_features=3, **settings) == ["x1", "x4", "x7"]
    assert chosen(X, y, max_features=1, **settings) == ["x7"]


def test_text_columns_missing_cells_and_a_tiny_class(planted):
    X, y = planted(columns=10)
    X["x4"] = np.where(X["x4"] > 0, "high", "low")
    X["x5"] = np.where(X["x5"] > 0, "red", None)
    X = X.mask(np.random.default_rng(1).random(X.shape) < 0.03)
    X["x9"], y[0] = np.nan, "maybe"
    selector = FeatureSelector(max_features=2, random_state=0).set_output(transform="pandas")
    pd.testing.assert_frame_equal(selector.fit_transform(X, y), X[["x1", "x4"]])


def test_a_numeric_target_is_regressed(planted):
    X, _ = planted()
    selector = FeatureSelector(random_state=0).fit(X, 1e6 * (X["x2"] + X["x9"] ** 2))
    assert selector.get_feature_names_out().tolist() == ["x2", "x9"]
    assert 0.6 < selector.search_score_ < 1


def test_an_estimator_without_a_kernel(planted):
    tree = DecisionTreeClassifier(max_depth=4)
    assert chosen(*planted(), estimator=tree, budget=30, max_features=2) == ["x1", "x4"]


def test_groups_stop_a_column_that_only_recognises_the_subject(planted):
    X, _ = planted()
    subject = np.arange(len(X)) // 6
    y = subject % 2
    X["x0"], X["x3"] = subject + 0.01 * X["x0"], X["x3"] + 1.3 * y
    assert chosen(X, y, max_features=1) == ["x0"]
    assert chosen(X, y, subject, max_features=1) == ["x3"]


def test_an_id_column_is_left_out_unless_asked_for(planted):
    X, y = planted()
    order = np.argsort(y.to_numpy())
    X, y = X.iloc[order].assign(x0=np.arange(len(X))), y.iloc[order]
    with pytest.warns(SelectionWarning, match="x0"):
        assert chosen(X, y) == ["x1", "x4"]
    assert "x0" in chosen(X, y, drop_identifiers=False)


def test_a_long_table_is_sampled_and_says_so(planted):
    with pytest.warns(SelectionWarning, match="of the 1,000 rows"):
        selector = FeatureSelector(max_rows=120, random_state=0).fit(*planted(rows=1000))
    assert 118 <= selector.n_rows_searched_ <= 120
    assert_array_equal(selector.get_support(indices=True), [1, 4])


@pytest.mark.skipif("JAXMH_DATA" not in os.environ, reason="JAXMH_DATA is not set")
@pytest.mark.parametrize("name", ["Exactly", "M-of-n"])
def test_the_six_known_columns_are_recovered(name):
    selector = FeatureSelector(random_state=0).fit(*load_dataset(name))
    assert_array_equal(selector.get_support(indices=True), [0, 2, 4, 6, 8, 10])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algorithm": "psoo"}, "psoo"),
        ({"budget": 0}, "budget"),
        ({"runs": 0}, "runs"),
        ({"max_features": 0}, "max_features"),
        ({"keep": ["x99"]}, "x99"),
        ({"keep": [0, 1], "max_features": 1}, "keep lists 2"),
        ({"size_weight": 1}, "size_weight"),
        ({"cv": 1}, "cv"),
        ({"scoring": "acuracy"}, "acuracy"),
        ({"algorithm": "exhaustive"}, "exhaustive search of 30 columns"),
    ],
)
def test_bad_settings_are_named(settings, message, planted):
    with pytest.raises(ValueError, match=message):
        chosen(*planted(columns=30), **settings)


def test_a_table_past_the_limit_is_refused_before_it_is_copied():
    X = np.broadcast_to(np.float32(0), (2_000, 60_000))
    with pytest.raises(ValueError, match="limit"):
        FeatureSelector().fit(X, np.arange(len(X)) % 2)
