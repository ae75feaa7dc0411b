"""A profile's entry for label noise. The kinds that it can name are in the modules here."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from boostbench.data.dataset import Dataset
from boostbench.data.noise.instance import Instance
from boostbench.data.noise.kinds import Kind, Lopsided, Matrix, OneWay, Pair, Recorded, Symmetric
from boostbench.validation import Model

Rate = Annotated[float, Field(strict=True, ge=0, le=1)]
_WITH_A_RATE: dict[str, Callable[[float], Kind]] = {
    "symmetric": Symmetric,
    "pair": Pair,
    "one-way": OneWay,
    "instance": Instance,
}
_WITH_NO_RATE: dict[str, Kind] = {"lopsided": Lopsided(), "recorded": Recorded()}


class Noise(Model):
    kind: Literal["symmetric", "pair", "matrix", "one-way", "instance", "lopsided", "recorded"] = (
        "symmetric"
    )
    rate: Rate = 0.0
    between: tuple[Rate, Rate] | None = None  # each data set and seed draws its own rate
    matrix: tuple[tuple[Rate, ...], ...] | None = None  # chance that class i is labelled j
    checked: Annotated[int, Field(strict=True, ge=0)] = 0  # rows whose true labels are revealed

    @model_validator(mode="before")
    @classmethod
    def _matrix_implies_its_kind(cls, given: Any) -> Any:
        has_matrix = isinstance(given, dict) and given.get("matrix")
        return {"kind": "matrix"} | given if has_matrix else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(map(bool, (self.rate, self.between, self.matrix))) > 1:
            raise ValueError("Give only one of rate, between and matrix.")
        if (self.kind == "matrix") != bool(self.matrix):
            raise ValueError("The kind 'matrix' and the key matrix go together.")
        for number, row in enumerate(self.matrix or (), start=1):
            if len(row) != len(self.matrix or ()) or abs(sum(row) - 1) > 1e-6:
                raise ValueError(f"The matrix must be square, and row {number} must sum to 1.")
        if self.kind in _WITH_NO_RATE and (self.rate or self.between):
            raise ValueError(f"The kind {self.kind!r} takes no rate.")
        return self

    @property
    def nominal_rate(self) -> float | None:
        """None for a kind whose rate depends on the data."""
        if self.kind in _WITH_NO_RATE:
            return None
        if self.matrix:
            return round(1 - float(np.diag(self.matrix).mean()), 6)
        return sum(self.between) / 2 if self.between else self.rate

    @property
    def clean(self) -> bool:
        return self.nominal_rate == 0 and not self.checked

    @property
    def name(self) -> str:
        return f"{self._title}, {self.checked} checked" if self.checked else self._title

    @property
    def _title(self) -> str:
        if self.nominal_rate is None:
            return f"{self.kind} noise"
        rates = "–".join(f"{100 * rate:.4g}" for rate in self.between or [self.nominal_rate])
        kind = {"symmetric": "", "pair": " pair-flip"}.get(self.kind, f" {self.kind}")
        return "clean" if self.nominal_rate == 0 else f"{rates}%{kind} noise"

    def apply(self, data: Dataset, rows: np.ndarray, seed: int) -> tuple[np.ndarray, float]:
        """Labels for `rows`, and the rate that was aimed at or, with none, the share changed."""
        y = data.y[rows]
        # The labels salt the stream, so that each data set draws a rate of its own.
        random = np.random.default_rng([seed, 2, len(y), *y[:64].tolist()])
        if self.nominal_rate is None:
            noisy = _WITH_NO_RATE[self.kind].labels(data, rows, random)
            return noisy, float(np.mean(noisy != y))
        low, high = sorted(self.between or [self.nominal_rate] * 2)
        rate = random.uniform(low, high)
        kind = Matrix(np.array(self.matrix)) if self.matrix else _WITH_A_RATE[self.kind](rate)
        return kind.labels(data, rows, random), rate
