"""A profile to a checked list of cells."""

from itertools import product
from typing import Any

from boostbench.config import Entry, Profile, Selection
from boostbench.data import catalogue
from boostbench.data.noise import Noise
from boostbench.files import digest
from boostbench.fingerprint import fingerprint
from boostbench.plugins import booster_class
from boostbench.problems import UserError, unknown
from boostbench.schema import Model

MAX_CELLS = 100_000
_SET_BY_THE_SUITE = {"random_state": "seeds", "n_jobs": "jobs", "device": "the profile's device"}


class Cell(Model):
    """One fit, which gives a whole curve."""

    dataset: str
    name: str  # of the booster, in tables
    booster: str
    params: dict[str, Any]
    grid: dict[str, list[Any]]
    selection: Selection | None
    noise: Noise
    seed: int
    fold: tuple[int, int] | None  # which, of how many
    costs: Any
    device: str
    code: str
    libraries: dict[str, str]

    @property
    def rounds(self) -> int:
        return self.params["n_estimators"]

    @property
    def title(self) -> str:
        fold = f", fold {self.fold[0]}" if self.fold else ""
        return f"{self.name} on {self.dataset}, {self.noise.name}, seed {self.seed}{fold}"

    def key(self, data_hash: str) -> str:
        """Names the work. The store adds the device and libraries that it was done with."""
        settings = self.model_dump(mode="json", exclude={"name", "device", "libraries"})
        return digest(settings, data_hash)


class Plan(Model):
    profile: str
    about: str
    cells: list[Cell]


def make_plan(name: str, profile: Profile, source: str = "") -> Plan:
    """`source` opens any error message: it says where the profile came from."""
    boosters = []
    for label, entry in profile.boosters.items():
        try:
            boosters.append(_booster_settings(label, entry, profile))
        except (UserError, ValueError) as error:
            raise UserError(f"{source}boosters.{label}: {error}") from None
    cells: list[Cell] = []
    for dataset in profile.datasets:
        seeds = profile.seeds.get(dataset, profile.seeds["default"])
        folds = None if catalogue.entry(dataset).has_test_rows else profile.folds
        if len(cells) + len(profile.noise) * seeds * (folds or 1) * len(boosters) > MAX_CELLS:
            raise UserError(f"{name} has over {MAX_CELLS:,} cells, which is the limit.")
        splits: list[Any] = [(i, folds) for i in range(folds)] if folds else [None]
        costs = profile.costs.get(dataset)
        cells += [
            Cell(dataset=dataset, noise=noise, seed=seed, fold=fold, costs=costs, **booster)
            for noise, seed, fold, booster in product(profile.noise, range(seeds), splits, boosters)
        ]
    return Plan(profile=name, about=profile.about, cells=cells)


def _booster_settings(label: str, entry: Entry, profile: Profile) -> dict[str, Any]:
    booster = booster_class(entry.booster or label)
    defaults, params = booster().get_params(deep=False), dict(entry.model_extra or {})
    for name in [*params, *entry.grid]:
        if name in _SET_BY_THE_SUITE:
            raise UserError(f"{name} is not set here; it comes from {_SET_BY_THE_SUITE[name]}.")
        if name not in defaults:
            valid = (defaults.keys() | Entry.model_fields.keys()) - _SET_BY_THE_SUITE.keys()
            raise UserError(unknown("parameter", name, valid))
        if name in entry.grid and (name in params or name in ("n_estimators", "costs")):
            raise UserError(f"{name} is fixed, so it cannot be in the grid too.")
    if params.get("costs") is not None:
        raise UserError("costs belong to the profile. Here, `costs: null` trains without them.")
    params.setdefault("n_estimators", profile.rounds or defaults["n_estimators"])
    booster(**params).check_params()
    for name, values in entry.grid.items():
        for value in values:
            booster(**params, **{name: value}).check_params()
    code, libraries = fingerprint(booster)
    return {
        "name": label,
        "booster": entry.booster or label,
        "params": params,
        "grid": entry.grid,
        "selection": profile.selection if entry.grid else None,
        "device": profile.device if "torch" in libraries else "cpu",
        "code": code,
        "libraries": libraries,
    }
