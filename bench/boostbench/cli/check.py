"""Run the contract tests on a booster."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")


def main(args: Namespace) -> None:
    from boostbench.planning.contract import check_booster

    check_booster(args.id)
