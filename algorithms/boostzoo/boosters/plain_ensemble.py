"""The control for the network boosters: the same networks, seeds and budget, with no boosting."""

import numpy as np

from boostzoo.base import Round
from boostzoo.network_booster import NetworkBooster, NetworkTask, balanced_weights


class PlainEnsemble(NetworkBooster):
    """The mean of independently trained networks. Parameters are those of `NetworkBooster`."""

    def start(self, task: NetworkTask) -> np.ndarray:
        return balanced_weights(task)

    def boost(self, task: NetworkTask, weights: np.ndarray, seed: int) -> Round:
        return Round(self.train(task, weights, seed), vote=1.0)
