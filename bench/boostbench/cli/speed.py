"""Time the boosters beside their peers."""

from argparse import ArgumentParser, Namespace
from importlib import import_module

from boostbench.errors import UserError

_SPEED = ["samme", "boosters", "scaling", "startup", "reading", "networks", "gpu"]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="*", metavar="DATA", help="default: six data sets, MNIST among them")
    add("--rounds", type=int, metavar="N", help="default: as docs/speed.md says")
    add("--seeds", type=int, default=3, metavar="N", help="default: 3")
    add(
        "--only",
        action="append",
        choices=_SPEED,
        help="repeatable (default: all; with DATA, samme)",
    )


def main(args: Namespace) -> None:
    from boostbench.speed import boosters, reading, samme, startup
    from boostzoo.runtime.hardware import count_gpus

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
        "reading": reading.benchmark,
        "networks": lambda: import_module("boostbench.speed.networks").benchmark(),
        "gpu": boosters.gpu,
    }
    for part in parts:
        actions[part]()
