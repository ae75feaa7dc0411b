"""Saving a model as a folder, so that whatever fails, an earlier one there is not lost."""

import os
import shutil
import uuid
from pathlib import Path

from boostbench.deployment import card, serving
from boostbench.deployment.model import CODE_FOLDER, FittedModel
from boostbench.errors import UserError


def check_place(folder: Path) -> None:
    """Only a model may be replaced."""
    folder = folder.resolve()
    if folder.exists() and not _is_model(folder) and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} exists, and is not a model. Give another --out.")
    above = next(parent for parent in folder.parents if parent.exists())
    if not above.is_dir() or not os.access(above, os.W_OK):
        raise UserError(f"{above} cannot be written to. Give another --out.")


def save(model: FittedModel, folder: Path) -> None:
    check_place(folder)
    folder = folder.resolve()
    new = folder.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        serving.write_mlflow_files(model, new)
        model.write(new)
        FittedModel.open(new)  # one that does not open replaces nothing
        if folder.exists():
            _replace(folder, new)
        else:
            new.rename(folder)
    finally:
        shutil.rmtree(new, ignore_errors=True)


def _is_model(folder: Path) -> bool:
    return (folder / card.FILE).is_file() and (folder / "MLmodel").is_file()


def _replace(folder: Path, new: Path) -> None:
    """Files that the user has put beside the old model stay."""
    old = folder.rename(folder.with_name(f"{folder.name}.old-{uuid.uuid4().hex[:8]}"))
    try:
        new.rename(folder)
    except BaseException:
        old.rename(folder)
        raise
    for path in old.iterdir():
        if path.name != CODE_FOLDER and not (folder / path.name).exists():
            path.rename(folder / path.name)
    shutil.rmtree(old)
