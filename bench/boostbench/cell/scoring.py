"""A fitted booster to its curve and its details. No booster scores itself."""

from collections import defaultdict
from itertools import combinations
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from boostbench.cell.fit import Fit, epoch_losses
from boostbench.cell.rounds import recorded

_TRAINING_ROWS = 10_000  # that networks are scored on; all of ImageNet's would take an epoch each
_DETAILED_ROUNDS = 10
_MOST_DOUBTFUL = 100


class Scores(NamedTuple):
    curve: dict[str, list[float]]
    outcomes: str  # a character per row that could be tested: 0 right, 1 wrong, - untested
    details: dict[str, Any]


def score(fit: Fit, model: Any) -> Scores:
    data, rounds, truth = fit.data, recorded(len(model.history_)), fit.data.y[fit.test]
    curve: dict[str, list[float]] = defaultdict(list, round=list(rounds))
    details: dict[str, Any] = defaultdict(list)
    if fit.cell.networks:
        on_training, on_test = _score_networks(fit, model, rounds, curve, details)
    else:
        on_training = (np.mean(p != fit.y) for p in model.staged_predict(fit.X, rounds))
        on_test = model.staged_predict(data.rows(fit.test), rounds)
    curve["train_error_pct"] = [100 * error for error in on_training]
    for predicted in on_test:
        curve["test_error_pct"].append(100 * np.mean(predicted != truth))
        if fit.cell.costs is not None:
            curve["test_cost"].append(fit.costs[truth, predicted].mean())
    for name, value in model.history_[0].items():
        if isinstance(value, Real) and name not in curve:
            curve[name] = [model.history_[n - 1].get(name, value) for n in rounds]
    for name, values in fit.progress.by_round.items():
        if values:
            curve[name] = [values[n - 1] for n in rounds]
    if hasattr(model, "label_doubt_"):
        details |= _doubts(fit, model)
    outcomes = np.full(len(data.y), "-")
    outcomes[fit.test] = np.where(predicted == truth, "0", "1")
    return Scores(curve, "".join(outcomes[data.n_train * data.has_test_rows :]), dict(details))


def _score_networks(
    fit: Fit, model: Any, rounds: list[int], curve: dict[str, list[float]], details: dict[str, Any]
) -> tuple[Any, Any]:
    """Fill in what only networks have. Give training errors and test predictions, by round."""

    def stages(X: Any) -> Any:
        for p in model.staged_predict_proba(X, rounds):
            full = np.zeros((len(p), len(fit.data.classes)))  # a class may have no training row
            full[:, model.classes_] = p
            yield full

    rows = np.flatnonzero(model.trained_on_)
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:_TRAINING_ROWS])
    errors, labels = [], fit.y[rows]
    for done, p in zip(rounds, stages(fit.X[rows]), strict=True):
        errors.append(np.mean(p.argmax(axis=1) != labels))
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
    return errors, predictions


def _precision_by_class(p: np.ndarray, truth: np.ndarray) -> list[float]:
    """Average precision, for each class that has test rows."""
    return _short([average_precision_score(truth == k, p[:, k]) for k in np.unique(truth)])


def _doubts(fit: Fit, model: Any) -> dict[str, Any]:
    doubt, classes = model.label_doubt_, fit.data.classes
    worst = np.argsort(-doubt, kind="stable")[:_MOST_DOUBTFUL]
    places = fit.rows + 1 if fit.data.places is None else fit.data.places[fit.rows]
    details: dict[str, Any] = {"noise_rate": model.noise_rate_}
    details["doubtful"] = [
        {
            "row": place.decode(errors="replace") if isinstance(place, bytes) else int(place),
            "label": str(classes[fit.y[row]]),
            "likelier": str(classes[model.likelier_label_[row]]),
            "doubt": round(float(doubt[row]), 4),
            "changed": bool(fit.corrupted[row]),
        }
        for row, place in zip(worst, places[worst], strict=True)
    ]
    if 0 < fit.corrupted.mean() < 1:
        details["doubt_auroc"] = roc_auc_score(fit.corrupted, doubt)
    return details


def _short(values: Any) -> list[float]:
    return np.round(np.asarray(values, float), 4).tolist()
