"""The metrics against scikit-learn's, and predictions on disk."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from boostbench.results import predictions as stored
from boostbench.results.metrics import METRICS
from boostbench.results.predictions import Predictions


def made_up(n_classes, seed=0, sharpness=2):
    random, truth = np.random.default_rng(seed), np.arange(300) ** 2 // 7 % n_classes
    scores = random.normal(np.eye(n_classes)[truth]).round(1)  # with ties
    p = softmax(sharpness * scores, axis=1)
    return Predictions(np.arange(300), truth, p.argmax(axis=1), p)


def scores(predictions):
    return {name: metric.score(predictions) for name, metric in METRICS.items()}


def saved(predictions, folder):
    (folder / "p.npz").write_bytes(predictions.to_bytes())
    return Predictions.read(folder / "p.npz")


@pytest.mark.parametrize("n_classes", [2, 3, 7])
def test_each_metric_is_scikit_learns(n_classes, tmp_path):
    given = made_up(n_classes)
    truth, labels, p = given.truth, given.labels, given.probabilities
    expected = {
        "error": 100 - 100 * metrics.accuracy_score(truth, labels),
        "balanced-error": 100 - 100 * metrics.balanced_accuracy_score(truth, labels),
        "auc": metrics.roc_auc_score(truth, p[:, 1] if n_classes == 2 else p, multi_class="ovr"),
        "log-loss": metrics.log_loss(truth, p),
    }
    assert scores(saved(given, tmp_path)) == pytest.approx(expected, abs=1e-3)


def test_very_sure_probabilities_keep_their_order_on_disk(tmp_path):
    sure = saved(made_up(2, sharpness=7), tmp_path)
    assert scores(sure)["auc"] == pytest.approx(scores(made_up(2))["auc"], abs=1e-3)


def test_no_probabilities_leave_a_gap(tmp_path):
    found = scores(saved(Predictions(np.arange(2), np.arange(2), np.zeros(2, int)), tmp_path))
    assert np.isnan([found["auc"], found["log-loss"]]).all()
    assert found["error"] == found["balanced-error"] == 50


def test_a_huge_case_is_bounded_and_keeps_its_log_loss(tmp_path, monkeypatch):
    given = made_up(7)
    monkeypatch.setattr(stored, "MOST_PROBABILITIES", 700)
    found = saved(given, tmp_path)
    sampled = found.whole_rows().rows
    assert len(sampled) == 100
    expected = scores(given) | {"auc": scores(given.take(sampled))["auc"]}
    assert scores(found) == pytest.approx(expected, abs=1e-3)
