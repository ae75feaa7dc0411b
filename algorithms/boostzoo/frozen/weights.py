"""A backbone's weights as files on this machine. What is cached is used without the network."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

LIBRARIES = "timm/", "torchvision/"  # a name that starts otherwise is a folder
_HUB_FILE = "model.safetensors"
_WEIGHT_SUFFIXES = (".safetensors", ".bin", ".pth")
_ANSWER_SECONDS = 10


class NoWeights(ValueError):
    """They are not on this machine, and could not be downloaded."""


def from_hub(repository: str, filename: str | None = None) -> Path:
    import huggingface_hub as hub

    filename = filename or _HUB_FILE
    if isinstance(cached := hub.try_to_load_from_cache(repository, filename), str):
        return Path(cached)
    try:
        # With no network this fails at once, where a download would try again for minutes.
        hub.get_hf_file_metadata(hub.hf_hub_url(repository, filename), timeout=_ANSWER_SECONDS)
        return Path(hub.hf_hub_download(repository, filename))
    except Exception as error:  # of the hub's HTTP client, which changes between its releases
        raise NoWeights(
            f"The weights of {repository} are not cached, and the model hub did not give them: "
            f"{_first_line(error)}\nOn a machine with access, run `hf download {repository} "
            f"--cache-dir hub`, and copy what is in hub/ to {hub.constants.HF_HUB_CACHE} here."
        ) from None


def from_torchvision(weights: Any) -> Path:
    import torch

    path = Path(torch.hub.get_dir(), "checkpoints", weights.url.rpartition("/")[2])
    try:
        if not path.exists():
            weights.get_state_dict(check_hash=True)
    except (OSError, RuntimeError) as error:
        raise NoWeights(
            f"The weights {weights} are not cached, and could not be downloaded: "
            f"{_first_line(error)}\nGet {weights.url} on a machine with access, and save it here "
            f"as {path}."
        ) from None
    return path


def in_folder(folder: Path) -> list[Path]:
    """The files of a model as timm saves it."""
    config = folder / "config.json"
    if not folder.is_dir():
        raise ValueError(
            f"There is no folder {folder}. Other backbones are named as timm/resnet50.a1_in1k or "
            "torchvision/resnet50.IMAGENET1K_V2."
        )
    found = sorted(path for path in folder.iterdir() if path.suffix in _WEIGHT_SUFFIXES)
    if not (found and config.is_file()):
        raise ValueError(f"{folder} must hold timm's config.json and {_HUB_FILE}.")
    return [config, *found]


def hash_of(files: Iterable[Path]) -> str:
    hashed = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashed.update(hashlib.file_digest(file, "sha256").digest())
    return hashed.hexdigest()[:20]


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
