"""Reading YAML into checked models, with messages that name the key at fault."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    ValidationError,
    model_validator,
)
from ruamel.yaml import YAML, YAMLError

from boostbench.errors import UserError, unknown

# Names become file names and table headings.
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=100)]
Listed = BeforeValidator(lambda given: given if isinstance(given, list) else [given])


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict) and cls.model_config.get("extra") != "allow":
            for key in given:
                if key not in cls.model_fields:
                    raise ValueError(unknown("key", key, cls.model_fields))
        return given


M = TypeVar("M", bound=Model)


def check(model: type[M], given: Any, source: str) -> M:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise UserError("\n".join(_describe(e, source) for e in error.errors())) from None


def read_yaml(model: type[M], path: Path) -> M:
    try:
        # ruamel reads YAML 1.2, as DVC does, so 1e-3 is a number.
        return check(model, YAML(typ="safe", pure=True).load(path), str(path))
    except YAMLError as error:
        raise UserError(f"{path} is not valid YAML. {error}") from None


def _describe(error: Any, source: str) -> str:
    key = ".".join(str(part) for part in error["loc"])
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] not in ("value_error", "missing"):
        message += f", not {error['input']!r}."
    return ": ".join(filter(None, [source, key, message]))
