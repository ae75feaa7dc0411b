"""How a user describes data of their own."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from boostbench.validation import Listed, Model, Name

Texts = Annotated[list[str], Listed]


class Reading(Model):
    """docs/your-data.md describes each. They are also options of `boostbench run`."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    target: str | None = None
    id: str | None = None
    group: str | None = None
    time: str | None = None
    true_label: str | None = None
    drop: Texts = []
    categories: Texts = []
    missing: Texts = []
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None
    latest_year: Annotated[int, Field(ge=1800, le=2200)] | None = None
    encoding: str = "utf-8-sig"
    header: bool = True
    sheet: str | None = None
    embed: Annotated[str, Field(min_length=1)] | None = None
    size: Annotated[int, Field(ge=1)] | None = None


class Own(Reading):
    path: str  # or a name from the catalogue, or an OpenML id
    name: Name | None = None
    test: str | None = None
    checked: str | None = None


def _as_mapping(given: Any) -> Any:
    return given if isinstance(given, dict) else {"path": given}


Named = Annotated[Own, BeforeValidator(_as_mapping)]
