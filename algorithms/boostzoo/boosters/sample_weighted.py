"""AdaBoost on networks: SAMME's weights and votes, with the rows' weights in the loss."""

from typing import ClassVar

import numpy as np

from boostzoo.base import Round, parameters
from boostzoo.boosters.reweighting import reweigh, samme_vote
from boostzoo.network_booster import NetworkBooster, NetworkTask, balanced_weights
from boostzoo.rules import Rule, one_of


@parameters
class SampleWeightedBoost(NetworkBooster):
    """Each network gives more weight to the rows that the last one missed. `history_` has `error`.

    Parameters
    ----------
    errors : "hard" counts wrong rows; "soft" counts the probability given to wrong classes.

    The others are those of `NetworkBooster`.
    """

    errors: str = "hard"

    rules: ClassVar[dict[str, Rule]] = NetworkBooster.rules | {"errors": one_of("hard", "soft")}

    def start(self, task: NetworkTask) -> np.ndarray:
        return balanced_weights(task)

    def boost(self, task: NetworkTask, weights: np.ndarray, seed: int) -> Round:
        network = self.train(task, weights, seed)
        missed, soft = np.empty(len(task.y)), self.errors == "soft"
        for rows, p in network.parts(task.X):
            y = task.y[rows]
            missed[rows] = 1 - p[np.arange(len(p)), y] if soft else p.argmax(axis=1) != y
        error = float((weights * missed).sum())
        # A network may fit every row. Counting half a row as wrong keeps its vote finite.
        vote = samme_vote(max(error, 0.5 / len(weights)), task.n_classes)
        reweigh(weights, missed, vote)
        return Round(network, vote, {"error": error})
