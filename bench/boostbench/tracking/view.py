"""How MLflow's UI first shows an experiment: two saved views, and links to them."""

import json
from typing import Any

from boostbench.results.metrics import METRICS

MEANS, CELLS = "boostbench", "boostbench-cells"
_TAG = "mlflow.sharedViewState."
VIEW_TAG = _TAG + MEANS
_RUN_NAME = "attributes.`Run Name`"
_SCORES = [metric.column for metric in METRICS.values()]
_CHART = {
    "type": "LINE",
    "metricSectionId": "errors",
    "isGenerated": False,
    "xAxisKey": "step",
    "xAxisScaleType": "log",
    "displayPoints": False,
    "lineSmoothness": 0,
}


def experiment_tags() -> dict[str, str]:
    """Means and cells are kept apart, so that no sorting puts a lucky seed above the winner."""
    means = _view(
        'tags.kind != "cell"',
        metrics=["place", "mean_rank", *_SCORES, "test_cost", "seconds"],
        params=["booster", "condition"],
    )
    cells = _view(
        'tags.kind = "cell"',
        metrics=[*_SCORES, "train_error_pct", "fit_seconds"],
        params=["dataset", "booster", "noise", "seed"],
    )
    return {
        "mlflow.experimentKind": "custom_model_development",
        _TAG + MEANS: json.dumps(means),
        _TAG + CELLS: json.dumps(cells),
    }


def link(server: str, experiment_id: str, view: str) -> str:
    query = f"workflowType=machine_learning&viewStateShareKey={view}"
    return f"{server.rstrip('/')}/#/experiments/{experiment_id}/runs?{query}"


def _view(search: str, **columns: list[str]) -> dict[str, Any]:
    selected = [f"{kind}.`{name}`" for kind, names in columns.items() for name in names]
    section = {"uuid": "errors", "name": "Error by round", "display": True, "isReordered": True}
    return {
        "searchFilter": search,
        "selectedColumns": selected,
        "columnOrder": [_RUN_NAME, *selected],
        "columnWidths": {_RUN_NAME: 320},
        "compareRunSections": [section | {"columns": 1, "cardHeight": 460}],
        "compareRunCharts": [
            _CHART | {"uuid": name, "metricKey": name}
            for name in ("test_error_pct", "train_error_pct")
        ],
    }
