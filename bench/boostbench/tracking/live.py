"""MLflow while cells run, where there is MLflow. Its failure never stops training."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from boostbench.console import console
from boostbench.errors import UserError
from boostbench.executors.worker import Job
from boostbench.planning.plan import Plan
from boostbench.results.store import Result


class Live:
    def __init__(self, plan: Plan, store: Path) -> None:
        self.plan, self.store, self.working = plan, store, bool(find_spec("mlflow"))
        self.tracker: Any = None
        self.ended: set[str] = set()

    def show(self, job: Job, curves: dict[str, dict[str, float]]) -> None:
        if job.key not in self.ended:  # from a cluster, curves can arrive after their result
            self._attempt(lambda: self.tracker.show(job.cell, curves))

    def finish(self, job: Job, result: Result) -> None:
        self.ended.add(job.key)
        self._attempt(lambda: self.tracker.log(job.cell, result, self.store))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.tracker:
            self._attempt(self.tracker.abandon)

    def _attempt(self, action: Callable[[], None]) -> None:
        if not self.working:
            return
        from boostbench.tracking.tracker import Tracker

        boosters = dict.fromkeys(cell.name for cell in self.plan.cells)
        try:
            self.tracker = self.tracker or Tracker(self.plan.profile, boosters)
            action()
        except UserError as error:
            self.working = False
            console.print(f"{error}\nTraining goes on; the next publish will catch up.")
