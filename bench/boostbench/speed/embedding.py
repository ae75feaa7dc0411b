"""Embedding beside a plain float32 loop of timm's: images a second, and one head's errors."""

import time
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import timm
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from boostbench.console import console
from boostbench.data import catalogue, embedding
from boostbench.data.loading import load
from boostbench.errors import UserError
from boostbench.executors.environment import hardware
from boostbench.speed.sheets import Cell, Ratio, Sheet
from boostzoo.frozen.backbone import Backbone
from boostzoo.frozen.forward import GPU_NEEDS, batch_size
from boostzoo.nets.devices import half_dtype
from boostzoo.runtime.hardware import pick_device

_SIZE, _MOST_IMAGES = 126, 2000


def benchmark(names: list[str]) -> list[Sheet]:
    device = pick_device("auto", GPU_NEEDS)
    try:
        backbone = Backbone.open(size=_SIZE)
        rows = [
            compare(n, backbone, device) for n in catalogue.expand(names or ["cifar100-sample"])
        ]
    except ValueError as error:
        raise UserError(error) from None
    title = f"Images a second in {half_dtype(device)}, on {hardware(device)}"
    return [Sheet("embedding", title, rows)]


def compare(name: str, backbone: Backbone, device: str) -> dict[str, Cell]:
    """Both ways embed the first test images. One head, fitted to our features, scores both."""
    data = load(name)
    if data.X.shape[1] != 3 or data.streamed or not data.has_test_rows:
        raise ValueError(f"{name} is not a set of colour images in memory, with test rows.")
    train, test = slice(data.n_train), slice(data.n_train, data.n_train + _MOST_IMAGES)
    head = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.01)
    head.fit(embedding.features(backbone, data.X[train], device), data.y[train])
    console.print(f"Timing {name}...")
    images, y = np.array(data.X[test]), data.y[test]
    ours, our_rate = _timed(lambda some: backbone.embed(some, device).values, images)
    plain, plain_rate = _timed(_plain_loop(backbone, device), images)
    our_labels, plain_labels = head.predict(ours), head.predict(plain)
    return {
        "Data": name,
        "Images": f"{len(y):,}",
        "Images a second": our_rate,
        "Plain loop": plain_rate,
        "Speed-up": Ratio(our_rate / plain_rate),
        "Error, %": f"{100 * np.mean(our_labels != y):.2f}",
        "Plain loop's": f"{100 * np.mean(plain_labels != y):.2f}",
        "Same class, %": f"{100 * np.mean(our_labels == plain_labels):.2f}",
    }


def _timed(
    embed: Callable[[np.ndarray], np.ndarray], images: np.ndarray
) -> tuple[np.ndarray, float]:
    embed(images[:16])
    start = time.perf_counter()
    features = embed(images)
    return features, len(images) / (time.perf_counter() - start)


class _Enlarged(Dataset):
    """By the same interpolation as ours, so that the features differ by arithmetic alone."""

    def __init__(self, images: np.ndarray, size: int, about: Any) -> None:
        self.images, self.size = images.transpose(0, 2, 3, 1), (size, size)
        scaling = transforms.Normalize(about["mean"], about["std"])
        self.transform = transforms.Compose([transforms.ToTensor(), scaling])

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, row: int) -> torch.Tensor:
        image = cv2.resize(self.images[row], self.size, interpolation=cv2.INTER_CUBIC)
        return self.transform(image)


def _plain_loop(backbone: Backbone, device: str) -> Callable[[np.ndarray], np.ndarray]:
    name, size = backbone.name.removeprefix("timm/"), backbone.size
    network = timm.create_model(name, pretrained=True, num_classes=0, img_size=size)
    network.eval().to(device)

    @torch.inference_mode()
    def embed(images: np.ndarray) -> np.ndarray:
        loader = DataLoader(
            _Enlarged(images, size, network.pretrained_cfg), batch_size(size, device)
        )
        return torch.cat([network(batch.to(device)).cpu() for batch in loader]).numpy()

    return embed
