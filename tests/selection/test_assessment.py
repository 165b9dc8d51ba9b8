import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from jaxmh import FeatureSelector
from jaxmh.selection import Assessment, assess


def test_the_scores_are_those_of_a_cross_validated_pipeline(planted):
    X, y = planted()
    selector, model = FeatureSelector(random_state=0), [MinMaxScaler(), KNeighborsClassifier(5)]
    found = assess(selector, X, y, cv=KFold(3))
    for column, steps in [("selected", [selector, *model]), ("all_features", model)]:
        pipeline = make_pipeline(*steps)
        expected = cross_val_score(pipeline, X, y, cv=KFold(3), scoring="balanced_accuracy")
        np.testing.assert_allclose(found.scores[column], expected)
    assert (found.scores["baseline"] == 0.5).all()
    assert found.masks[["x1", "x4"]].all(axis=None)
    assert found.verdict == "better"


def test_on_noise_the_held_out_score_is_chance_though_the_search_score_is_not(planted):
    y = np.arange(60) % 2
    found = [
        assess(FeatureSelector(random_state=seed), planted(60, 40, seed)[0], y, cv=3)
        for seed in range(6)
    ]
    assert np.mean([a.scores["selected"].mean() for a in found]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([a.selector.search_score_ for a in found]) > 0.6


def test_copied_rows_are_not_recalled(planted):
    X, y = planted(15, 40)[0], np.arange(15) % 2
    found = assess(FeatureSelector(random_state=0), pd.concat([X] * 4), np.tile(y, 4), cv=3)
    assert found.copies == 45
    assert found.scores["all_features"].mean() < 0.75


@pytest.mark.parametrize(
    ("selected", "whole", "verdict"),
    [
        (0.52, 0.8, "no signal"),
        (0.7, 0.8, "worse"),
        (0.81, 0.8, "no better"),
        (0.9, 0.8, "better"),
        (0.7, np.nan, "better"),
    ],
)
def test_the_verdict_allows_for_noise(selected, whole, verdict):
    noise = np.array([-0.05, 0.05, 0, -0.03, 0.03])
    scores = pd.DataFrame({"selected": selected + noise, "all_features": whole, "baseline": 0.5})
    assert Assessment(FeatureSelector(), scores, pd.DataFrame(), 0).verdict == verdict


def test_listed_rows_cannot_be_nested(planted):
    with pytest.raises(ValueError, match="cannot be nested"):
        assess(FeatureSelector(cv=[([0, 1], [2])]), *planted())


def test_a_fold_without_a_defined_score_is_left_out(planted):
    X, y = planted()
    rows, ones = np.arange(len(y)), np.flatnonzero(y == y[0])[:5]
    cv = [(np.setdiff1d(rows, ones), ones), (rows[30:], rows[:30])]
    selector = FeatureSelector("random", budget=30, scoring="roc_auc", random_state=0)
    assert assess(selector, X, y, cv=cv).scores["selected"].isna().tolist() == [True, False]
