"""A profile to a checked list of cells."""

from inspect import signature
from itertools import product
from typing import Any

from boostbench.data.catalogue import Source
from boostbench.data.noise import Noise
from boostbench.data.sources import resolve
from boostbench.data.splits import Split
from boostbench.data.version import reading_code
from boostbench.errors import UserError, unknown
from boostbench.planning import plugins
from boostbench.planning.cells import Cell
from boostbench.planning.config import Entry, Limits, Profile
from boostbench.planning.fingerprint import fingerprint
from boostbench.validation import Model

MAX_CELLS = 100_000
_SET_BY_THE_SUITE = {
    "random_state": "seeds",
    "n_jobs": "jobs",
    "device": "the profile's device",
    "checkpoints": "the results folder",
}


class Plan(Model):
    profile: str
    about: str
    metric: str
    sources: dict[str, Source]
    reading_code: str = ""  # its hash, so that DVC fetches again after an edit to a reader
    cells: list[Cell]
    split: Split
    limits: Limits
    keep_models: bool
    skipped: dict[str, str]  # boosters that lack a library, with the reason
    broken: dict[str, str]  # plugins that failed to load


def make_plan(
    name: str, profile: Profile, origin: str = "", sources: dict[str, Source] | None = None
) -> Plan:
    """`origin` opens any error message: it says where the profile came from."""
    try:
        sources = sources or resolve(profile.datasets)
    except UserError as error:
        raise UserError(f"{origin}datasets: {error}") from None
    sources = {dataset: source.on(profile.device) for dataset, source in sources.items()}
    if mistake := _unknown_name(profile, sources):
        raise UserError(origin + mistake)

    boosters, skipped, broken = [], {}, {}
    for label, entry in profile.boosters.items():
        try:
            variants: dict[Any, Any] = {None: {}} | entry.by_dataset
            settings = {on: _settings(label, entry, more, profile) for on, more in variants.items()}
            if reason := plugins.lacking(
                plugins.build(entry.booster or label, settings[None]["params"])
            ):
                skipped[label] = reason
            else:
                boosters.append(settings)
        except plugins.BrokenPlugin as error:
            broken[label] = str(error)
        except (UserError, ValueError, TypeError) as error:
            raise UserError(f"{origin}boosters.{label}: {error}") from None

    cells: list[Cell] = []
    for dataset, source in sources.items():
        seeds = profile.seeds.get(dataset, profile.seeds["default"])
        folds = None if source.has_test_rows else source.folds or profile.folds
        conditions = _conditions(profile, dataset, source, origin)
        if len(cells) + len(conditions) * seeds * (folds or 1) * len(boosters) > MAX_CELLS:
            raise UserError(f"{name} has over {MAX_CELLS:,} cells, which is the limit.")
        splits: list[Any] = [(i, folds) for i in range(folds)] if folds and folds > 1 else [None]
        costs, chosen = profile.costs.get(dataset), [b.get(dataset, b[None]) for b in boosters]
        cells += [
            Cell(
                dataset=dataset,
                noise=noise,
                seed=seed,
                fold=fold,
                costs=costs,
                split=profile.split,
                **booster,
            )
            for noise, seed, fold, booster in product(conditions, range(seeds), splits, chosen)
            if not any(rule.matches(dataset, booster["name"], noise) for rule in profile.exclude)
        ]
    if not cells:
        reasons = [f"{label}: {reason}" for label, reason in (skipped | broken).items()]
        raise UserError("\n".join([f"{name} has no cell to run.", *reasons]))
    return Plan(
        profile=name,
        about=profile.about,
        metric=profile.metric or "error",
        sources=sources,
        reading_code=reading_code(),
        cells=cells,
        split=profile.split,
        limits=profile.limits,
        keep_models=profile.keep_models,
        skipped=skipped,
        broken=broken,
    )


def _conditions(profile: Profile, dataset: str, source: Source, origin: str) -> list[Noise]:
    as_given = Noise(kind="recorded") if source.has_recorded_labels else Noise()
    conditions = profile.noise_by_dataset.get(dataset) or profile.noise or [as_given]
    if Noise(kind="recorded") in conditions and not source.has_recorded_labels:
        raise UserError(
            f"{origin}noise: {dataset} has no recorded labels. In a table of yours, --true-label "
            "names the column of true ones, and the target is then what was recorded."
        )
    return conditions


def _unknown_name(profile: Profile, sources: dict[str, Source]) -> str | None:
    named = {
        "costs": profile.costs,
        "noise_by_dataset": profile.noise_by_dataset,
        "seeds": profile.seeds.keys() - {"default"},
        "exclude": [rule.dataset for rule in profile.exclude if rule.dataset],
    } | {f"boosters.{label}.by_dataset": e.by_dataset for label, e in profile.boosters.items()}
    for key, names in named.items():
        for name in names:
            if name not in sources:
                return f"{key}: {unknown('data set', name, sources)}"
    for rule in profile.exclude:
        if rule.booster and rule.booster not in profile.boosters:
            return f"exclude: {unknown('booster', rule.booster, profile.boosters)}"
    if profile.costs and (lacking := [name for name in sources if name not in profile.costs]):
        return f"costs: {lacking[0]} has none. Give every data set its costs."
    return None


def _settings(label: str, entry: Entry, more: dict[str, Any], profile: Profile) -> dict[str, Any]:
    from boostzoo.network_booster import NetworkBooster

    booster_id, params = entry.booster or label, profile.shared | (entry.model_extra or {}) | more
    booster = plugins.booster_class(booster_id)
    known = signature(booster).parameters
    open_ended = any(parameter.kind == parameter.VAR_KEYWORD for parameter in known.values())
    for name in [*params, *entry.grid]:
        if name in _SET_BY_THE_SUITE:
            raise UserError(f"{name} is not set here; it comes from {_SET_BY_THE_SUITE[name]}.")
        if name not in known and not open_ended:
            valid = (known.keys() | Entry.model_fields.keys()) - _SET_BY_THE_SUITE.keys()
            raise UserError(unknown("parameter", name, valid))
        if name in entry.grid and (name in params or name in ("n_estimators", "costs")):
            raise UserError(f"{name} is fixed, so it cannot be in the grid too.")
    if params.get("costs") is not None:
        raise UserError("costs belong to the profile. Here, `costs: null` trains without them.")
    own_rounds = "n_estimators" in params or "max_iter" in params
    model = plugins.build(booster_id, params, None if own_rounds else profile.rounds)
    model.check_params()
    for name, values in entry.grid.items():
        for value in values:
            plugins.build(booster_id, params | {name: value}).check_params()
    networks = isinstance(model, NetworkBooster)
    return {
        "name": label,
        "booster": booster_id,
        "params": params | ({"n_estimators": model.n_estimators} if type(model) is booster else {}),
        "rounds": model.n_estimators,
        "grid": entry.grid,
        "selection": profile.selection if entry.grid else None,
        "metric": profile.metric if entry.grid else None,
        "device": profile.device if model.can_use_gpu() else "cpu",
        "networks": networks,
        "coarse": getattr(model, "slow_stages", False),
        **fingerprint(booster, params, entry.grid)._asdict(),
    }
