"""Any image as a square of RGB bytes. What comes out depends on no other image."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from boostzoo.data.images import ImageFiles

Images = np.ndarray | ImageFiles


class Levels(NamedTuple):
    """The training images' range of brightness, which new images are read by too."""

    black: float = 0.0  # these two are for arrays that are not bytes
    white: float = 255.0
    bits: int | None = None  # and this is for files of 16 bits

    @classmethod
    def of(cls, images: Images) -> "Levels":
        if isinstance(images, ImageFiles):
            return cls(bits=images.bits)
        if images.dtype == np.uint8:
            return cls()
        black, white = float(np.nanmin(images)), float(np.nanmax(images))
        return cls(black, white) if white > black else cls()


def checked(images: Any) -> Images:
    if isinstance(images, ImageFiles):
        return images
    images = np.asarray(images)
    if images.ndim == 3:
        images = images[:, None]
    if images.ndim != 4 or images.shape[1] not in (1, 3) or not images.size:
        raise ValueError(
            f"A backbone takes images of 1 or 3 channels, but these rows are {images.shape[1:]}."
        )
    return images


def read(images: Images, row: int, size: int, levels: Levels) -> np.ndarray:
    """(size, size, 3)."""
    import cv2

    if isinstance(images, ImageFiles):
        side = min(size, int(images.records["side"][row]))
        image = replace(images, size=side).pixels(row)
    else:
        image = as_bytes(images[row], levels).transpose(1, 2, 0)
        image = np.ascontiguousarray(np.broadcast_to(image, (*image.shape[:2], 3)))
    how = cv2.INTER_AREA if min(image.shape[:2]) > size else cv2.INTER_CUBIC
    return cv2.resize(image, (size, size), interpolation=how)


def as_bytes(image: np.ndarray, levels: Levels) -> np.ndarray:
    if image.dtype == np.uint8:
        return image
    brightness = (image.astype(float) - levels.black) / (levels.white - levels.black)
    return np.rint(255 * np.nan_to_num(brightness).clip(0, 1)).astype(np.uint8)
