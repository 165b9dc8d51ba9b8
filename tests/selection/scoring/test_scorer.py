import pickle
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as QDA
from sklearn.linear_model import Ridge
from sklearn.metrics import cohen_kappa_score, make_scorer
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier as KNN
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from jaxmh.selection.scoring import SubsetScorer, cache, device, host, program


@pytest.mark.parametrize(
    ("estimator", "scoring"),
    [
        (DecisionTreeClassifier(random_state=0, class_weight={1: 3, 2: 1}), "f1"),
        (SVC(), "roc_auc"),
        (Ridge(), None),
        (KNN(p=3), "neg_brier_score"),
        (KNN(weights=lambda distances: np.exp(-distances)), None),
        (KNN(), make_scorer(cohen_kappa_score)),
        (GaussianNB(var_smoothing=0), None),
        (QDA(solver="eigen", shrinkage="auto"), None),
    ],
)
def test_what_has_no_kernel_runs_in_scikit_learn(
    estimator, scoring, table, random_masks, sklearn_scores
):
    X, y = table(shares=(0.6, 0.4))
    X[::9, 0], y = np.nan, y + 1
    masks = random_masks(3, 8)
    scorer = SubsetScorer(X, y, estimator, 3, scoring)
    assert not scorer.on_device
    assert_allclose(scorer.split_scores(masks), sklearn_scores(estimator, X, y, masks, 3, scoring))


def test_worker_processes_give_the_same_scores(table, random_masks, monkeypatch):
    scorer = SubsetScorer(*table(), DecisionTreeClassifier(max_features=1), cache=False)
    masks = random_masks(3, 8)
    expected = scorer(masks)
    monkeypatch.setattr(host.joblib, "cpu_count", lambda: 2)
    monkeypatch.setattr(host.HostScorer, "_workers_pay", lambda *_: True)
    assert_array_equal(scorer(masks), expected)


def test_an_invalid_setting_raises_the_estimators_own_error(table):
    with pytest.raises(ValueError, match="n_neighbors"):
        SubsetScorer(*table(), KNN(0))(np.ones(8, bool))


def test_threads_and_copies_give_the_same_scores(table, random_masks, monkeypatch):
    masks = random_masks(100, 8)
    expected = SubsetScorer(*table(), cv=3, cache=False)(masks)
    monkeypatch.setattr(device, "_cores", lambda: 3)
    scorer = SubsetScorer(*table(), cv=3)
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(np.concatenate(list(pool.map(scorer, np.split(masks, 10)))), expected)
    assert_array_equal(pickle.loads(pickle.dumps(scorer))(masks), expected)
    assert not jax.config.jax_enable_x64


def test_batches_folds_and_similar_tables_share_one_program(table, random_masks):
    SubsetScorer(*table(), cv=3)(random_masks(1, 8))
    programs = program._jitted.cache_info().misses
    for rows, columns, count in [(90, 8, 700), (88, 7, 33), (89, 5, 2)]:
        SubsetScorer(*table(rows, columns), cv=3, cache=False)(random_masks(count, columns))
    assert program._jitted.cache_info().misses == programs


@pytest.mark.parametrize("remember", [True, False])
def test_shapes_and_the_empty_subset(remember, table):
    scorer = SubsetScorer(*table(), cv=3, cache=remember)
    assert_array_equal(np.isnan(scorer([[0] * 8, [1] * 8])), [True, False])
    assert scorer(np.ones((2, 4, 8))).shape == (2, 4)
    assert scorer.split_scores(np.ones((0, 8), bool)).shape == (0, 3)


@pytest.mark.parametrize("columns", [8, 300])
def test_the_cache_scores_each_subset_once_and_stays_bounded(columns, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 5 * 208)
    scores, computed = cache.ScoreCache(splits=1), []

    def compute(masks):
        computed.extend(masks.argmax(axis=1))
        return masks.argmax(axis=1, keepdims=True).astype(float)

    for batch in ([0, 1, 0], [1, 2], [7, 6, 5, 4, 3, 2, 1, 0], [3, 0]):
        assert_array_equal(scores.fetch(np.eye(columns, dtype=bool)[batch], compute)[:, 0], batch)
    assert computed == [0, 1, 2, 7, 6, 5, 4, 3, 0]
    assert len(scores) == 5


def test_a_text_column_is_kept_or_dropped_whole(table):
    X, y = table()
    colour = pd.Series(np.array(["red", "green", None])[(y + (X[:, 3] > 5)) % 3])
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(X[:, 2], unit="D")
    frame = pd.DataFrame({"a": X[:, 0], "colour": colour, "b": X[:, 1].astype(str), "day": days})
    plain = np.column_stack([X[:, 0], pd.get_dummies(colour, dummy_na=True), X[:, 1:3]])
    masks = np.array([[1, 1, 0, 0], [1, 0, 1, 1], [0, 1, 1, 0]], bool)
    scores = SubsetScorer(frame, np.array(["x", "y", "z"])[y], cv=3)(masks)
    assert_array_equal(scores, SubsetScorer(plain, y, cv=3)(masks[:, [0, 1, 1, 1, 2, 3]]))


def test_groups_stay_on_one_side(table):
    groups = np.array([f"patient {row // 6}" for row in range(90)])
    splits = SubsetScorer(*table(), groups=groups).splits
    assert len(splits) == 5
    assert not any(set(groups[train]) & set(groups[test]) for train, test in splits)
    with pytest.raises(ValueError, match="one group"):
        SubsetScorer(*table(), cv=KFold(4), groups=groups)


def test_a_tiny_class_leaves_out_the_splits_without_a_score(table, sklearn_scores):
    X, y = table(shares=(0.965, 0.035))
    scorer = SubsetScorer(X, y, GaussianNB(), scoring="roc_auc")
    masks = np.ones((1, 8), bool)
    assert len(scorer.splits) == y.sum() == 3
    expected = sklearn_scores(GaussianNB(), X, y, masks, scorer.splits, "roc_auc")
    assert_allclose(scorer.split_scores(masks), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": np.zeros(90)}, "rows and columns"),
        ({"X": np.full((90, 8), np.inf)}, "Column 0 holds infinity"),
        ({"y": np.zeros(89)}, "90 rows but y has 89"),
        ({"y": np.zeros(90)}, "only one class"),
        ({"y": np.linspace(0, 1, 90)}, "Pass a regressor"),
        ({"y": [None, "a", "b"] * 30}, "missing in 30"),
        ({"y": [0] + [1] * 89, "estimator": QDA()}, "Class 0 has only one row"),
        ({"y": ["a", "b"] * 45, "estimator": Ridge()}, "numeric y"),
        ({"estimator": "knn"}, "classifier or regressor"),
        ({"estimator": Ridge(), "scoring": "accuracy"}, "is for classes"),
        ({"scoring": "f1"}, "f1_macro"),
        ({"scoring": "acuracy"}, "acuracy"),
        ({"cv": []}, "no splits"),
        ({"cv": [([0, 1], [90])]}, "row numbers"),
        ({"cv": [([0, 1], [])]}, "empty"),
        ({"groups": [1, 2]}, "each of the 90 rows"),
    ],
)
def test_bad_input_is_named(change, message, table):
    X, y = table()
    with pytest.raises(ValueError, match=message):
        SubsetScorer(**{"X": X, "y": y} | change)


@pytest.mark.parametrize(("masks", "message"), [([True] * 7, "8 columns"), ([0.4] * 8, "True")])
def test_bad_masks_are_named(masks, message, table):
    with pytest.raises(ValueError, match=message):
        SubsetScorer(*table())(masks)
