"""AdaBoost on networks: SAMME's weights and votes, with the rows' weights in the loss."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from boostzoo.base import NoBetterThanChance, Round, parameters
from boostzoo.boosters.reweighting import reweigh, samme_vote
from boostzoo.nets.held_out import WORSE
from boostzoo.network_booster import NetworkBooster, NetworkTask, balanced_weights
from boostzoo.rules import Rule, one_of

if TYPE_CHECKING:
    from boostzoo.nets.network import Network


@parameters
class SampleWeightedBoost(NetworkBooster):
    """Each network gives more weight to the rows that the last one missed. `history_` has `error`.

    With `early_stopping`, a network that harms the ensemble on the held-out rows ends the fit.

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
        if self.history_ and self._harms(task, network, vote):
            raise NoBetterThanChance("one more network made the held-out loss worse")
        reweigh(weights, missed, vote)
        return Round(network, vote, {"error": error})

    def _harms(self, task: NetworkTask, network: "Network", vote: float) -> bool:
        """The rows that networks miss are often wrongly labelled, and a round may learn those."""
        if (rows := task.learner.stopping_rows) is None:
            return False
        scores = next(self.sum_scores(rows.X, [len(self.history_)]))
        before = rows.losses(self.probabilities(scores, self.estimator_weights_))
        network.add_to(scores, rows.X, vote)
        after = rows.losses(self.probabilities(scores, np.append(self.estimator_weights_, vote)))
        return rows.worsening(before, after) > WORSE
