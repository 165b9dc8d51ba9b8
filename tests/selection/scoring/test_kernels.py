import os

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as QDA
from sklearn.model_selection import LeaveOneOut, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier as KNN
from sklearn.neighbors import KNeighborsRegressor

from jaxmh.datasets import load_dataset
from jaxmh.selection.scoring import SubsetScorer
from jaxmh.selection.scoring.kernels.nearest import nearest


def assert_independent_of_batch(scorer, masks):
    together = scorer.split_scores(masks)
    order = np.random.default_rng(0).permutation(len(masks))
    assert_array_equal(scorer.split_scores(masks[order]), together[order])
    for batch in (slice(0, 1), slice(-1, None), slice(3, 36)):
        assert_array_equal(scorer.split_scores(masks[batch]), together[batch])


def test_neighbours_on_a_table_with_missing_cells(table, random_masks, sklearn_scores):
    X, y = table()
    X[np.random.default_rng(0).random(X.shape) < 0.05] = np.nan
    X[:, 7] = np.nan
    masks = random_masks(600, 8) | (np.arange(8) < 3)
    scorer = SubsetScorer(X, y, KNN(4), cv=3, cache=False)
    assert_allclose(scorer.split_scores(masks[:6]), sklearn_scores(KNN(4), X, y, masks[:6], 3))
    assert_independent_of_batch(scorer, masks)


@pytest.mark.parametrize(
    ("estimator", "scoring"),
    [
        (KNN(20, weights="distance", p=1), "neg_brier_score"),
        (KNeighborsRegressor(3), "r2"),
        (GaussianNB(var_smoothing=0.05, priors=[0.2, 0.3, 0.5]), "neg_log_loss"),
        (QDA(reg_param=0.1), "neg_log_loss"),
        (QDA(solver="eigen", shrinkage=0.3, reg_param=0.5), "matthews_corrcoef"),
    ],
    ids=repr,
)
def test_kernel_agrees_with_scikit_learn(estimator, scoring, table, random_masks, sklearn_scores):
    X, y = table()
    masks = random_masks(70, 8)
    scorer = SubsetScorer(X, y, estimator, 3, scoring, cache=False)
    assert scorer.on_device
    expected = sklearn_scores(estimator, X, y, masks[:5], 3, scoring)
    assert_allclose(scorer.split_scores(masks[:5]), expected, rtol=1e-6)
    assert_independent_of_batch(scorer, masks)


@pytest.mark.parametrize("estimator", [KNN(algorithm="kd_tree"), GaussianNB(), QDA()], ids=repr)
def test_unscaled_columns_near_a_million(estimator, table, random_masks, sklearn_scores):
    X, y = table()
    X = 1e6 + X / X.std(axis=0) / 20  # float32 has steps of 0.06 here
    masks = random_masks(8, 8)
    scorer = SubsetScorer(X, y, estimator, 3, scale=False)
    assert scorer.on_device
    expected = sklearn_scores(estimator, X, y, masks, 3, scale=False)
    assert_allclose(scorer.split_scores(masks), expected)


@pytest.mark.parametrize("estimator", [KNN(), GaussianNB(), QDA(reg_param=0.1)], ids=repr)
def test_few_of_many_columns(estimator, table, random_masks, sklearn_scores):
    X, y = table(columns=5000)
    masks = random_masks(40, 5000, density=0.0006)
    scorer = SubsetScorer(X, y, estimator, 3, cache=False)
    assert_allclose(scorer.split_scores(masks[:4]), sklearn_scores(estimator, X, y, masks[:4], 3))
    assert_independent_of_batch(scorer, masks)


def test_leave_one_out(table, random_masks, sklearn_scores):
    X, y = table(rows=21)
    masks = random_masks(2, 8)
    scores = SubsetScorer(X, y, cv=LeaveOneOut()).split_scores(masks)
    assert_array_equal(scores, sklearn_scores(KNN(), X, y, masks, LeaveOneOut()))


def test_qda_gives_nan_where_scikit_learn_cannot_fit(table):
    X, y = table()
    X[:, 1] = X[:, 0]
    masks = np.arange(8) < np.array([[1], [2]])
    assert_array_equal(np.isnan(SubsetScorer(X, y, QDA(), 3, scale=False)(masks)), [False, True])

    X, y = table(shares=(0.1, 0.45, 0.45))  # six training rows in the first class
    masks = np.arange(8) < np.array([[6], [7]])
    scorer = SubsetScorer(X, y, QDA(reg_param=0.1), 3, "neg_log_loss")
    assert_array_equal(np.isnan(scorer(masks)), [False, True])


@pytest.mark.parametrize(
    ("rows", "shares", "k"), [(90, (0.3, 0.3, 0.4), 5), (600, (0.1, 0.85, 0.05), 4)]
)
def test_ties_go_to_the_earlier_row_then_the_first_class(rows, shares, k, table, random_masks):
    """The larger table has a dominant class, so that witnesses settle most of its votes."""
    X, y = table(rows, shares=shares)
    X = np.round(X / X.std(axis=0))
    train, test = train_test_split(
        np.arange(rows), test_size=1 / 3 if rows < 100 else 0.2, random_state=0
    )
    masks = random_masks(150, 8)
    expected = []
    for mask in masks:
        distances = ((X[test][:, None, mask] - X[train][:, mask]) ** 2).sum(axis=2)
        votes = y[train][np.argsort(distances, kind="stable")[:, :k]]
        predicted = (votes[:, :, None] == np.arange(3)).sum(axis=1).argmax(axis=1)
        expected.append(np.mean(predicted == y[test]))
    scorer = SubsetScorer(X, y, KNN(k), [(train, test)], scale=False, cache=False)
    assert bool(scorer._backend._splits.hints) == (rows == 600)
    assert_allclose(scorer(masks), expected)
    assert_independent_of_batch(scorer, masks)


@settings(max_examples=50)
@given(seed=st.integers(0, 2**32), levels=st.integers(1, 1000), unit=st.sampled_from([1e-30, 1e26]))
def test_nearest_is_a_stable_sort(seed, levels, unit):
    distances = (np.random.default_rng(seed).integers(levels, size=(256, 8)) * unit).astype("f4")
    with jax.enable_x64(True):
        rows, found = jax.jit(nearest, static_argnums=1)(distances, 5)
    assert_array_equal(rows, np.argsort(distances, axis=0, kind="stable")[:5])
    assert_array_equal(found, np.sort(distances, axis=0)[:5])


@pytest.mark.parametrize("estimator", [KNN(), GaussianNB(), QDA()], ids=repr)
def test_class_absent_from_training(estimator, table, random_masks, sklearn_scores):
    X, y = table()
    cv = [(np.flatnonzero(y > 0), np.arange(30))]
    masks = random_masks(3, 8)
    scores = SubsetScorer(X, y, estimator, cv, scale=False).split_scores(masks)
    assert_allclose(scores, sklearn_scores(estimator, X, y, masks, cv, scale=False))


@pytest.mark.parametrize("estimator", [KNN(), KNN(metric="chebyshev")], ids=repr)
def test_with_fewer_rows_than_k_all_rows_vote(estimator):
    cv = [([0, 1, 2], [3, 4, 5, 6])]
    scorer = SubsetScorer(np.arange(7.0)[:, None], list("abbbbba"), estimator, cv)
    assert scorer([True]) == 0.75


# Correct test rows in Table 2 ("Without FS") of the FSCOA paper: 3-NN, naive Bayes.
FSCOA_COUNTS = {
    "KC1": (165, 176), "KC3": (29, 26), "JM1": (1142, 1230), "CM1": (50, 51),
    "MC1": (384, 381), "MC2": (19, 23), "PC1": (126, 123), "PC2": (144, 140),
    "PC3": (178, 149), "MW1": (40, 39), "PC4": (218, 224), "PC5": (230, 242),
}  # fmt: skip


@pytest.mark.skipif("JAXMH_DATA" not in os.environ, reason="JAXMH_DATA is not set")
@pytest.mark.parametrize("name", FSCOA_COUNTS)
def test_fscoa_table_2(name):
    X, y = load_dataset(name)
    X = np.column_stack([np.arange(len(X)), X])  # the paper's files had an ID column
    train, test = train_test_split(np.arange(len(X)), test_size=0.2, random_state=42)
    for estimator, count in zip((KNN(3), GaussianNB()), FSCOA_COUNTS[name], strict=True):
        scorer = SubsetScorer(X, y, estimator, [(train, test)], scale=False)
        assert scorer.on_device
        assert scorer(np.ones(X.shape[1], bool)) * len(test) == pytest.approx(count)
