"""What `params.yaml` may say."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from boostbench.data.noise import Noise
from boostbench.data.own import Named
from boostbench.data.splits import Split
from boostbench.errors import unknown
from boostbench.results.metrics import METRICS
from boostbench.validation import Listed, Model, Name

Count = Annotated[int, Field(strict=True, ge=1)]
Amount = Annotated[float, Field(gt=0)]
_SEEDS = {"default": 3}


def _spell_out(given: Any) -> list[Any]:
    """Entries of noise as mappings with one rate each, from rates, KIND:RATE and sweeps."""
    entries: list[Any] = []
    for item in given if isinstance(given, list) else [given]:
        if isinstance(item, str):
            kind, colon, rate = item.partition(":")
            item = {"kind": kind, "rate": float(rate)} if colon else {"kind": kind}
        item = item if isinstance(item, dict) else {"rate": item}
        if item.keys() == {"kind"} and Noise.model_validate(item).clean:
            raise ValueError(f"Give {item['kind']} noise a rate, as {item['kind']}:0.2.")
        swept = isinstance(item.get("rate"), list)
        entries += [item | {"rate": rate} for rate in item["rate"]] if swept else [item]
    return entries


def _drop_repeats(given: list[Noise]) -> list[Noise]:
    distinct = list(dict.fromkeys(Noise() if noise.clean else noise for noise in given))
    if len({noise.name for noise in distinct}) < len(distinct):
        raise ValueError("Two entries would have the same name in the report; drop one.")
    return distinct


Conditions = Annotated[
    list[Noise], Field(min_length=1), BeforeValidator(_spell_out), AfterValidator(_drop_repeats)
]


class Selection(Model):
    """The budget for choosing from a grid. Every booster of a profile gets the same."""

    candidates: Count = 8  # a larger grid is sampled
    rows: Count = 15_000  # a larger training set is sampled
    rounds: Count | None = None  # by default, as many as the final fit


class Entry(Model):
    """A booster in a profile. Any further key is one of its parameters."""

    model_config = ConfigDict(extra="allow")

    booster: str | None = None  # its id, where the entry has a name of its own
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    by_dataset: dict[str, dict[str, Any]] = {}  # parameters that differ on some data sets


class Exclusion(Model):
    """The cells that match everything given here are left out."""

    dataset: str | None = None
    booster: str | None = None
    noise: float | None = None

    def matches(self, dataset: str, booster: str, noise: Noise) -> bool:
        pairs = (self.dataset, dataset), (self.booster, booster), (self.noise, noise.nominal_rate)
        return all(wanted in (None, given) for wanted, given in pairs)


class Limits(Model):
    """For each cell."""

    seconds: Amount | None = None
    memory_gb: Amount | None = None


class Profile(Model):
    about: str = ""
    datasets: Annotated[list[Named], Listed, Field(min_length=1)]
    boosters: Annotated[dict[Name, Entry], Field(min_length=1)]
    shared: dict[str, Any] = {}  # parameters for every booster
    rounds: Count | None = None
    metric: str | None = None  # by default error, and for grids the costs if there are any
    noise: Conditions | None = None  # by default, each data set's labels as they were given
    noise_by_dataset: dict[str, Conditions] = {}
    split: Split = Split()
    seeds: dict[str, Count] = _SEEDS  # by data set
    folds: Annotated[int, Field(strict=True, ge=2)] | None = None
    costs: dict[str, Any] = {}
    selection: Selection = Selection()
    device: Literal["auto", "cpu", "cuda"] = "auto"
    exclude: list[Exclusion] = []
    limits: Limits = Limits()
    keep_models: bool = False

    @field_validator("boosters", mode="before")
    @classmethod
    def _allow_bare_names(cls, given: Any) -> Any:
        given = [given] if isinstance(given, str) else given
        if isinstance(given, list):
            if not all(isinstance(name, str) for name in given):
                raise ValueError("A list holds ids only. For parameters, drop the dashes.")
            return {name: {} for name in given}
        return {k: v or {} for k, v in given.items()} if isinstance(given, dict) else given

    @field_validator("seeds", mode="before")
    @classmethod
    def _allow_one_count(cls, given: Any) -> Any:
        return _SEEDS | (given if isinstance(given, dict) else {"default": given})

    @field_validator("metric")
    @classmethod
    def _check_metric(cls, given: str | None) -> str | None:
        if given and given not in METRICS:
            raise ValueError(unknown("metric", given, METRICS))
        return given


class Params(Model):
    profile: str
    jobs: Count | None = None
    scheduler: str | None = None
    profiles: dict[Name, Profile]

    @model_validator(mode="after")
    def _check_profile(self) -> Self:
        if self.profile not in self.profiles:
            raise ValueError("profile: " + unknown("profile", self.profile, self.profiles))
        return self
