"""Boosters that go wrong, for tests of the pipeline."""

import os
import time
from pathlib import Path

from boostbench.cell import fit
from boostzoo.boosters.samme import SAMME


class Raises(SAMME):
    def boost(self, task, weights, seed):
        raise RuntimeError("the plugin is broken")


class Crashes(SAMME):
    def boost(self, task, weights, seed):
        os._exit(3)


class Hangs(SAMME):
    def boost(self, task, weights, seed):
        time.sleep(600 * (self.n_estimators > 1))
        return super().boost(task, weights, seed)


class Swells(Hangs):
    def start(self, task):
        self.ballast = b"x" * (900_000_000 * (self.n_estimators > 1))
        return super().start(task)


class Waits(SAMME):
    """Notes each round in the file `rounds`, and stalls in the fifth while `stall` exists."""

    def boost(self, task, weights, seed):
        if self.n_estimators > 1:
            with Path("rounds").open("a") as log:
                print(len(self.history_) + 1, file=log)
            while len(self.history_) == 4 and Path("stall").exists():
                time.sleep(0.05)
        return super().boost(task, weights, seed)


fit.CHECKPOINT_SECONDS = 0
