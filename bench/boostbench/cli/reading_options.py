"""The options that say how to read a user's data."""

import shlex
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from boostbench.errors import UserError

if TYPE_CHECKING:
    from boostbench.data.catalogue import Source
    from boostbench.data.dataset import Dataset

_READING: dict[str, dict[str, Any]] = {  # the keys of a data set in params.yaml
    "target": {"metavar": "COLUMN", "help": "the column to predict"},
    "test": {"metavar": "PATH", "help": "test rows (default: each seed holds out 30%%)"},
    "id": {"metavar": "COLUMN", "help": "it names a row's subject, whose rows stay together"},
    "group": {"metavar": "COLUMN", "help": "rows with one value in it stay together"},
    "time": {"metavar": "COLUMN", "help": "test on the rows that are latest by it"},
    "true-label": {"metavar": "COLUMN", "help": "score against it, where the target is noisy"},
    "checked": {"metavar": "FILE", "help": "the sample from `boostbench audit`, filled in"},
    "drop": {"metavar": "COLUMN", "action": "append", "help": "leave it out; repeatable"},
    "categories": {"metavar": "COLUMN", "action": "append", "help": "read it as such; repeatable"},
    "missing": {"metavar": "VALUE", "action": "append", "help": "it marks a gap; repeatable"},
    "decimal": {"metavar": "MARK", "help": "'.' or ',' (default: as the numbers show)"},
    "date-format": {"metavar": "FORMAT", "help": "such as %%d/%%m/%%Y"},
    "latest-year": {"metavar": "YEAR", "type": int, "help": "that two digits can stand for"},
    "encoding": {"help": "default: UTF-8"},
    "no-header": {"dest": "header", "action": "store_false", "help": "columns are 1, 2, 3..."},
    "sheet": {"help": "default: the one that has the target"},
    "embed": {
        "metavar": "NAME",
        "help": "the frozen backbone that turns images into features: default (as for a folder "
        "of images), timm/NETWORK.TAG, torchvision/NETWORK.WEIGHTS, a folder of weights, or none",
    },
    "size": {"metavar": "PIXELS", "type": int, "help": "of images (default: up to 224)"},
}
_NAMES = {options.get("dest", name.replace("-", "_")): name for name, options in _READING.items()}


def add_reading_options(parser: ArgumentParser, only: Iterable[str] = _READING) -> None:
    group = parser.add_argument_group("reading your data")
    for name in only:
        group.add_argument(f"--{name}", default=SUPPRESS, **_READING[name])


def reading_of(args: Namespace) -> dict[str, Any]:
    """The options that were given, by their keys in params.yaml."""
    return {key: getattr(args, key) for key in _NAMES if key in args}


def command_line(command: str, data: str, reading: dict[str, Any], options: list[str]) -> str:
    """To paste into a shell. A value that begins with a dash is not taken for an option."""
    words = ["boostbench", command, f"./{data}" if data.startswith("-") else data]
    for key, value in reading.items():
        option = f"--{_NAMES[key]}"
        if isinstance(value, bool):
            words.append(option)
            continue
        for text in map(str, value if isinstance(value, list) else [value]):
            words += [f"{option}={text}"] if text.startswith("-") else [option, text]
    return shlex.join([*words, *options])


def load_data(args: Namespace) -> tuple[str, "Source", "Dataset"]:
    """The one data set that `args.data` names, with its checked rows. Says how it was read."""
    from boostbench.console import console
    from boostbench.data.loading import load
    from boostbench.data.own import Own
    from boostbench.data.sources import resolve
    from boostbench.validation import check

    sources = resolve([check(Own, {"path": str(args.data)} | reading_of(args), "")])
    if len(sources) > 1:
        raise UserError(f"{args.data} is {len(sources)} data sets. Give one.")
    ((name, source),) = sources.items()
    data = load(name, source.on(getattr(args, "device", "auto")))
    size = f"{len(data.y):,} rows; {len(data.classes):,} classes."
    console.print("\n  ".join([f"{name}: {size}", *data.notes]))
    return name, source, data
