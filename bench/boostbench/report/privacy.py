"""Which of a report's files may go to MLflow. A user's rows stay with the user."""

from pathlib import Path

from boostbench.results.study import Study

FOR_MLFLOW = "for-mlflow"  # a folder beside the report


def is_private(study: Study) -> bool:
    return any(about.private for about in study.facts.values())


def for_mlflow(study: Study, folder: Path, files: list[Path]) -> tuple[Path, list[Path]]:
    """Of the report's `files` within `folder`: a folder, and the files within that to upload."""
    if not is_private(study):
        return folder, files
    copies = [file.relative_to(FOR_MLFLOW) for file in files if file.is_relative_to(FOR_MLFLOW)]
    return folder / FOR_MLFLOW, copies
