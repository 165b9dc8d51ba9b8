import warnings
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from jaxmh.selection.scoring.metrics import Metric

OF_LABELS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "matthews_corrcoef": metrics.matthews_corrcoef,
    **{
        f"{name}_{average}": partial(getattr(metrics, f"{name}_score"), average=average)
        for name in ("f1", "precision", "recall")
        for average in ("macro", "micro", "weighted")
    },
}
OF_NUMBERS = {
    "r2": metrics.r2_score,
    "neg_mean_squared_error": lambda *pair: -metrics.mean_squared_error(*pair),
    "neg_root_mean_squared_error": lambda *pair: -metrics.root_mean_squared_error(*pair),
    "neg_mean_absolute_error": lambda *pair: -metrics.mean_absolute_error(*pair),
}
PAIRS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=12)


def padded_score(metric, predicted, truth):
    """Score with two rows of padding, which must not count."""
    predicted = np.concatenate([predicted, predicted[..., :2]], axis=-1)
    real = np.arange(len(truth) + 2) < len(truth)
    return metric(predicted[..., None], np.append(truth, [1, 0]), real).item()


@settings(max_examples=25)
@given(PAIRS)
def test_scores_of_labels_and_numbers(pairs):
    truth, predicted = np.transpose(pairs)
    for name, reference in (OF_LABELS | OF_NUMBERS).items():
        with warnings.catch_warnings(action="ignore"):  # about absent classes
            expected = reference(truth, predicted)
        metric = Metric(name, 4 if name in OF_LABELS else 0)
        assert padded_score(metric, predicted, truth) == pytest.approx(expected), name


@settings(max_examples=25)
@given(PAIRS)
def test_binary_scores(pairs):
    truth, votes = np.transpose([(0, 1), (1, 1), *pairs])
    truth, chance = truth % 2, votes / 3
    expected = {
        "roc_auc": metrics.roc_auc_score(truth, chance),
        "neg_brier_score": -metrics.brier_score_loss(truth, chance),
        "neg_log_loss": -metrics.log_loss(truth, chance),
    }
    for name, value in expected.items():
        found = padded_score(Metric(name, 2), np.stack([1 - chance, chance]), truth)
        assert found == pytest.approx(value), name
    found = padded_score(Metric("f1", 2), votes // 2, truth)
    assert found == pytest.approx(metrics.f1_score(truth, votes // 2))
