"""The `boostbench` command.

Each command is a module with `add_arguments` and `main`, and a docstring that is its help. It
imports what it needs inside `main`, so that `--help` is quick.
"""

import sys
from argparse import ArgumentParser

from boostbench.cli import (
    audit,
    check,
    fit,
    init,
    listing,
    new_booster,
    predict,
    report,
    run,
    speed,
    stage,
    ui,
)
from boostbench.errors import UserError

_COMMANDS = {
    "audit": audit,
    "run": run,
    "fit": fit,
    "predict": predict,
    "report": report,
    "ui": ui,
    "list": listing,
    "init": init,
    "new-booster": new_booster,
    "check": check,
    "speed": speed,
    "stage": stage,
}


def main() -> None:
    parser = ArgumentParser(prog="boostbench", description="Compare boosters under label noise.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(main=module.main)
        module.add_arguments(command)
    args = parser.parse_args()
    try:
        args.main(args)
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        print("\nInterrupted. Finished cells are kept.", file=sys.stderr)
        sys.exit(130)
