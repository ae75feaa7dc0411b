"""The baseline for networks: the loop that PyTorch's tutorials teach, with its usual tuning."""

import time
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from boostzoo.nets import memory
from boostzoo.nets.devices import half_dtype
from boostzoo.nets.scaling import IMAGENET


class Images(Dataset):
    """As torchvision's MNIST, CIFAR100 and ImageFolder serve theirs."""

    def __init__(self, images: Any, y: np.ndarray, augment: list[Any], channels: int) -> None:
        self.images, self.y = images, y
        mean, scale = IMAGENET
        standardise = transforms.Normalize(mean[:channels], scale[:channels])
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
    """Of the second epoch, by when the workers have started and cuDNN has chosen its kernels.

    With `mixed`, it trains in our trainer's precision. It splits a batch where our trainer would.
    """
    dtype = half_dtype(device) if mixed else torch.float32
    parts = memory.micro_batches(network.cpu(), tuple(images[0][0].shape), batch, device)
    network.to(device).train()
    loader = DataLoader(
        images,
        batch,
        shuffle=True,
        num_workers=workers,
        pin_memory=device == "cuda",
        persistent_workers=workers > 0,
    )
    optimiser = torch.optim.SGD(network.parameters(), 0.01, momentum=0.9, weight_decay=1e-4)
    scaler = torch.GradScaler(device, enabled=dtype == torch.float16)
    with torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=True):
        for _ in range(2):
            started = time.perf_counter()
            for inputs, labels in loader:
                optimiser.zero_grad()
                for X, y in zip(inputs.chunk(parts), labels.chunk(parts), strict=True):
                    with torch.autocast(device, dtype, enabled=dtype != torch.float32):
                        logits = network(X.to(device, non_blocking=True))
                        loss = nn.functional.cross_entropy(logits, y.to(device, non_blocking=True))
                    scaler.scale(loss / parts).backward()
                scaler.step(optimiser)
                scaler.update()
            loss.item()  # waits for the card
    seconds = time.perf_counter() - started
    network.cpu()  # leaves the card's memory to whatever is timed next
    return seconds
