"""List boosters, data sets and profiles."""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    """It has none."""


def main(args: Namespace) -> None:
    from boostbench.console import print_table
    from boostbench.data import catalogue
    from boostbench.errors import UserError
    from boostbench.planning.config import Params
    from boostbench.planning.plugins import NoBooster, booster_class, build, lacking, registered
    from boostbench.validation import read_yaml

    boosters = []
    for name in registered():
        try:
            about = re.split(r"\.\s|\.$|\n", (booster_class(name).__doc__ or "").strip())[0]
            boosters.append((name, lacking(build(name, {})) or about))
        except NoBooster:
            continue
        except (UserError, TypeError) as error:
            boosters.append((name, str(error)))
    print_table("Boosters", ["id", "about"], boosters, left=2)

    rows = []
    for name in catalogue.paths():
        source = catalogue.entry(name)
        sizes = source.shape.model_dump().values() if source.shape else [0] * 4
        rows.append([name, source.about, *(f"{size:,}" if size else "" for size in sizes)])
    print_table("Data sets", ["name", "about", *catalogue.Shape.model_fields], rows, left=2)

    if (path := Path("params.yaml")).exists():
        params = read_yaml(Params, path)
        profiles = [
            (f"{name} *" if name == params.profile else name, profile.about)
            for name, profile in params.profiles.items()
        ]
        print_table("Profiles (* is the one chosen)", ["name", "about"], profiles, left=2)
