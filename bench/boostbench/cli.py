"""The `boostbench` command. Each command imports what it needs, so that `--help` is quick."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from boostbench.problems import UserError

STAGES = ["plan", "fetch", "run", "publish"]
_USUAL_BOOSTERS = ["samme", "adaboost-mh", "sm-boost"]


def main() -> None:
    args = _parser().parse_args()
    try:
        args.command(args)
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        print("\nInterrupted. Finished cells are kept.", file=sys.stderr)
        sys.exit(130)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="boostbench", description="Compare boosters under label noise.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: object, about: str) -> ArgumentParser:
        added = commands.add_parser(name, help=about, description=about)
        added.set_defaults(command=action)
        return added

    add = command("run", _run, "compare boosters on data sets of the catalogue").add_argument
    add("data", nargs="+", metavar="DATA", help="a name from `boostbench list`")
    usual = ", ".join(_USUAL_BOOSTERS)
    add("--booster", action="append", metavar="ID", help=f"repeatable (default: {usual})")
    add("--noise", action="append", type=float, metavar="RATE", help="repeatable (default: 0, 0.2)")
    add("--rounds", type=int, metavar="N", help="default: 100 trees or 4 networks")
    add("--seeds", type=int, default=3, metavar="N", help="default: 3")
    add("--folds", type=int, metavar="N", help="cross-validate data that has no fixed test rows")
    add("--device", default="auto", help="for networks: auto, cpu or cuda")
    add("--jobs", type=int, metavar="N", help="the most worker processes (default: one per core)")
    add("--out", type=Path, metavar="DIR", help="default: results/run-DATA")

    add = command("ui", _ui, "open the runs in MLflow's UI").add_argument
    add("--port", type=int, help="default: 5000, or a free one")

    command("list", _list, "list boosters, data sets and profiles")

    add = command("speed", _speed, "time SAMME beside scikit-learn's AdaBoost").add_argument
    add("data", nargs="*", metavar="DATA", help="default: six data sets, MNIST among them")
    add("--rounds", type=int, metavar="N", help="default: 200, or 20 on MNIST")
    add("--seeds", type=int, default=3, metavar="N", help="default: 3")

    add = command("stage", _stage, "run steps of the pipeline, as dvc.yaml does").add_argument
    add("stages", nargs="+", choices=STAGES, metavar="STAGE", help=", ".join(STAGES))
    return parser


def _run(args: Namespace) -> None:
    from boostbench.config import Profile
    from boostbench.plan import make_plan
    from boostbench.schema import check
    from boostbench.stages.fetch import fetch
    from boostbench.stages.publish import publish
    from boostbench.stages.run import run

    if args.jobs is not None and args.jobs < 1:
        raise UserError("--jobs must be at least 1.")
    given = {name: getattr(args, name) for name in ("rounds", "seeds", "folds", "device")} | {
        "datasets": args.data,
        "boosters": args.booster or _USUAL_BOOSTERS,
        "noise": args.noise or [0, 0.2],
    }
    profile = check(Profile, given, "")
    name = "-".join(["run", *args.data]).replace(":", "-")[:100]
    plan, folder = make_plan(name, profile), args.out or Path("results", name)
    folder.mkdir(parents=True, exist_ok=True)
    facts = fetch(plan)
    run(plan, facts, folder, args.jobs)
    publish(plan, facts, folder)


def _ui(args: Namespace) -> None:
    from boostbench.ui import serve

    serve(args.port)


def _list(args: Namespace) -> None:
    from boostbench.listing import show_all

    show_all()


def _speed(args: Namespace) -> None:
    from boostbench.speed import benchmark

    benchmark(args.data, args.rounds, args.seeds)


def _stage(args: Namespace) -> None:
    from boostbench.stages import run_stage

    for stage in args.stages:
        run_stage(stage)
