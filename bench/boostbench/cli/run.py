"""Compare boosters on your data or the catalogue's."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boostbench.cli.reading_options import add_reading_options, command_line, reading_of
from boostbench.errors import UserError

if TYPE_CHECKING:
    from boostbench.planning.plan import Plan
    from boostbench.results.study import Study

_SETTINGS = "metric", "noise", "rounds", "seeds", "folds", "device", "keep_models"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="+", metavar="DATA", help="a table, an image folder, openml:ID or a name")
    usual = "repeatable (default: ours, the installed libraries and two controls)"
    add("--booster", action="append", dest="boosters", metavar="ID", help=usual)
    add("--thorough", action="store_true", help="tune those libraries, and train on all the rows")
    add("--metric", help="error, balanced-error, auc or log-loss (default: auc if a class is rare)")
    kinds = "a rate; pair:RATE, one-way:RATE or instance:RATE; lopsided; or recorded"
    add("--noise", action="append", type=_noise, help=f"{kinds}. Repeatable (default: 0, 0.2)")
    add("--rounds", type=int, metavar="N", help="default: each booster's own")
    add("--seeds", type=int, metavar="N", help="default: 3; with --checked, 3 folds instead")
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
    from boostbench.console import console
    from boostbench.stages import show_plan
    from boostbench.stages.fetch import fetch
    from boostbench.stages.publish import publish
    from boostbench.stages.run import run

    if args.jobs is not None and args.jobs < 1:
        raise UserError("--jobs must be at least 1.")
    plan = _plan(args)
    folder = args.out or Path("results", plan.profile)
    show_plan(plan)
    facts = fetch(plan)
    if plan.about:
        console.print(plan.about)
    folder.mkdir(parents=True, exist_ok=True)
    run(plan, facts, folder, args.jobs, args.scheduler)
    study = publish(plan, facts, folder)
    if len(plan.sources) == 1:
        console.print(f"\n{_next_step(study, args)}")


def _plan(args: Namespace) -> "Plan":
    from boostbench.data.sources import resolve
    from boostbench.planning import defaults
    from boostbench.planning.config import Profile
    from boostbench.planning.plan import make_plan
    from boostbench.validation import check

    given: dict[str, Any] = {
        "datasets": [{"path": path} | reading_of(args) for path in args.data],
        "boosters": args.boosters or defaults.OURS,
        "limits": {"seconds": args.time_limit, "memory_gb": args.memory_limit},
    }
    given |= {name: value for name in _SETTINGS if (value := getattr(args, name)) is not None}
    sources = resolve(check(Profile, given, "").datasets)
    sources = {name: source.on(args.device) for name, source in sources.items()}

    chosen = []
    if args.boosters:
        chosen.append(defaults.named(args.boosters, sources))
    else:
        chosen.append(defaults.contestants(sources, args.thorough))
    if not args.noise:
        chosen.append(defaults.conditions(sources))
    if args.seeds is None and args.folds is None:
        chosen.append(defaults.repeats(sources))
    if not args.metric:
        chosen.append(defaults.metric(sources, args.boosters or []))
    for default in chosen:
        given |= default.settings
    given["about"] = " ".join(default.said for default in chosen if default.said)

    labels = sources if len(sources) == len(args.data) else [Path(text).name for text in args.data]
    name = "-".join(["run", *labels]).replace(":", "-")[:100]
    return make_plan(name, check(Profile, given, ""), sources=sources)


def _next_step(study: "Study", args: Namespace) -> str:
    """The model is to be fitted to the labels as given, so that condition picks it."""
    from boostbench.data.noise import Noise
    from boostbench.planning import defaults
    from boostbench.report import wording
    from boostbench.report.comparison import comparisons
    from boostbench.report.sections.answer import BASELINE
    from boostbench.report.statistics.standings import CLEAN

    comparison = comparisons(study)[0]
    as_given = comparison.conditions.get(Noise(kind="recorded").name)
    ranked = as_given or comparison.conditions.get(CLEAN, comparison.overall)
    if ranked.leader == BASELINE:
        return "There is nothing worth fitting: no booster beats the commonest class."
    options = ["--booster", ranked.leader, "--metric", study.metric.name]
    if ranked.leader not in defaults.OURS + defaults.HEADS and (args.thorough or args.boosters):
        options.append("--thorough")  # as it was compared
    if args.rounds:
        options += ["--rounds", str(args.rounds)]
    command = command_line("fit", args.data[0], reading_of(args), options)
    where = wording.labels(ranked.condition)
    return f"To fit {ranked.leader} to all the rows, as the leader under {where}:\n  {command}"
