"""Images that stay on disk until a batch needs them."""

import hashlib
import math
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np

MAX_SIZE = 1024
_USUAL_SIZE = 224
_CENTRE = 0.875  # of a photograph's short side, as is usual; thumbnails are kept whole
_THUMBNAIL = 128
_RECORD = np.dtype(
    [
        ("file", "<i4"),
        ("start", "<i8"),
        ("length", "<i8"),
        ("side", "<i4"),  # the short one
        ("brightest", "<u2"),  # of an image of 16 bits, and otherwise 0
        ("hash", "<u8"),  # of its bytes
    ]
)


class Part(NamedTuple):
    """An image inside a larger file, such as a tar archive."""

    path: str
    start: int
    length: int
    name: str = ""


@dataclass(frozen=True)
class ImageFiles:
    """Stands for an array of (rows, 3, size, size) bytes. Make one with `ImageFiles.scan`."""

    files: np.ndarray  # paths, as bytes
    records: np.ndarray  # one for each image
    size: int
    bits: int | None = None  # how many of them images of 16 bits use, if there are such

    ndim = 4
    dtype = np.dtype(np.uint8)

    @classmethod
    def scan(cls, images: Iterable[str | Path | Part], size: int | None = None) -> "ImageFiles":
        """Decode every image once, so that a bad one is named now and not hours into a fit.

        `size` is by default the median short side, up to 224.
        """
        parts = [i if isinstance(i, Part) else Part(str(Path(i).absolute()), 0, -1) for i in images]
        if not parts or not 1 <= (size or 1) <= MAX_SIZE:
            raise ValueError(f"There must be an image, and a size from 1 to {MAX_SIZE:,}.")
        files, which = np.unique([os.fsencode(part.path) for part in parts], return_inverse=True)
        records = np.zeros(len(parts), _RECORD)

        def check(row: int) -> None:
            path, start, length, name = parts[row]
            content = _read(path, start, length)
            if (image := _decode(content, 1)) is None:
                fault = "is damaged, or is not an image" if content else "is empty"
                raise ValueError(f"{Path(path, name)} {fault}. Replace it or remove it.")
            hashed = int.from_bytes(hashlib.sha256(content).digest()[:8])
            side, brightest = min(image.shape[:2]), image.max() if image.dtype == np.uint16 else 0
            records[row] = which[row], start, len(content), side, brightest, hashed

        with ThreadPoolExecutor(joblib.cpu_count()) as pool:
            for start, stop in pairwise([*range(0, len(parts), 1000), len(parts)]):
                list(pool.map(check, range(start, stop)))
        size = size or min(_USUAL_SIZE, int(np.median(records["side"])))
        return cls(files, records, size, bits_in_use(records))

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), 3, self.size, self.size

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, rows: Any) -> "ImageFiles":
        return replace(self, records=np.atleast_1d(self.records[rows]))

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        images = np.stack([self.pixels(row) for row in range(len(self))])
        return np.ascontiguousarray(images.transpose(0, 3, 1, 2), dtype)

    def content(self, row: int) -> bytes:
        file, start, length, *_ = self.records[row].tolist()
        return _read(os.fsdecode(self.files[file]), start, length)

    def pixels(self, row: int, crop: Sequence[float] | None = None) -> np.ndarray:
        """(size, size, 3) RGB from the image's centre, or from a `crop`.

        That is a share of the area, a ratio of width to height, and a place from 0 to 1 each way.
        """
        import cv2

        area, ratio, x, y = crop or (_CENTRE**2 if self.size >= _THUMBNAIL else 1, 1, 0.5, 0.5)
        # A JPEG decodes much faster at a half, a quarter or an eighth of its size.
        spare = self.records["side"][row] * math.sqrt(area) / self.size
        image = _decode(self.content(row), next(n for n in (8, 4, 2, 1) if n <= max(spare, 1)))
        if image is None:
            path = os.fsdecode(self.files[self.records["file"][row]])
            raise ValueError(f"{path} has changed since it was scanned.")
        height, width = image.shape[:2]
        pixels = area * (height * width if crop else min(height, width) ** 2)
        w = min(width, math.ceil(math.sqrt(pixels * ratio)))
        h = min(height, math.ceil(math.sqrt(pixels / ratio)))
        left, top = round(x * (width - w)), round(y * (height - h))
        how = cv2.INTER_AREA if min(w, h) > 1.5 * self.size else cv2.INTER_LINEAR
        cut = image[top : top + h, left : left + w]
        image = cv2.resize(cut, (self.size, self.size), interpolation=how)
        if image.dtype == np.uint16:
            return np.minimum(image // 2 ** ((self.bits or 16) - 8), 255).astype(np.uint8)
        return image


def bits_in_use(records: np.ndarray) -> int | None:
    """Scanners save 8 to 14 bits in files of 16. One scale for all keeps dark images darker."""
    brightest = int(records["brightest"].max())
    return max(8, brightest.bit_length()) if brightest else None


def _read(path: str, start: int, length: int) -> bytes:
    with Path(path).open("rb") as file:
        file.seek(start)
        return file.read(length)


def _decode(content: bytes, shrink: int) -> np.ndarray | None:
    """OpenCV goes by the content and not the name, and lets other threads run meanwhile."""
    import cv2

    reduced = getattr(cv2, f"IMREAD_REDUCED_GRAYSCALE_{shrink}") if shrink > 1 else 0
    flags, encoded = cv2.IMREAD_COLOR_RGB | reduced, np.frombuffer(content, np.uint8)
    image = cv2.imdecode(encoded, flags | cv2.IMREAD_ANYDEPTH) if content else None
    if image is not None and image.dtype not in (np.uint8, np.uint16):
        return cv2.imdecode(encoded, flags)
    return image
