"""The catalogue: a YAML file per data set, in the workspace's `datasets/` or shipped."""

import re
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import StringConstraints, model_validator

from boostbench.errors import unknown
from boostbench.files import shipped
from boostbench.validation import Model, read_yaml

MAX_NUMBERED = 10_000


class Remote(Model):
    """A file to download."""

    # In a mirror and in the cache. No part starts with a dot, so it cannot leave them.
    path: Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*(/\w[\w.-]*)*$")]
    url: str | None = None
    openml: int | None = None
    md5: str | None = None  # only where the publisher gives one

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.url is None) == (self.openml is None):
            raise ValueError("Give either url or openml.")
        return self


class Shape(Model):
    """With test rows, the first `train` rows train and the rest test."""

    train: int
    test: int = 0
    features: int
    classes: int


class Embedding(Model):
    """How images become features."""

    backbone: str
    size: int | None = None
    stamp: str = ""  # changes with the content of a folder of weights
    device: str = "auto"


class Source(Model):
    about: str
    credit: str
    reader: str
    options: dict[str, Any] = {}
    files: list[Remote] = []
    shape: Shape | None = None
    numbered: bool = False  # a family of generated problems, each with test rows of its own
    recorded: bool = False  # whether it has the labels that people gave, beside the true ones
    path: str | None = None  # for data that cannot be downloaded: where it is expected,
    how_to_get: str = ""  # and what to say if it is not there

    # The plan fills these in.
    local: list[Path] = []  # the training rows and, if there are any, the test rows
    stamp: str = ""  # changes with their content
    checked: Path | None = None  # a sample of its rows that a person has checked
    checked_stamp: str = ""
    folds: int | None = None  # that the source prescribes
    embed: Embedding | None = None

    @property
    def has_recorded_labels(self) -> bool:
        return self.recorded or bool(self.options.get("true_label"))

    @property
    def streamed(self) -> bool:
        """Whether boosters are given image files."""
        return self.reader == "images" and not self.embed

    @property
    def has_test_rows(self) -> bool:
        return self.numbered or len(self.local) > 1 or bool(self.shape and self.shape.test)

    def on(self, device: str) -> Self:
        """With any embedding done on `device`."""
        embed = self.embed and self.embed.model_copy(update={"device": device})
        return self.model_copy(update={"embed": embed})


def paths() -> dict[str, Path]:
    folders = shipped("datasets"), Path("datasets").absolute()
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.yaml"))}


def entry(name: str) -> Source:
    path = paths()[name.partition(":")[0]]
    return _read(path, path.stat().st_mtime_ns)


@cache
def _read(path: Path, changed: int) -> Source:
    return read_yaml(Source, path)


def expand(names: list[str]) -> list[str]:
    """Check names, and spell out ranges such as `random-problem:1-200`."""
    expanded = []
    for name in names:
        family, colon, numbers = name.partition(":")
        if family not in paths() or (colon and not entry(family).numbered):
            raise ValueError(unknown("data set", name, paths()))
        if not entry(family).numbered:
            expanded.append(name)
            continue
        span = re.fullmatch(r"(\d+)(?:-(\d+))?", numbers)
        chosen = range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0)
        if not chosen or chosen.stop - chosen.start > MAX_NUMBERED:
            raise ValueError(
                f"{name!r} needs a number or a range of up to {MAX_NUMBERED:,}, as {family}:1-20."
            )
        expanded += [f"{family}:{number}" for number in chosen]
    return list(dict.fromkeys(expanded))
