"""XGBoost as a peer."""

from collections.abc import Iterator, Sequence
from dataclasses import field
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from boostzoo.base import parameters
from boostzoo.peers.library import (
    INSTALL_PEERS,
    EarlyStopping,
    Library,
    LibraryPeer,
    Rows,
    Settings,
)
from boostzoo.peers.peer import Fitted
from boostzoo.peers.tuned import TunedPeer

_SAMPLED = {"learning_rate": 0.05, "subsample": 0.8, "colsample_bytree": 0.6}
_ONE_HOT = {"max_cat_to_onehot": 32}


class XGBoostLibrary(Library):
    portfolio: ClassVar[list[Settings]] = [
        _SAMPLED | {"max_depth": 6},
        _SAMPLED | _ONE_HOT | {"max_depth": 2, "learning_rate": 0.1, "lambda": 5},
        _SAMPLED
        | _ONE_HOT
        | {"max_depth": 4, "colsample_bynode": 0.5, "min_child_weight": 0.1, "lambda": 5},
        _SAMPLED
        | _ONE_HOT
        | {
            "max_depth": 9,
            "colsample_bytree": 0.8,
            "colsample_bynode": 0.5,
            "min_child_weight": 0.1,
        },
    ]

    def train(
        self, settings: Settings, rounds: int, seed: int, rows: Rows, stop: EarlyStopping | None
    ) -> Fitted:
        import xgboost

        def matrix(part: Rows, like: Any = None) -> Any:
            return xgboost.QuantileDMatrix(
                part.X,
                part.y,
                weight=part.weights,
                feature_types=["c" if category else "q" for category in self.categorical],
                enable_categorical=True,
                ref=like,
                nthread=self.threads,
            )

        params: Settings = {"objective": "binary:logistic"}
        if self.n_classes > 2:
            params = {"objective": "multi:softprob", "num_class": self.n_classes}
        model = xgboost.train(
            params | {"seed": seed, "nthread": self.threads} | settings,
            data := matrix(rows),
            rounds,
            evals=[(matrix(stop.rows, like=data), "check")] if stop else None,
            early_stopping_rounds=stop.patience if stop else None,
            verbose_eval=False,
        )
        return Fitted(model, model.best_iteration + 1 if stop else rounds)

    def margins(self, model: Any, X: Any, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        margins = None
        for span in pairwise([0, *rounds]):
            margins = model.inplace_predict(
                X, iteration_range=span, predict_type="margin", base_margin=margins
            )
            yield margins


class XGBoost(TunedPeer):
    """XGBoost, tuned on held-out rows. Parameters are those of `TunedPeer`."""

    library = XGBoostLibrary
    requires: ClassVar[dict[str, str]] = {"xgboost": INSTALL_PEERS}


@parameters
class DefaultXGBoost(LibraryPeer):
    """XGBoost with its plain defaults."""

    n_estimators: int = field(default=100, kw_only=False)

    library = XGBoostLibrary
    requires: ClassVar[dict[str, str]] = XGBoost.requires
