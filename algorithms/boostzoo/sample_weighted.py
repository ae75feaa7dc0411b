"""AdaBoost on networks: SAMME's weights and votes, with the rows' weights in the loss."""

from typing import Any, ClassVar

import numpy as np

from boostzoo.base import Round
from boostzoo.network_booster import NetworkBooster, NetworkTask, balanced_weights
from boostzoo.reweighting import reweigh, samme_vote
from boostzoo.rules import Rule, one_of


class SampleWeightedBoost(NetworkBooster):
    """Each network gives more weight to the rows that the last one missed. `history_` has `error`.

    Parameters
    ----------
    errors : "hard" counts wrong rows; "soft" counts the probability given to wrong classes.

    The others are those of `NetworkBooster`.
    """

    rules: ClassVar[dict[str, Rule]] = NetworkBooster.rules | {"errors": one_of("hard", "soft")}

    def __init__(
        self,
        n_estimators: int = 4,
        *,
        errors: str = "hard",
        estimator: Any = "auto",
        epochs: int = 20,
        batch_size: int = 128,
        learning_rate: float = 0.1,
        weight_decay: float = 1e-4,
        shift: int = 0,
        mirror: bool = False,
        validation_fraction: float = 0.1,
        random_state: Any = None,
        n_jobs: int | None = None,
        device: str = "auto",
    ) -> None:
        super().__init__(
            n_estimators,
            estimator=estimator,
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            weight_decay=weight_decay,
            shift=shift,
            mirror=mirror,
            validation_fraction=validation_fraction,
            random_state=random_state,
            n_jobs=n_jobs,
            device=device,
        )
        self.errors = errors

    def start(self, task: NetworkTask) -> np.ndarray:
        return balanced_weights(task)

    def boost(self, task: NetworkTask, weights: np.ndarray, seed: int) -> Round:
        network = self.train(task, weights, seed)
        p = network.predict_proba(task.X)
        soft = self.errors == "soft"
        missed = 1 - p[np.arange(len(p)), task.y] if soft else p.argmax(axis=1) != task.y
        error = float((weights * missed).sum())
        # A network may fit every row. Counting half a row as wrong keeps its vote finite.
        vote = samme_vote(max(error, 0.5 / len(weights)), task.n_classes)
        reweigh(weights, missed, vote)
        return Round(network, vote, {"error": error})
