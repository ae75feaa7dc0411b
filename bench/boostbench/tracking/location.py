"""Where MLflow's store is, and what a workspace's experiments are called there."""

import getpass
import os
import secrets
from pathlib import Path

from boostbench.files import workspace, write_atomically

DATABASE = "mlflow.db"
_NAME_FILE = "results/.mlflow-name"


def set_environment() -> None:
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")  # the default waits for minutes
    os.environ.setdefault("MLFLOW_UV_AUTO_DETECT", "false")  # it copies a project into a model
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{workspace() / DATABASE}"


def is_local() -> bool:
    """Whether the store is this workspace's own."""
    return Path(tracking_uri().removeprefix("sqlite:///")).absolute() == workspace() / DATABASE


def nearest_workspace() -> Path | None:
    """The working folder or the first above it from which runs were logged."""
    mark = DATABASE if is_local() else _NAME_FILE
    here = workspace()
    return next((folder for folder in [here, *here.parents] if (folder / mark).exists()), None)


def chosen_name() -> str | None:
    return os.environ.get("MLFLOW_EXPERIMENT_NAME")


def own_name(profile: str) -> str:
    """On a shared store it names the workspace too, since everyone has a profile called quick."""
    return profile if is_local() else f"{_workspace_name()}/{profile}"


def is_own(experiment: str) -> bool:
    return is_local() or experiment.startswith(chosen_name() or f"{_workspace_name()}/")


def _workspace_name() -> str:
    """Drawn once and kept, as neither a login nor a path is unique, and a host's name changes."""
    path = workspace() / _NAME_FILE
    if not path.exists():
        write_atomically(path, f"{_login()}/{workspace().name}-{secrets.token_hex(2)}\n")
    return path.read_text("utf-8").strip()


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "user"
