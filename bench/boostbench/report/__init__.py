"""Results to an answer, tables and figures. docs/report.md describes them."""

import json
from pathlib import Path

from boostbench.files import digest, write_atomically
from boostbench.report.privacy import FOR_MLFLOW
from boostbench.results.study import Study
from boostzoo.runtime.source import hash_source

_SOURCE = (".py", ".j2", ".csv")


def version(study: Study) -> str:
    """Changes with the study, and with the code that scores and reports it."""
    here = Path(__file__).parent
    files = [*here.rglob("*"), *here.with_name("results").iterdir()]
    return digest(study.id, hash_source(path for path in files if path.suffix in _SOURCE))


def write(study: Study, folder: Path) -> list[Path]:
    """Write the report, unless it is there already, and list its files within `folder`."""
    receipt = folder / ".report.json"
    last = json.loads(receipt.read_bytes()) if receipt.exists() else {"id": None, "files": []}
    current = version(study)
    if last["id"] == current and all((folder / name).exists() for name in last["files"]):
        return [Path(name) for name in last["files"]]

    from boostbench.report.render import render  # slow to import, and often not needed

    files = render(study)
    for name, content in files.items():
        write_atomically(folder / name, content)
    stale = set(last["files"]) - files.keys()
    for path in [
        *folder.glob("*.csv"),
        *folder.glob("figures/*"),
        *(folder / FOR_MLFLOW).rglob("*"),
    ]:
        if path.relative_to(folder).as_posix() in stale:
            path.unlink()
    write_atomically(receipt, json.dumps({"id": current, "files": list(files)}))
    return [Path(name) for name in files]


def show(study: Study, folder: Path) -> None:
    """Print the answer, and the scores that it rests on."""
    from boostbench.report.terminal import print_report  # slow to import

    print_report(study, folder)
