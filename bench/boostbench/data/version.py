"""The version of the code that turns files into data sets."""

from functools import cache
from pathlib import Path

import boostzoo
from boostzoo.runtime.source import hash_source


@cache
def reading_code() -> str:
    """A hash. Parsed copies depend on it, but cells only on the data that comes out."""
    zoo = Path(boostzoo.__file__).parent
    folders = Path(__file__).parent, zoo / "data", zoo / "frozen"
    return hash_source(path for folder in folders for path in folder.rglob("*.py"))
