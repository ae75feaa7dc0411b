"""Results to tables, statistics and figures."""

import json
from pathlib import Path

from boostbench.console import console, print_table
from boostbench.files import write_atomically
from boostbench.report.summary import final_table, summarise
from boostbench.results.study import Study


def write(study: Study, folder: Path) -> list[Path]:
    """Write the report, unless it is there already, and list its files within `folder`."""
    receipt = folder / ".report.json"
    last = json.loads(receipt.read_bytes()) if receipt.exists() else {"id": None, "files": []}
    if last["id"] == study.id and all((folder / name).exists() for name in last["files"]):
        return [Path(name) for name in last["files"]]

    from boostbench.report.render import render  # slow to import, and often not needed

    files = render(study)
    for name, content in files.items():
        write_atomically(folder / name, content)
    stale = set(last["files"]) - files.keys()
    for path in [*folder.glob("*.csv"), *folder.glob("figures/*")]:
        if path.relative_to(folder).as_posix() in stale:
            path.unlink()
    write_atomically(receipt, json.dumps({"id": study.id, "files": list(files)}))
    return [Path(name) for name in files]


def show(study: Study, folder: Path) -> None:
    console.print(f"Report: {folder / 'report.html'}   Runs: `boostbench ui`")
    for metric, title in [("test_cost", "Test cost"), ("test_error_pct", "Test error in %")]:
        if metric in study.curves:
            table = final_table(study, summarise(study, metric), metric)
            print_table(f"{title}, {table.caption}", table.header, table.texts(), table.left)
