"""Our trainer beside a plain PyTorch loop, in seconds an epoch."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import torch
from PIL import Image
from torchvision import transforms

from boostbench.console import console
from boostbench.data.loading import load
from boostbench.executors.environment import hardware
from boostbench.executors.machine import ON_A_GPU
from boostbench.speed import plain_loop
from boostbench.speed.sheets import Sheet
from boostzoo.boosters.plain_ensemble import PlainEnsemble
from boostzoo.data.images import ImageFiles
from boostzoo.nets.networks import factory
from boostzoo.nets.placement import GPU_NEEDS
from boostzoo.runtime.hardware import pick_device


def benchmark() -> list[Sheet]:
    """On a CPU the convolutional networks get few images, as they would otherwise take hours."""
    device, random, rows = pick_device("auto", GPU_NEEDS), np.random.default_rng(0), []
    on_gpu, flip = device == "cuda", transforms.RandomHorizontalFlip()

    def compare(name: str, given: Any, y: np.ndarray, augment: list[Any], **recipe: Any) -> None:
        X = given if isinstance(given, np.ndarray) else ImageFiles.scan(given)
        console.print(f"Timing {name}...")
        images = plain_loop.Images(given, y, augment, X.shape[1])
        network = factory(recipe["estimator"])(X.shape[1:], int(y.max()) + 1)
        mixed = on_gpu and X is not given
        plain, workers = _plain(network, images, recipe["batch_size"], device, mixed)
        recipe["mixed_precision"] = on_gpu
        ways: dict[str, tuple[bool, int]] = {"": (False, 1)}
        if on_gpu and recipe["estimator"] != "mlp":
            ways[", compiled"] = True, 1
        if on_gpu and recipe["estimator"] == "resnet56":
            ways[f", compiled, each of {ON_A_GPU} at once"] = True, ON_A_GPU
        for way, (compiled, at_once) in ways.items():
            ours = _ours(X, y, at_once, compile=compiled, device=device, **recipe)
            figures = (
                f"{len(y):,}",
                f"{ours:.2f}",
                f"{plain:.2f}",
                str(workers),
                f"{plain / ours:.1f}×",
            )
            rows.append([name + way, *figures])

    mnist = load("mnist")
    X, y = np.array(mnist.X[: mnist.n_train]), np.array(mnist.y[: mnist.n_train])
    compare("MLP on MNIST", X, y, [], estimator="mlp", batch_size=128)

    X = random.integers(0, 256, (45_000 if on_gpu else 256, 3, 32, 32), np.uint8)
    augment = [transforms.RandomCrop(32, padding=4), flip]
    recipe = {"estimator": "resnet56", "batch_size": 128, "shift": 4, "mirror": True}
    compare("ResNet-56, 32x32", X, np.arange(len(X)) % 100, augment, **recipe)

    with tempfile.TemporaryDirectory() as folder:
        paths = [
            _photograph(Path(folder, f"{n}.jpg"), random) for n in range(512 if on_gpu else 16)
        ]
        paths *= 25 if on_gpu else 1
        recipe = {
            "estimator": "resnet50",
            "batch_size": 128 if on_gpu else 8,
            "crop": 0.08,
            "mirror": True,
        }
        augment = [transforms.RandomResizedCrop(224), flip]
        compare("ResNet-50, 500x375 JPEGs", paths, np.arange(len(paths)) % 1000, augment, **recipe)

    header = ["Network", "Images", "Seconds", "Plain loop", "Its workers", "Speed-up"]
    title = f"Seconds an epoch, on {hardware(device)}, torch {torch.__version__}"
    return [Sheet("networks", title, [dict(zip(header, row, strict=True)) for row in rows])]


def _plain(
    network: torch.nn.Module, images: plain_loop.Images, batch: int, device: str, mixed: bool
) -> tuple[float, int]:
    """The plain loop's best time, and the number of workers that gave it."""
    cores = joblib.cpu_count()
    return min(
        (plain_loop.seconds_an_epoch(network, images, batch, workers, device, mixed), workers)
        for workers in {cores // 4, cores // 2, cores}
    )


def _ours(X: Any, y: np.ndarray, at_once: int, **params: Any) -> float:
    """The median epoch after the first. Fits at once are threads, as cells on one card are."""

    def fit(seed: int) -> list[float]:
        ends: list[float] = []
        epochs = 3 if at_once == 1 else 8
        model = PlainEnsemble(1, epochs=epochs, validation_fraction=0, random_state=seed, **params)
        list(model.fit_rounds(X, y, on_epoch=lambda _: ends.append(time.perf_counter())))
        return [end - start for start, end in pairwise(ends)]

    with ThreadPoolExecutor(at_once) as pool:
        return float(np.median(list(pool.map(fit, range(at_once))))) / at_once


def _photograph(path: Path, random: np.random.Generator) -> Path:
    """Smooth colour with some grain, which makes a file of about ImageNet's mean size."""
    coarse = Image.fromarray(random.integers(30, 226, (12, 16, 3), np.uint8))
    pixels = np.asarray(coarse.resize((500, 375))) + random.normal(0, 12, (375, 500, 1))
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=93)
    return path
