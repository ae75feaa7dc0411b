"""How well a booster's `label_doubt_` finds the wrong labels, and which rows it doubts most."""

from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from boostbench.cell.fit import Fit
from boostbench.errors import UserError

_MOST_DOUBTFUL = 100


def score_doubts(fit: Fit, model: Any) -> dict[str, Any]:
    """The other attributes that this reads are optional."""
    doubt, classes = np.asarray(model.label_doubt_, float), fit.data.classes
    if doubt.shape != fit.y.shape or not np.isfinite(doubt).all():
        raise UserError(f"label_doubt_ must be a finite number for each of {len(fit.y):,} rows.")
    likelier = getattr(model, "likelier_label_", None)
    details: dict[str, Any] = {
        "doubtful": [
            {
                "position": int(fit.rows[row]),
                "label": str(classes[fit.y[row]]),
                "likelier": "" if likelier is None else str(classes[likelier[row]]),
                "doubt": round(float(doubt[row]), 4),
                "changed": bool(fit.corrupted[row]),
            }
            for row in np.argsort(-doubt, kind="stable")[:_MOST_DOUBTFUL]
        ]
    }
    if hasattr(model, "noise_rate_"):
        details["noise_rate"] = float(model.noise_rate_)
    if hasattr(model, "noise_interval_"):
        details["noise_low"], details["noise_high"] = map(float, model.noise_interval_)
    if hasattr(model, "held_out_proba_"):
        guesses = model.classes_[model.held_out_proba_.argmax(axis=1)]
        details["disagreement"] = float(np.mean(guesses != fit.y))
    # A booster gets no credit for the labels that it was told of.
    unchecked = np.setdiff1d(np.arange(len(doubt)), list(fit.checks.true_labels))
    wrong, doubt = fit.corrupted[unchecked], doubt[unchecked]
    if 0 < wrong.sum() < len(wrong):
        details["doubt_precision"] = average_precision_score(wrong, doubt)
        details["doubt_auroc"] = roc_auc_score(wrong, doubt)
    return details
