"""Where MLflow's store is, and how its UI first shows an experiment."""

import json
import os

from boostbench.files import workspace

_VIEW = "boostbench"
VIEW_TAG = f"mlflow.sharedViewState.{_VIEW}"
_COLUMNS = {
    "metrics": ["test_error_pct", "train_error_pct", "fit_seconds"],
    "params": ["dataset", "booster", "noise", "seed"],
}
_CHART = {
    "type": "LINE",
    "metricSectionId": "errors",
    "isGenerated": False,
    "xAxisKey": "step",
    "xAxisScaleType": "log",
    "displayPoints": False,
    "lineSmoothness": 0,
}


def set_environment() -> None:
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")  # the default waits for minutes
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{workspace() / 'mlflow.db'}"


def experiment_tags() -> dict[str, str]:
    columns = [f"{kind}.`{name}`" for kind, names in _COLUMNS.items() for name in names]
    section = {"uuid": "errors", "name": "Error by round", "display": True, "isReordered": True}
    view = {
        "selectedColumns": columns,
        "compareRunSections": [section | {"columns": 1, "cardHeight": 460}],
        "compareRunCharts": [
            _CHART | {"uuid": name, "metricKey": name}
            for name in ("test_error_pct", "train_error_pct")
        ],
    }
    return {
        "mlflow.experimentKind": "custom_model_development",
        VIEW_TAG: json.dumps(view),
    }


def link(server: str, experiment_id: str) -> str:
    query = f"workflowType=machine_learning&viewStateShareKey={_VIEW}"
    return f"{server.rstrip('/')}/#/experiments/{experiment_id}/runs?{query}"
