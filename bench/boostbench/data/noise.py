"""Label noise. A changed label always goes to another class, and counts are exact."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from boostbench.validation import Model

Rate = Annotated[float, Field(strict=True, ge=0, le=1)]


class Noise(Model):
    """`symmetric` goes to any other class, `pair` to the next one, and `matrix` as it says."""

    kind: Literal["symmetric", "pair", "matrix"] = "symmetric"
    rate: Rate = 0.0
    between: tuple[Rate, Rate] | None = None  # each data set and seed draws its own rate
    matrix: tuple[tuple[Rate, ...], ...] | None = None  # chance that class i is labelled j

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
        return self

    @property
    def nominal_rate(self) -> float:
        if self.matrix:
            return round(1 - float(np.diag(self.matrix).mean()), 6)
        return sum(self.between) / 2 if self.between else self.rate

    @property
    def clean(self) -> bool:
        return self.nominal_rate == 0

    @property
    def name(self) -> str:
        rates = "–".join(f"{100 * rate:.4g}" for rate in self.between or [self.nominal_rate])
        kind = {"symmetric": "", "pair": " pair-flip", "matrix": " matrix"}[self.kind]
        return "clean" if self.clean else f"{rates}%{kind} noise"

    def apply(self, y: np.ndarray, n_classes: int, seed: int) -> tuple[np.ndarray, float]:
        """A copy of `y` (0 to n_classes - 1) with noise, and the rate that was aimed at."""
        # The labels salt the stream, so that each data set draws a rate of its own.
        random = np.random.default_rng([seed, 2, len(y), *y[:64].tolist()])
        low, high = sorted(self.between or [self.nominal_rate] * 2)
        rate = random.uniform(low, high)
        order, noisy = random.permutation(len(y)), y.copy()
        if self.kind == "symmetric":
            steps = random.integers(1, n_classes, len(y))
            chosen = order[: round(rate * len(y))]
            noisy[chosen] = (y[chosen] + steps[chosen]) % n_classes
            return noisy, rate
        moves = np.array(self.matrix) if self.matrix else rate * np.roll(np.eye(n_classes), 1, 1)
        for label, chances in enumerate(moves):
            rows = order[y[order] == label]
            exact = len(rows) * chances * (np.arange(n_classes) != label)
            counts = np.rint(exact).astype(int)
            while counts.sum() > len(rows):  # rounding up asked for more rows than there are
                counts[(counts - exact).argmax()] -= 1
            noisy[rows[: counts.sum()]] = np.repeat(np.arange(n_classes), counts)
        return noisy, rate
