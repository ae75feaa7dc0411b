"""The options that say how to read a user's data."""

from argparse import SUPPRESS, ArgumentParser
from typing import Any

_READING: dict[str, dict[str, Any]] = {  # the keys of a data set in params.yaml
    "target": {"metavar": "COLUMN", "help": "the column to predict"},
    "test": {"metavar": "PATH", "help": "test rows (default: each seed holds out 30%%)"},
    "id": {"metavar": "COLUMN", "help": "it names a row's subject, whose rows stay together"},
    "group": {"metavar": "COLUMN", "help": "rows with one value in it stay together"},
    "time": {"metavar": "COLUMN", "help": "test on the rows that are latest by it"},
    "true-label": {"metavar": "COLUMN", "help": "score against it, where the target is noisy"},
    "drop": {"metavar": "COLUMN", "action": "append", "help": "leave it out; repeatable"},
    "categories": {"metavar": "COLUMN", "action": "append", "help": "read it as such; repeatable"},
    "missing": {"metavar": "VALUE", "action": "append", "help": "it marks a gap; repeatable"},
    "decimal": {"metavar": "MARK", "help": "'.' or ',' (default: as the numbers show)"},
    "date-format": {"metavar": "FORMAT", "help": "such as %%d/%%m/%%Y"},
    "latest-year": {"metavar": "YEAR", "type": int, "help": "that two digits can stand for"},
    "encoding": {"help": "default: UTF-8"},
    "no-header": {"dest": "header", "action": "store_false", "help": "columns are 1, 2, 3..."},
    "sheet": {"help": "default: the one that has the target"},
    "size": {"metavar": "PIXELS", "type": int, "help": "of images (default: theirs, up to 224)"},
}


def add_reading_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading your data")
    for name, options in _READING.items():
        group.add_argument(f"--{name}", default=SUPPRESS, **options)
