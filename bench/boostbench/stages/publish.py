"""Stage 4: the report, MLflow, and the files that DVC compares."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from boostbench import report
from boostbench.data.facts import Facts
from boostbench.files import write_atomically
from boostbench.planning.plan import Plan
from boostbench.report.summary import ALL, MANY
from boostbench.results.record import write_record
from boostbench.results.study import GROUP, Study


def publish(plan: Plan, facts: dict[str, Facts], folder: Path) -> Study:
    """Bring the report and MLflow up to date with the store, and print the error table."""
    write_record(plan, facts, folder)
    study = Study.open(folder)
    files = report.write(study, folder)
    try:
        if find_spec("mlflow"):
            from boostbench.tracking.tracker import Tracker

            Tracker(study.profile, study.boosters).publish(study, folder, files)
    finally:
        report.show(study, folder)
    return study


def write_for_dvc(study: Study, folder: Path) -> None:
    """Mean test errors, for `dvc metrics diff`, and their curves, for `dvc plots show`."""
    curves = study.curves if len(study.datasets) <= MANY else study.curves.assign(dataset=ALL)
    means = curves.groupby([*GROUP, "round"], sort=False)["test_error_pct"].mean().round(3)
    metrics: dict[str, Any] = {}
    for (dataset, condition, booster, _), error in means.items():  # the last round stays
        metrics.setdefault(dataset, {}).setdefault(condition, {})[booster] = error
    write_atomically(folder / "test_error_pct.json", json.dumps(metrics, indent=1))
    write_atomically(folder / "curves.csv", means.to_csv(lineterminator="\n"))
