"""Stage 4: the report and MLflow."""

from importlib.util import find_spec
from pathlib import Path

from boostbench import report
from boostbench.data.facts import Facts
from boostbench.plan import Plan
from boostbench.run.store import Store
from boostbench.study import Study


def publish(plan: Plan, facts: dict[str, Facts], folder: Path) -> None:
    """Bring the report and MLflow up to date with the store, and print the error table."""
    study = Study.load(plan, facts, Store(folder / "cells"))
    files = report.write(study, folder)
    try:
        if find_spec("mlflow"):
            from boostbench.tracking import Tracker

            Tracker(plan).publish(study, folder, files)
    finally:
        report.show(study, folder)
