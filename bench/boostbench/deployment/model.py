"""A fitted model: a booster, and its card."""

import pickle
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import boostzoo
from boostbench.deployment.card import Card
from boostbench.errors import UserError
from boostzoo.data.columns import Column, Columns
from boostzoo.peers.any_classifier import AnyClassifier

PREDICTION = "prediction"
_BOOSTER_FILE = "booster.pkl"
CODE_FOLDER = "code"  # where MLflow keeps the source of a plugin


@dataclass(frozen=True)
class FittedModel:
    booster: Any  # it predicts the data's own labels
    card: Card

    @classmethod
    def open(cls, folder: Path) -> "FittedModel":
        card = Card.read(folder)
        if (code := folder / CODE_FOLDER).is_dir():
            sys.path.insert(0, str(code.absolute()))
        try:
            return cls(boostzoo.load(folder / _BOOSTER_FILE), card)
        except ModuleNotFoundError as error:
            raise UserError(f"{folder} needs {error.name}, which is not installed.") from None
        except ValueError as error:
            raise UserError(error) from None

    def write(self, folder: Path) -> None:
        (folder / _BOOSTER_FILE).write_bytes(pickle.dumps(self.booster))
        self.card.write(folder)

    @property
    def columns(self) -> Columns:
        """Those of an array are called 1, 2, 3."""
        return self.booster.columns_ or Columns(tuple(map(Column, self.card.columns)))

    @property
    def outputs(self) -> list[str]:
        classes = self.card.classes if hasattr(self.booster, "predict_proba") else []
        return [PREDICTION, *(f"p_{name}" for name in classes)]

    def predict(self, X: Any) -> dict[str, np.ndarray]:
        """The `outputs`, for rows in a form that the booster takes."""
        booster, threshold = self.booster, self.card.threshold
        if not hasattr(booster, "predict_proba"):
            return {PREDICTION: booster.predict(X)}
        p = booster.predict_proba(X)
        if threshold:
            labels = booster.classes_[threshold.labels(p, booster.classes_)]
        elif isinstance(booster, AnyClassifier):  # which need not predict the likeliest class
            labels = booster.predict(X)
        else:
            labels = booster.classes_[p.argmax(axis=1)]
        return dict(zip(self.outputs, [labels, *p.T], strict=True))
