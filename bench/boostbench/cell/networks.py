"""The curves and details that only ensembles of networks have."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score

from boostbench.cell.fit import Fit, epoch_losses
from boostbench.cell.predicting import all_classes

_TRAINING_ROWS = 10_000  # that networks are scored on; all of ImageNet's would take an epoch each
_DETAILED_ROUNDS = 10


def score_networks(
    fit: Fit, model: Any, rounds: list[int], curve: dict[str, list[float]], details: dict[str, Any]
) -> tuple[list[np.ndarray], np.ndarray]:
    """Fill in `curve` and `details`. Give each round's test labels, and the last probabilities."""

    def stages(X: Any) -> Iterator[np.ndarray]:
        n_classes = len(fit.data.classes)
        return (all_classes(p, model, n_classes) for p in model.staged_predict_proba(X, rounds))

    rows = np.flatnonzero(model.trained_on_)
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:_TRAINING_ROWS])
    labels = fit.y[rows]
    for done, p in zip(rounds, stages(fit.X[rows]), strict=True):
        curve["train_error_pct"].append(100 * np.mean(p.argmax(axis=1) != labels))
        if done <= _DETAILED_ROUNDS:
            own, p[np.arange(len(p)), labels] = p[np.arange(len(p)), labels], 0
            details["margins"].append(_short(np.percentile(own - p.max(axis=1), range(101))))

    truth, predictions, alone = fit.data.y[fit.test], [], []
    votes, summed = model.estimator_weights_, np.zeros(1)
    for done, p in zip(rounds, stages(fit.data.rows(fit.test)), strict=True):
        predictions.append(p.argmax(axis=1))
        counts = np.bincount(truth)
        by_class = np.bincount(truth, predictions[-1] != truth)[counts > 0] / counts[counts > 0]
        curve["worst_tenth_error_pct"].append(
            100 * np.sort(by_class)[-len(by_class) // 10 :].mean()
        )
        if p.shape[1] > 5:
            top = np.argpartition(p, -5, axis=1)[:, -5:]
            curve["top5_error_pct"].append(100 * np.mean((top != truth[:, None]).all(axis=1)))
        if done <= _DETAILED_ROUNDS:
            # The newest network is what the ensemble gained, which saves running it again.
            before, summed = summed, p * votes[:done].sum()
            network = (summed - before).round(12)
            alone.append(network.argmax(axis=1))
            details["ensemble_precision"].append(_precision_by_class(p, truth))
            details["network_precision"].append(_precision_by_class(network, truth))
            if "class_weights" in (record := model.history_[done - 1]):
                details["class_weights"].append(
                    _short(record["class_weights"] * len(model.classes_))
                )
    details["network_error_pct"] = _short([100 * np.mean(a != truth) for a in alone])
    details["disagreement_pct"] = _short([100 * np.mean(a != b) for a, b in combinations(alone, 2)])
    details["epoch_loss"] = _short(epoch_losses(model))
    return predictions, p


def _precision_by_class(p: np.ndarray, truth: np.ndarray) -> list[float]:
    """Average precision, for each class that has test rows."""
    return _short([average_precision_score(truth == k, p[:, k]) for k in np.unique(truth)])


def _short(values: Any) -> list[float]:
    return np.round(np.asarray(values, float), 4).tolist()
