"""A pretrained network of timm's or torchvision's, with its classifier taken off."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError
from torch import nn

from boostzoo.frozen import weights
from boostzoo.nets.devices import seeded
from boostzoo.nets.model_zoos import torchvision_weights

_USUAL_SIZE = 224


@dataclass(frozen=True, eq=False)
class Network:
    name: str
    size: int
    weights: str  # their hash
    n_features: int
    module: nn.Module  # from bytes, as (rows, size, size, 3), to features


class _Published(NamedTuple):
    """A library's network, and what it expects of images."""

    module: nn.Module
    size: int
    mean: Sequence[float]
    std: Sequence[float]


class _FromBytes(nn.Module):
    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, published: _Published) -> None:
        super().__init__()
        self.network = published.module
        self.register_buffer("mean", 255 * torch.tensor(published.mean))
        self.register_buffer("std", 255 * torch.tensor(published.std))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        # This leaves the channels last in memory, which suits convolutions.
        return self.network(((images - self.mean) / self.std).permute(0, 3, 1, 2)).float()


def load_network(name: str, size: int | None) -> Network:
    library, _, within = name.partition("/")
    if library == "timm":
        about = _timm_config(within)
        files = [weights.from_hub(about.hf_hub_id, about.hf_hub_filename)]
    elif library == "torchvision":
        files = [weights.from_torchvision(torchvision_weights(within))]
    else:
        name = str(Path(name).expanduser().absolute())
        files = weights.in_folder(Path(name))
    return _load(name, size, tuple((path, path.stat().st_mtime_ns) for path in files))


@lru_cache(maxsize=1)  # a model that scores one image at a time reads the weights once
def _load(name: str, size: int | None, changed: tuple[tuple[Path, int], ...]) -> Network:
    files, (library, _, within) = [path for path, _ in changed], name.partition("/")
    try:
        with seeded(0, torch.get_num_threads()):  # to leave the caller's random state alone
            if library == "torchvision":
                published = _from_torchvision(within, size)
            elif library == "timm":
                overlay = {"file": str(files[0]), "custom_load": False}
                about = _timm_config(within).to_dict()
                published = _from_timm(within, about, size, pretrained_cfg_overlay=overlay)
            else:
                about = json.loads(files[0].read_bytes())["pretrained_cfg"]
                published = _from_timm(f"local-dir:{name}", about, size)
        module = _FromBytes(published).eval().requires_grad_(False)
        blank = torch.zeros(1, published.size, published.size, 3, dtype=torch.uint8)
        _, n_features = module(blank).shape
    except (AssertionError, KeyError, RuntimeError, SafetensorError, ValueError) as error:
        at_size = f" at {size} pixels" if size else ""
        raise ValueError(f"{name} does not work as a backbone{at_size}: {error}") from None
    return Network(name, published.size, weights.hash_of(files), n_features, module)


def _timm_config(name: str) -> Any:
    import timm

    if name not in timm.list_pretrained():
        known = timm.list_pretrained(name.partition(".")[0] + ".*")
        choices = ", ".join(f"timm/{each}" for each in known[:8])
        advice = f"Some are: {choices}." if known else "timm.list_pretrained() gives their names."
        raise ValueError(f"timm has no weights called {name!r}. {advice}")
    return timm.models.get_pretrained_cfg(name)


def _from_timm(name: str, about: dict[str, Any], size: int | None, **options: Any) -> _Published:
    import timm

    size = size or min(_USUAL_SIZE, about["input_size"][-1])
    if about.get("fixed_input_size"):
        options["img_size"] = size  # timm then resamples the embeddings of position
    network = timm.create_model(name, pretrained=True, num_classes=0, **options)
    return _Published(network, size, about["mean"], about["std"])


def _from_torchvision(name: str, size: int | None) -> _Published:
    from torchvision import models

    chosen = torchvision_weights(name)
    network = models.get_model(name.partition(".")[0], weights=chosen)
    linear = [place for place, layer in network.named_modules() if isinstance(layer, nn.Linear)]
    if not linear:
        raise ValueError("it ends in no linear classifier")
    network.set_submodule(linear[-1], nn.Identity())
    about = chosen.transforms()
    return _Published(network, size or about.crop_size[0], about.mean, about.std)
