"""plan -> fetch -> run -> publish, for `dvc repro` and `boostbench run` alike."""

from pathlib import Path

from pydantic import TypeAdapter

from boostbench.config import Params
from boostbench.console import console
from boostbench.data.facts import Facts
from boostbench.files import write_atomically
from boostbench.plan import Plan, make_plan
from boostbench.schema import read_yaml

_FACTS = TypeAdapter(dict[str, Facts])


def run_stage(stage: str) -> None:
    """One DVC stage. Stages talk through files in `results/<profile>/`.

    Each is a new process, so it imports only what it needs.
    """
    params = read_yaml(Params, Path("params.yaml"))
    folder = Path("results", params.profile)
    plan_file, data_file = folder / "plan.json", folder / "data.json"
    if stage == "plan":
        source = f"params.yaml: profiles.{params.profile}."
        plan = make_plan(params.profile, params.profiles[params.profile], source)
        write_atomically(plan_file, plan.model_dump_json())
        console.print(f"Profile {plan.profile}: {len(plan.cells):,} cells.")
        return
    plan = Plan.model_validate_json(plan_file.read_bytes())
    if stage == "fetch":
        from boostbench.stages.fetch import fetch

        write_atomically(data_file, _FACTS.dump_json(fetch(plan), indent=1))
        return
    facts = _FACTS.validate_json(data_file.read_bytes())
    if stage == "run":
        from boostbench.stages.run import run

        run(plan, facts, folder, params.jobs)
    else:
        from boostbench.stages.publish import publish

        publish(plan, facts, folder)
