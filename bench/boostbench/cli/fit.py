"""Fit one booster to all rows, and save it as a model."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boostbench.cli.reading_options import add_reading_options, load_data
from boostbench.errors import UserError, unknown

if TYPE_CHECKING:
    from boostbench.deployment.threshold import Aim

_FOR_IMAGE_FILES = "plain-ensemble"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="a table, an image folder, openml:ID or a name")
    add("--booster", metavar="ID", help="any booster or peer (default: a noise-aware booster)")
    add("--rounds", type=int, metavar="N", help="default: the booster's own")
    add("--thorough", action="store_true", help="let a peer try its whole portfolio of settings")
    add("--metric", help="error, balanced-error, auc or log-loss: what the model is judged by")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("--device", default="auto", choices=["auto", "cpu", "cuda"], help="default: auto")
    add("--out", type=Path, metavar="MODEL", help="a folder (default: results/model-DATA)")
    add("--log-model", action="store_true", help="upload it to MLflow; it holds parts of rows")
    group = parser.add_argument_group("the threshold, with two classes")
    add = group.add_mutually_exclusive_group().add_argument
    add("--recall", type=float, metavar="SHARE", help="of the positive rows to find, such as 0.9")
    add("--costs", type=float, nargs=2, metavar=("MISS", "ALARM"), help="of the two mistakes")
    group.add_argument("--positive", metavar="CLASS", help="default: the rarer class")
    add_reading_options(parser)


def main(args: Namespace) -> None:
    from boostbench.console import console
    from boostbench.deployment import folder, terminal
    from boostbench.deployment.threshold import Aim
    from boostbench.deployment.training import Training
    from boostbench.planning import defaults
    from boostbench.results.metrics import METRICS

    if args.metric and args.metric not in METRICS:
        raise UserError(unknown("metric", args.metric, METRICS))
    aim = _aim(args)
    name, source, data = load_data(args)
    if not aim and args.metric == "balanced-error" and len(data.classes) == 2:
        aim = Aim(args.positive)
    out = args.out or Path("results", f"model-{name}".replace(":", "-"))
    folder.check_place(out)

    booster_id = args.booster or (_FOR_IMAGE_FILES if data.streamed else defaults.noise_aware(data))
    unfitted = _unfitted(booster_id, defaults.params(booster_id, bool(data.backbone)), args)
    training = Training(data, unfitted, args.metric, aim, args.seed)
    model = training.run(booster_id, name, source.options)
    folder.save(model, out)
    terminal.show_card(model.card)
    console.print(f"\nThe model is in {out}. To use it:")
    console.print(f"  boostbench predict {shlex.quote(str(out))} DATA")
    if args.log_model:
        from boostbench.tracking.models import log_model

        console.print(f"It is in MLflow as {log_model(model)}")


def _aim(args: Namespace) -> "Aim | None":
    from boostbench.deployment.threshold import Aim

    if args.recall is not None or args.costs:
        return Aim(args.positive, args.recall, args.costs)
    if args.positive and args.metric != "balanced-error":
        raise UserError("--positive goes with --recall or --costs.")
    return None


def _unfitted(booster_id: str, params: dict[str, Any], args: Namespace) -> Any:
    from boostbench.planning import plugins

    if args.rounds is not None and args.rounds < 1:
        raise UserError("--rounds must be at least 1.")
    booster = plugins.build(booster_id, params, args.rounds)
    if lack := plugins.lacking(booster):
        raise UserError(lack)
    if "search" in booster.get_params():
        booster.set_params(search=args.thorough)
    return booster.set_params(device=args.device)
