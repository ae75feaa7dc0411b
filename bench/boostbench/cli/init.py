"""Make a new DVC workspace."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dir", type=Path, metavar="DIR")


def main(args: Namespace) -> None:
    from boostbench.planning.scaffold import new_workspace

    new_workspace(args.dir)
