"""LightGBM as a peer."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, ClassVar

import numpy as np

from boostzoo.peers.peer import INSTALL_PEERS, BoostingPeer, Fitted, Rows, per_class


class LightGBM(BoostingPeer):
    """LightGBM, tuned on held-out rows. Parameters are those of `BoostingPeer`."""

    requires: ClassVar[dict[str, str]] = {"lightgbm": INSTALL_PEERS}
    sizes, size_name, share_name = (15, 31, 127), "num_leaves", "feature_fraction"

    def train(
        self, settings: dict[str, Any], rounds: int, seed: int, rows: Rows, check: Rows | None
    ) -> Fitted:
        import lightgbm

        K = len(self.classes_)
        params: dict[str, Any] = {"objective": "multiclass", "num_class": K}
        params = params if K > 2 else {"objective": "binary"}
        params |= {"learning_rate": self.learning_rate or 0.1, "seed": seed, "verbosity": -1}
        # Left to itself it times two layouts and takes the faster, so results would vary.
        params |= {"num_threads": self.threads, "force_col_wise": True, "deterministic": True}
        data = lightgbm.Dataset(rows.X, rows.y, weight=rows.weights)
        model = lightgbm.train(
            params | settings | {"early_stopping_round": self.patience if check else 0},
            data,
            rounds,
            valid_sets=check and [data.create_valid(*check)],
        )
        return Fitted(model, model.best_iteration or model.current_iteration())

    def stages(self, model: Any, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        return accumulate(
            per_class(model.predict(X, start, stop - start, True, num_threads=self.threads))
            for start, stop in pairwise([0, *rounds])
        )
