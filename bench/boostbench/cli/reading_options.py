"""The options that say how to read a user's data."""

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


def add_reading_options(parser: ArgumentParser, only: Iterable[str] = _READING) -> None:
    group = parser.add_argument_group("reading your data")
    for name in only:
        group.add_argument(f"--{name}", default=SUPPRESS, **_READING[name])


def reading_of(args: Namespace) -> dict[str, Any]:
    """The options that were given, by their keys in params.yaml."""
    keys = [options.get("dest", name.replace("-", "_")) for name, options in _READING.items()]
    return {key: getattr(args, key) for key in keys if key in args}


def reading_words(args: Namespace) -> list[str]:
    """The same, as they are typed. With `=`, a value may begin with a dash."""
    given, words = reading_of(args), []
    for name, options in _READING.items():
        if (value := given.get(options.get("dest", name.replace("-", "_")))) is None:
            continue
        if isinstance(value, bool):
            words.append(f"--{name}")
            continue
        for text in map(str, value if isinstance(value, list) else [value]):
            words += [f"--{name}={text}"] if text.startswith("-") else [f"--{name}", text]
    return words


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
    data = load(name, source)
    size = f"{len(data.y):,} rows; {len(data.classes):,} classes."
    console.print("\n  ".join([f"{name}: {size}", *data.notes]))
    return name, source, data
