"""A booster's probabilities and labels, in the data set's classes."""

from typing import Any

import numpy as np


def probabilities(model: Any, X: Any, n_classes: int) -> np.ndarray | None:
    """None for a classifier that gives none."""
    if not hasattr(model, "predict_proba"):
        return None
    return all_classes(model.predict_proba(X), model, n_classes)


def all_classes(p: np.ndarray, model: Any, n_classes: int) -> np.ndarray:
    """With a column of zeros for each class that had no training row."""
    whole = np.zeros((len(p), n_classes))
    whole[:, model.classes_] = p
    return whole


def for_users(model: Any, classes: np.ndarray) -> Any:
    """The model, made to predict the data's own labels, on whatever machine it is opened."""
    model.classes_ = classes[model.classes_]
    if hasattr(model, "likelier_label_"):
        model.likelier_label_ = classes[model.likelier_label_]
    vars(model).pop("checkpoint_files_", None)
    if hasattr(model, "checkpoints"):
        model.set_params(checkpoints=None)
    return model.set_params(n_jobs=None, device="auto")
