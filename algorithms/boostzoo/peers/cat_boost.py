"""CatBoost as a peer."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, ClassVar

import numpy as np

from boostzoo.peers.peer import INSTALL_PEERS, BoostingPeer, Fitted, Rows, per_class


class CatBoost(BoostingPeer):
    """CatBoost, tuned on held-out rows. Parameters are those of `BoostingPeer`."""

    requires: ClassVar[dict[str, str]] = {"catboost": INSTALL_PEERS}
    size_name, share_name = "depth", "rsm"

    def train(
        self, settings: dict[str, Any], rounds: int, seed: int, rows: Rows, check: Rows | None
    ) -> Fitted:
        from catboost import CatBoostClassifier, Pool

        model = CatBoostClassifier(
            rounds,
            self.learning_rate or 0.1,
            random_seed=seed,
            thread_count=self.threads,
            early_stopping_rounds=self.patience if check else None,
            allow_writing_files=False,
            verbose=False,
            **settings,
        )
        held_out = check and Pool(check.X, check.y, weight=check.weights)
        model.fit(Pool(rows.X, rows.y, weight=rows.weights), eval_set=held_out)
        return Fitted(model, model.tree_count_)

    def stages(self, model: Any, X: np.ndarray, rounds: Sequence[int]) -> Iterator[np.ndarray]:
        from catboost import Pool

        pool = Pool(X)
        return accumulate(
            per_class(model.predict(pool, "RawFormulaVal", start, stop, self.threads))
            for start, stop in pairwise([0, *rounds])
        )
