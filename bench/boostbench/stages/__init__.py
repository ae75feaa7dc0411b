"""plan -> fetch -> run -> publish, for `dvc repro` and `boostbench run` alike."""

import json
from pathlib import Path

from pydantic import TypeAdapter

from boostbench.console import console
from boostbench.data.facts import Facts
from boostbench.errors import UserError, unknown
from boostbench.files import workspace, write_atomically
from boostbench.planning.config import Params
from boostbench.planning.plan import Plan, make_plan
from boostbench.validation import read_yaml

_FACTS = TypeAdapter(dict[str, Facts])


def run_stage(stage: str, profile: str | None = None) -> None:
    """One DVC stage. Stages talk through files in `results/<profile>/`.

    Each is a new process, so it imports only what it needs.
    """
    params = read_yaml(Params, Path("params.yaml"))
    if (profile := profile or params.profile) not in params.profiles:
        raise UserError(unknown("profile", profile, params.profiles))
    local = Path("results", profile)
    plan_file, data_file = local / "plan.json", local / "data.json"
    if stage == "plan":
        plan = make_plan(profile, params.profiles[profile], f"params.yaml: profiles.{profile}.")
        write_atomically(plan_file, plan.model_dump_json())
        return show_plan(plan)
    plan = Plan.model_validate_json(plan_file.read_bytes())
    if stage == "fetch":
        from boostbench.stages.fetch import fetch

        facts = fetch(plan)
        hashes = {name: about.hash for name, about in facts.items()}
        write_atomically(local / "data-hashes.json", json.dumps(hashes, indent=1) + "\n")
        return write_atomically(data_file, _FACTS.dump_json(facts, indent=1))
    facts = _FACTS.validate_json(data_file.read_bytes())
    # Results must outlast a temporary copy of the workspace.
    folder = local if workspace() == Path.cwd() else workspace() / local
    from boostbench.results import sharing

    if count := sharing.adopt(folder):
        console.print(f"Took {count:,} results from {folder / sharing.SHARED}.")
    if stage == "run":
        from boostbench.stages.run import run

        (local / "cells").mkdir(exist_ok=True)
        run(plan, facts, folder, params.jobs, params.scheduler)
    else:
        from boostbench.stages.publish import publish, write_for_dvc

        write_for_dvc(publish(plan, facts, folder), local.parent)
        sharing.share(folder, local)


def show_plan(plan: Plan) -> None:
    console.print(f"Profile {plan.profile}: {len(plan.cells):,} cells.")
    for name, reason in (plan.skipped | plan.broken).items():
        console.print(f"Skipping {name}. {reason}")
