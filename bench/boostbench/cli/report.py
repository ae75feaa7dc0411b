"""Rebuild the report of a stored study, whichever release wrote it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from boostbench.errors import UserError, unknown


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("dir", type=Path, metavar="DIR", help="such as results/quick")
    add("--metric", help="to rank and test by (default: the study's own)")
    add("--out", type=Path, metavar="DIR", help="where to write it (default: the study's folder)")


def main(args: Namespace) -> None:
    from boostbench import report
    from boostbench.results.metrics import METRICS
    from boostbench.results.study import Study

    if args.metric and args.metric not in METRICS:
        raise UserError(unknown("metric", args.metric, METRICS))
    study = Study.open(args.dir, args.metric)
    folder = args.out or (args.dir.parent if args.dir.name in ("cells", "shared") else args.dir)
    report.write(study, folder)
    report.show(study, folder)
