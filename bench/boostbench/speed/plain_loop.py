"""The baseline for networks: the loop that PyTorch's tutorials teach, with its usual tuning."""

import time
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from boostzoo.nets.feeds import MEAN, SCALE


class Images(Dataset):
    """As torchvision's MNIST, CIFAR100 and ImageFolder serve theirs."""

    def __init__(self, images: Any, y: np.ndarray, augment: list[Any], channels: int) -> None:
        self.images, self.y = images, y
        standardise = transforms.Normalize(MEAN[:channels], SCALE[:channels])
        self.transform = transforms.Compose([*augment, transforms.ToTensor(), standardise])

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, row: int) -> tuple[torch.Tensor, int]:
        if isinstance(image := self.images[row], np.ndarray):
            return self.transform(Image.fromarray(image.transpose(1, 2, 0).squeeze())), self.y[row]
        return self.transform(Image.open(image).convert("RGB")), self.y[row]


def seconds_an_epoch(
    network: nn.Module, images: Images, batch: int, workers: int, device: str, mixed: bool
) -> float:
    """Of the second epoch, by when the workers have started and cuDNN has chosen its kernels."""
    on_gpu, network = device == "cuda", network.to(device)
    loader = DataLoader(
        images, batch, True, num_workers=workers, pin_memory=on_gpu, persistent_workers=workers > 0
    )
    optimiser = torch.optim.SGD(network.parameters(), 0.01, momentum=0.9, weight_decay=1e-4)
    with torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=True):
        for _ in range(2):
            started = time.perf_counter()
            for X, y in loader:
                with torch.autocast(device, torch.bfloat16, enabled=mixed and on_gpu):
                    logits = network(X.to(device, non_blocking=True))
                    loss = nn.functional.cross_entropy(logits, y.to(device, non_blocking=True))
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
            loss.item()  # waits for the card
    return time.perf_counter() - started
