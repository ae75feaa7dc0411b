"""Run steps of the pipeline, as dvc.yaml does."""

from argparse import ArgumentParser, Namespace

STAGES = ["plan", "fetch", "run", "publish"]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("stages", nargs="+", choices=STAGES, metavar="STAGE", help=", ".join(STAGES))
    add("--profile", metavar="NAME", help="default: the one that params.yaml names")


def main(args: Namespace) -> None:
    from boostbench.stages import run_stage

    for stage in args.stages:
        run_stage(stage, args.profile)
