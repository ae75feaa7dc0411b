"""`boostbench init` and `boostbench new-booster`. Neither ever overwrites a file."""

import platform
import re
import shutil
import subprocess
from importlib.metadata import distributions, version
from pathlib import Path

from boostbench.errors import UserError
from boostbench.executors.environment import git_commit
from boostbench.files import shipped
from boostbench.planning import plugins

_WORKSPACE = [
    *("params.yaml", "dvc.yaml", "datasets", "datasets.dvc", ".dvc/config", ".dvc/curves.json"),
    *(".dvc/.gitignore", ".dvcignore", ".gitignore", ".gitattributes"),
]
_CONSTRAINTS = "constraints.txt"
_EXAMPLE = Path(__file__).with_name("example_booster.py")


def new_workspace(folder: Path) -> None:
    if taken := [name for name in [*_WORKSPACE, _CONSTRAINTS] if (folder / name).exists()]:
        raise UserError(f"{folder} already has {', '.join(taken)}. Choose another folder.")
    if not shutil.which("git"):
        raise UserError("A DVC workspace needs git, which is not installed.")
    for name in _WORKSPACE:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if shipped(name).is_dir() else shutil.copyfile)(
            shipped(name), folder / name
        )
    (folder / _CONSTRAINTS).write_text(_constraints(), "utf-8")

    def git(*words: str) -> bool:
        return not subprocess.run(["git", *words], cwd=folder, capture_output=True).returncode

    # DVC's experiments need a first commit. A repository that was there already is left alone.
    if not (folder / ".git").exists():
        stand_in = ["-c", "user.name=boostbench", "-c", "user.email="]
        git("init")
        git("add", *_WORKSPACE, _CONSTRAINTS)
        author = [] if git("config", "user.name") and git("config", "user.email") else stand_in
        if not git(*author, "commit", "-m", "Start a boostbench workspace"):
            print("git could not commit the new files. Commit them before `dvc exp run`.")
    print(f"Made a workspace in {folder}. There, run `dvc repro`; params.yaml says what it does.")


def _constraints() -> str:
    """Constraints, and not requirements, so that pip skips what another system has no use for."""
    checkout = shipped("")
    commit = git_commit(checkout) if (checkout / ".git").exists() else None
    ours = f"{version('boostbench')}, commit {commit}" if commit else version("boostbench")
    # A build's label, as in 2.14.0+cpu, is on no public index.
    pins = {
        f"{name}=={version(name).partition('+')[0]}"
        for found in distributions()
        if (name := found.name) and name != "boostbench"
    }
    lines = [
        f"# Installed when this workspace was made, with Python {platform.python_version()}",
        f"# and boostbench {ours}.",
        f"# To get them again: pip install -c {_CONSTRAINTS} PATH/TO/boostbench",
        *sorted(pins, key=str.lower),
    ]
    return "\n".join(lines) + "\n"


def new_booster(booster_id: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,59}", booster_id):
        raise UserError("An id is a letter, then up to 59 letters, digits, '-' and '_'.")
    if booster_id in plugins.registered():
        raise UserError(f"There is a booster called {booster_id} already.")
    name = "".join(word.capitalize() for word in re.split("[-_]", booster_id)) + "Plugin"
    path = Path(plugins.FOLDER, f"{booster_id}.py")
    path.parent.mkdir(exist_ok=True)
    path.write_text(_EXAMPLE.read_text("utf-8").replace("ExampleBooster", name), "utf-8")
    print(f"Wrote {path}. Try it:\n  boostbench check {booster_id}")
    print(f"  boostbench run wine --booster {booster_id} --booster samme")
