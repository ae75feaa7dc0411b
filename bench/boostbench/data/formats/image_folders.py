"""Images in a folder per class, or in ImageNet's official archives. They are never unpacked."""

import os
import tarfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from boostbench.data.dataset import Dataset
from boostzoo.data.folds import Splitter

SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".webp", ".tif", ".tiff", ".gif", ".ppm")
_TRAIN_TAR, _VAL_TAR = "ILSVRC2012_img_train.tar", "ILSVRC2012_img_val.tar"
_DEVKIT = "ILSVRC2012_devkit_t12.tar.gz"

Labelled = list[tuple[Any, str]]  # an image's path or `Part`, and its class


def places(root: Path, test: Path | None) -> list[Path]:
    """Where the training images are and, if there are any, the test images."""
    inside = {path.name.lower(): path for path in root.iterdir()}
    train = inside.get("train") or inside.get(_TRAIN_TAR.lower()) or root
    names = ("test", "val", "valid", "validation", _VAL_TAR.lower()) if train != root else ()
    found = [inside[name] for name in names if name in inside]
    # ImageNet's own test images have no labels, and nor has val until it is sorted into folders.
    labelled = (path for path in found if path.is_file() or any(_class_folders(path)))
    return [train, *filter(None, [test or next(labelled, None)])]


def files(place: Path) -> Iterator[Path]:
    """All that is read there."""
    if place.is_file():
        return filter(Path.exists, [place, place.with_name(_DEVKIT)])
    return (path for path, _ in _from_folder(place))


def read(where: list[Path], size: int | None = None, halve_test: bool = False) -> Dataset:
    """With `halve_test`, networks measure their errors on half of the test images."""
    from boostzoo.data.images import ImageFiles, bits_in_use

    train, test = ([*map(_labelled, where), []])[:2]
    classes = np.unique([label for _, label in test], return_inverse=True)[1]
    given = np.zeros(len(test), bool)
    if halve_test and test:
        given = Splitter(np.arange(len(test)), classes).folds(2, seed=0) == 0
    images, labels = zip(*train, *(test[i] for i in np.argsort(~given, kind="stable")), strict=True)
    X, n_held_out = ImageFiles.scan(images, size), int(given.sum())
    X = replace(X, bits=bits_in_use(X.records[: len(train)]) or X.bits)
    data = Dataset.of(X, labels, len(train) + n_held_out, n_held_out=n_held_out)
    notes = []
    if X.bits:
        notes.append(f"Images of 16 bits are scaled from the {X.bits} that they use.")
    if test:
        notes.append(
            f"Training images come from {where[0].name}, test images from {where[1].name}."
        )
    if halve_test:
        notes.append(f"{n_held_out:,} of the latter set class weights, and are never scored.")
    names = [f"{i.parent.name}/{i.name}" if isinstance(i, Path) else i.name for i in images]
    return replace(data, notes=tuple(notes), places=np.array([os.fsencode(n) for n in names]))


def _labelled(place: Path) -> Labelled:
    readers = {_TRAIN_TAR.lower(): _from_train_tar, _VAL_TAR.lower(): _from_val_tar}
    if not (found := list(readers.get(place.name.lower(), _from_folder)(place))):
        raise ValueError(f"{place} must hold a folder of images for each class, but has none.")
    return found


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))


def _class_folders(place: Path) -> Iterator[Path]:
    return (p for p in sorted(place.iterdir()) if p.is_dir() and not _is_hidden(p.name))


def images_under(folder: Path) -> Iterator[Path]:
    """At any depth, in a fixed order."""
    for parent, inner, names in os.walk(folder, followlinks=True):
        inner[:] = sorted(name for name in inner if not _is_hidden(name))
        for name in sorted(names):
            if name.lower().endswith(SUFFIXES) and not _is_hidden(name):
                yield Path(parent, name)


def _from_folder(place: Path) -> Iterator[tuple[Path, str]]:
    return (
        (path, folder.name) for folder in _class_folders(place) for path in images_under(folder)
    )


def _images_in(archive: tarfile.TarFile, path: Path, start: int) -> list[Any]:
    from boostzoo.data.images import Part

    members = sorted(
        (m for m in archive if m.name.lower().endswith(SUFFIXES)), key=lambda m: m.name
    )
    return [Part(str(path.absolute()), start + m.offset_data, m.size, m.name) for m in members]


def _from_train_tar(path: Path) -> Iterator[tuple[Any, str]]:
    """A tar of one tar per class."""
    with tarfile.open(path, "r:") as outer:
        for member in sorted(filter(tarfile.TarInfo.isfile, outer), key=lambda m: m.name):
            with tarfile.open(fileobj=outer.extractfile(member), mode="r:") as inner:
                for image in _images_in(inner, path, member.offset_data):
                    yield image, Path(member.name).stem


def _from_val_tar(path: Path) -> Iterator[tuple[Any, str]]:
    """A flat tar, whose labels are in the devkit, in the order of the names."""
    from scipy.io import loadmat

    if not (devkit := path.with_name(_DEVKIT)).exists():
        raise ValueError(f"The labels of {path.name} are in {_DEVKIT}. Put it in the same folder.")
    with tarfile.open(devkit) as kit, tarfile.open(path, "r:") as archive:
        parts: dict[str, Any] = {Path(m.name).name: kit.extractfile(m) for m in kit}
        synsets = loadmat(parts["meta.mat"], squeeze_me=True)["synsets"]
        class_of = dict(zip(synsets["ILSVRC2012_ID"], synsets["WNID"], strict=True))
        numbers = parts["ILSVRC2012_validation_ground_truth.txt"].read().split()
        if len(images := _images_in(archive, path, 0)) != len(numbers):
            raise ValueError(f"{path} has {len(images):,} images, for {len(numbers):,} labels.")
        return zip(images, (class_of[int(number)] for number in numbers), strict=True)
