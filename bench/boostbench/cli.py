"""The `boostbench` command. Each command imports what it needs, so that `--help` is quick."""

import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path
from typing import Any

from boostbench.problems import UserError

STAGES = ["plan", "fetch", "run", "publish"]
_SPEED = ["samme", "boosters", "scaling", "startup", "networks", "gpu"]
_FOR_TABLES = ["noise-aware", "samme", "adaboost-mh", "sm-boost"]
_FOR_IMAGE_FILES = ["class-weighted", "sample-weighted", "plain-ensemble"]
_READING: dict[str, dict[str, Any]] = {  # the keys of a data set in params.yaml
    "target": {"metavar": "COLUMN", "help": "the column to predict"},
    "test": {"metavar": "PATH", "help": "test rows (default: each seed holds out 30%%)"},
    "drop": {"metavar": "COLUMN", "action": "append", "help": "leave it out; repeatable"},
    "categories": {"metavar": "COLUMN", "action": "append", "help": "read it as such; repeatable"},
    "missing": {"metavar": "VALUE", "action": "append", "help": "it marks a gap; repeatable"},
    "decimal": {"metavar": "MARK", "help": "'.' or ',' (default: as the numbers show)"},
    "date-format": {"metavar": "FORMAT", "help": "such as %%d/%%m/%%Y"},
    "encoding": {"help": "default: UTF-8"},
    "no-header": {"dest": "header", "action": "store_false", "help": "columns are 1, 2, 3..."},
    "sheet": {"help": "default: the one that has the target"},
    "size": {"metavar": "PIXELS", "type": int, "help": "of images (default: theirs, up to 224)"},
}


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

    run = command("run", _run, "compare boosters on your data or the catalogue's")
    add = run.add_argument
    add("data", nargs="+", metavar="DATA", help="a table, an image folder, openml:ID or a name")
    usual = f"repeatable (default: {', '.join(_FOR_TABLES)}; for image folders, the networks)"
    add("--booster", action="append", metavar="ID", help=usual)
    add("--noise", action="append", type=float, metavar="RATE", help="repeatable (default: 0, 0.2)")
    add("--rounds", type=int, metavar="N", help="default: each booster's own")
    add("--seeds", type=int, default=3, metavar="N", help="default: 3")
    add("--folds", type=int, metavar="N", help="cross-validate data that has no fixed test rows")
    add("--device", default="auto", help="auto, cpu or cuda")
    add("--jobs", type=int, metavar="N", help="the most worker processes (default: one per core)")
    add("--scheduler", metavar="ADDRESS", help="of a Dask cluster to train on")
    add("--time-limit", type=float, metavar="SECONDS", help="for each cell")
    add("--memory-limit", type=float, metavar="GB", help="for each cell")
    add("--keep-models", action="store_true", help="save each fitted model")
    add("--out", type=Path, metavar="DIR", help="default: results/run-DATA")
    reading = run.add_argument_group("reading your data")
    for name, options in _READING.items():
        reading.add_argument(f"--{name}", default=SUPPRESS, **options)

    add = command("ui", _ui, "open the runs in MLflow's UI").add_argument
    add("--port", type=int, help="default: 5000, or a free one")

    command("list", _list, "list boosters, data sets and profiles")
    command("init", _init, "make a new DVC workspace").add_argument("dir", type=Path, metavar="DIR")
    command("new-booster", _new, "write a working booster to plugins/").add_argument(
        "id", metavar="ID"
    )
    command("check", _check, "run the contract tests on a booster").add_argument("id", metavar="ID")

    add = command("speed", _speed, "time the boosters beside their peers").add_argument
    add("data", nargs="*", metavar="DATA", help="default: six data sets, MNIST among them")
    add("--rounds", type=int, metavar="N", help="default: as docs/speed.md says")
    add("--seeds", type=int, default=3, metavar="N", help="default: 3")
    add(
        "--only",
        action="append",
        choices=_SPEED,
        help="repeatable (default: all; with DATA, samme)",
    )

    add = command("stage", _stage, "run steps of the pipeline, as dvc.yaml does").add_argument
    add("stages", nargs="+", choices=STAGES, metavar="STAGE", help=", ".join(STAGES))
    add("--profile", metavar="NAME", help="default: the one that params.yaml names")
    return parser


def _run(args: Namespace) -> None:
    from boostbench.config import Profile
    from boostbench.data.own import Own
    from boostbench.data.sources import resolve
    from boostbench.plan import make_plan
    from boostbench.schema import check
    from boostbench.stages import show_plan
    from boostbench.stages.fetch import fetch
    from boostbench.stages.publish import publish
    from boostbench.stages.run import run

    if args.jobs is not None and args.jobs < 1:
        raise UserError("--jobs must be at least 1.")
    reading = {name: value for name, value in vars(args).items() if name in Own.model_fields}
    given = {
        name: getattr(args, name) for name in ("rounds", "seeds", "folds", "device", "keep_models")
    } | {
        "datasets": [{"path": path} | reading for path in args.data],
        "boosters": args.booster or _FOR_TABLES,
        "noise": args.noise or [0, 0.2],
        "limits": {"seconds": args.time_limit, "memory_gb": args.memory_limit},
    }
    sources = resolve(check(Profile, given, "").datasets)
    if not args.booster and all(source.reader == "images" for source in sources.values()):
        given["boosters"] = _FOR_IMAGE_FILES
    labels = sources if len(sources) == len(args.data) else [Path(text).name for text in args.data]
    name = "-".join(["run", *labels]).replace(":", "-")[:100]
    plan = make_plan(name, check(Profile, given, ""), sources=sources)
    folder = args.out or Path("results", name)
    show_plan(plan)
    facts = fetch(plan)
    folder.mkdir(parents=True, exist_ok=True)
    run(plan, facts, folder, args.jobs, args.scheduler)
    publish(plan, facts, folder)


def _ui(args: Namespace) -> None:
    from boostbench.ui import serve

    serve(args.port)


def _list(args: Namespace) -> None:
    from boostbench.listing import show_all

    show_all()


def _init(args: Namespace) -> None:
    from boostbench.scaffold import new_workspace

    new_workspace(args.dir)


def _new(args: Namespace) -> None:
    from boostbench.scaffold import new_booster

    new_booster(args.id)


def _check(args: Namespace) -> None:
    from boostbench.contract import check_booster

    check_booster(args.id)


def _speed(args: Namespace) -> None:
    from boostbench.speed import boosters, samme, startup
    from boostzoo.hardware import count_gpus

    if min(args.seeds, 1 if args.rounds is None else args.rounds) < 1:
        raise UserError("--rounds and --seeds must be at least 1.")
    parts = args.only or (_SPEED[:1] if args.data else _SPEED[: None if count_gpus() else -1])
    if "gpu" in parts and not count_gpus():
        raise UserError("There is no GPU to time.")
    actions = {
        "samme": lambda: samme.benchmark(args.data, args.rounds, args.seeds),
        "boosters": lambda: boosters.benchmark(args.data, args.rounds),
        "scaling": boosters.scaling,
        "startup": startup.benchmark,
        "networks": lambda: import_module("boostbench.speed.networks").benchmark(),
        "gpu": boosters.gpu,
    }
    for part in parts:
        actions[part]()


def _stage(args: Namespace) -> None:
    from boostbench.stages import run_stage

    for stage in args.stages:
        run_stage(stage, args.profile)
