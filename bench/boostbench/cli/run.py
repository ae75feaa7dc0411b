"""Compare boosters on your data or the catalogue's."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from boostbench.cli.reading_options import add_reading_options
from boostbench.errors import UserError

_FOR_TABLES = ["noise-aware", "samme", "adaboost-mh", "sm-boost"]
_FOR_IMAGE_FILES = ["class-weighted", "sample-weighted", "plain-ensemble"]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="+", metavar="DATA", help="a table, an image folder, openml:ID or a name")
    usual = f"repeatable (default: {', '.join(_FOR_TABLES)}; for image folders, the networks)"
    add("--booster", action="append", metavar="ID", help=usual)
    add("--metric", help="error (default), balanced-error, auc or log-loss")
    kinds = "a rate; pair:RATE, one-way:RATE or instance:RATE; lopsided; or recorded"
    add("--noise", action="append", type=_noise, help=f"{kinds}. Repeatable (default: 0, 0.2)")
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
    add_reading_options(parser)


def _noise(text: str) -> float | str:
    return text if text[:1].isalpha() else float(text)


def main(args: Namespace) -> None:
    from boostbench.data.own import Own
    from boostbench.data.sources import resolve
    from boostbench.planning.config import Profile
    from boostbench.planning.plan import make_plan
    from boostbench.stages import show_plan
    from boostbench.stages.fetch import fetch
    from boostbench.stages.publish import publish
    from boostbench.stages.run import run
    from boostbench.validation import check

    if args.jobs is not None and args.jobs < 1:
        raise UserError("--jobs must be at least 1.")
    reading = {name: value for name, value in vars(args).items() if name in Own.model_fields}
    given = {
        name: getattr(args, name)
        for name in ("metric", "rounds", "seeds", "folds", "device", "keep_models")
    } | {
        "datasets": [{"path": path} | reading for path in args.data],
        "boosters": args.booster or _FOR_TABLES,
        "noise": args.noise or [0, 0.2],
        "limits": {"seconds": args.time_limit, "memory_gb": args.memory_limit},
    }
    sources = resolve(check(Profile, given, "").datasets)
    if not args.booster and all(source.streamed for source in sources.values()):
        given["boosters"] = _FOR_IMAGE_FILES
    if not args.noise:
        recorded = [name for name, source in sources.items() if source.has_recorded_labels]
        given["noise_by_dataset"] = dict.fromkeys(recorded, "recorded")
    labels = sources if len(sources) == len(args.data) else [Path(text).name for text in args.data]
    name = "-".join(["run", *labels]).replace(":", "-")[:100]
    plan = make_plan(name, check(Profile, given, ""), sources=sources)
    folder = args.out or Path("results", name)
    show_plan(plan)
    facts = fetch(plan)
    folder.mkdir(parents=True, exist_ok=True)
    run(plan, facts, folder, args.jobs, args.scheduler)
    publish(plan, facts, folder)
