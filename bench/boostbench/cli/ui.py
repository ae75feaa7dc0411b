"""Open the runs in MLflow's UI."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: 5000, or a free one")


def main(args: Namespace) -> None:
    from boostbench.tracking.server import serve

    serve(args.port)
