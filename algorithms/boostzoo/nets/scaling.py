"""Rows as a network reads them: numbers standardised, and categories one-hot."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from boostzoo.data.images import ImageFiles

Shape = tuple[int, ...]
Moments = tuple[Sequence[float], Sequence[float]]  # mean and scale by channel, of values in 0..1

# Image files are standardised with these, so they need no first pass.
IMAGENET: Moments = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

MOST_CATEGORIES = 512  # of a column that get an input of their own
_LEAST_CATEGORIES = 8
_MOST_INDICATORS = 1 << 28  # rows times those inputs: a gigabyte
_VALUES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Scaler:
    """A missing number becomes the mean. A missing or rare category sets none of its inputs."""

    shape: Shape  # of one row: (features,) or (channels, height, width)
    mean: np.ndarray  # of each feature or channel
    scale: np.ndarray
    streamed: bool = False  # fitted to image files
    categories: dict[int, np.ndarray] = field(default_factory=dict)  # by column, sorted codes

    @classmethod
    def fit(cls, X: Any, shape: Shape, n_categories: np.ndarray) -> "Scaler":
        if isinstance(X, ImageFiles):
            mean, scale = 255 * np.array(IMAGENET)
            return cls(shape, mean, scale, streamed=True)
        moments, by_channel = StandardScaler(), X.reshape(len(X), shape[0], -1)
        for part in np.array_split(by_channel, min(len(X), X.size // _VALUES_AT_ONCE + 1)):
            with np.errstate(invalid="ignore"):  # an empty column has no mean
                moments.partial_fit(part.swapaxes(1, 2).reshape(-1, shape[0]).astype(float))
        categories = _commonest_categories(X, np.flatnonzero(n_categories).tolist())
        return cls(shape, moments.mean_, moments.scale_, categories=categories)

    def transform(self, X: Any) -> Any:
        if isinstance(X, ImageFiles) and self.streamed:
            return X  # each batch is standardised as it is read
        X = np.asarray(X)
        scaled = self._standardise(X)
        if not self.categories:
            return scaled
        indicators = [X[:, [column]] == codes for column, codes in self.categories.items()]
        return np.hstack([np.delete(scaled, list(self.categories), axis=1), *indicators])

    def pixel_moments(self, X: Any) -> Moments:
        """As they would be if the pixels of `X`, the training images, ran from 0 to 1."""
        white = 255 if X.dtype == np.uint8 or np.nanmax(X, initial=0) > 1 else 1
        return (self.mean / white).tolist(), (self.scale / white).tolist()

    def _standardise(self, X: np.ndarray) -> np.ndarray:
        by_channel = X.reshape(len(X), self.shape[0], -1)
        scaled = np.empty(by_channel.shape, np.float32)
        np.subtract(by_channel, self.mean[:, None], out=scaled)
        scaled /= self.scale[:, None]
        if X.dtype.kind == "f":
            scaled[np.isnan(scaled)] = 0
        return scaled.reshape(len(X), *self.shape)


def input_shape(n_features: int, image_shape: Shape | None) -> Shape:
    """Of one row. A grey image gets an axis for its one channel."""
    shape = image_shape or (n_features,)
    return (1, *shape) if len(shape) == 2 else shape


def _commonest_categories(X: np.ndarray, columns: list[int]) -> dict[int, np.ndarray]:
    room = _MOST_INDICATORS // max(1, len(X) * len(columns))
    most = np.clip(room, _LEAST_CATEGORIES, MOST_CATEGORIES)
    kept = {}
    for column in columns:
        codes = X[:, column]
        counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=1)
        kept[column] = np.sort(np.argsort(-counts, kind="stable")[:most])
    return kept
