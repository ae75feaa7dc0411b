"""Write a working booster to plugins/."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")


def main(args: Namespace) -> None:
    from boostbench.planning.scaffold import new_booster

    new_booster(args.id)
