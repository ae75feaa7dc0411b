"""XGBoost as a peer."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from boostzoo.peers.peer import INSTALL_PEERS, BoostingPeer, Fitted, Rows, per_class


class XGBoost(BoostingPeer):
    """XGBoost, tuned on held-out rows. Parameters are those of `BoostingPeer`."""

    requires: ClassVar[dict[str, str]] = {"xgboost": INSTALL_PEERS}
    size_name, share_name = "max_depth", "colsample_bytree"

    def train(
        self, settings: dict[str, Any], rounds: int, seed: int, rows: Rows, check: Rows | None
    ) -> Fitted:
        import xgboost

        def matrix(part: Rows, like: Any = None) -> Any:
            return xgboost.QuantileDMatrix(
                part.X, part.y, weight=part.weights, ref=like, nthread=self.threads
            )

        K, data = len(self.classes_), matrix(rows)
        params: dict[str, Any] = {"objective": "multi:softprob", "num_class": K}
        params = params if K > 2 else {"objective": "binary:logistic"}
        params |= {"eta": self.learning_rate or 0.1, "seed": seed, "nthread": self.threads}
        model = xgboost.train(
            params | settings,
            data,
            rounds,
            evals=check and [(matrix(check, data), "check")],
            early_stopping_rounds=self.patience if check else None,
            verbose_eval=False,
        )
        return Fitted(model, model.best_iteration + 1 if check else rounds)

    def stages(self, model: Any, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        margins = None
        for span in pairwise([0, *rounds]):
            margins = model.inplace_predict(
                X, iteration_range=span, predict_type="margin", base_margin=margins
            )
            yield per_class(margins)
