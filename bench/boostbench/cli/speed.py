"""Time the boosters beside their peers."""

from argparse import ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path

from boostbench.errors import UserError

_ON_ANY_MACHINE = ["samme", "boosters", "fits", "prediction", "scaling", "noise-aware"]
_ON_ANY_MACHINE += ["startup", "reading", "commands", "networks", "embedding"]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="*", metavar="DATA", help="default: as docs/speed.md says")
    add("--rounds", type=int, metavar="N", help="default: as docs/speed.md says")
    add("--seeds", type=int, default=3, metavar="N", help="default: 3")
    add(
        "--only",
        action="append",
        choices=[*_ON_ANY_MACHINE, "gpu"],
        help="repeatable (default: all; with DATA, samme)",
    )
    add("--out", type=Path, metavar="DIR", help="also write the tables there, as CSV")


def main(args: Namespace) -> None:
    from boostbench.console import console
    from boostbench.executors.environment import hardware
    from boostbench.speed import boosters, commands, noise_aware, reading, samme, startup
    from boostzoo.runtime.hardware import count_gpus

    if min(args.seeds, 1 if args.rounds is None else args.rounds) < 1:
        raise UserError("--rounds and --seeds must be at least 1.")
    everything = [*_ON_ANY_MACHINE, "gpu"] if count_gpus() else _ON_ANY_MACHINE
    parts = args.only or (["samme"] if args.data else everything)
    if "gpu" in parts and not count_gpus():
        raise UserError("There is no GPU to time.")
    if args.out:
        args.out.mkdir(parents=True, exist_ok=True)
    actions = {
        "samme": lambda: samme.benchmark(args.data, args.rounds, args.seeds),
        "boosters": lambda: boosters.rounds_beside_libraries(args.data, args.rounds),
        "fits": lambda: boosters.whole_fits(args.data, args.rounds),
        "prediction": lambda: boosters.prediction(args.data, args.rounds),
        "scaling": boosters.scaling,
        "noise-aware": lambda: noise_aware.benchmark(args.data),
        "startup": startup.benchmark,
        "reading": reading.benchmark,
        "commands": commands.benchmark,
        "networks": lambda: import_module("boostbench.speed.networks").benchmark(),
        "embedding": lambda: import_module("boostbench.speed.embedding").benchmark(args.data),
        "gpu": boosters.gpu,
    }
    console.print(f"On {hardware('cuda' if 'gpu' in parts else 'cpu')}")
    for part in parts:
        for sheet in actions[part]():
            sheet.publish(args.out)
