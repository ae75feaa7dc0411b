"""The legal values of parameters. Each booster lists its own in a `rules` table."""

from collections.abc import Callable
from math import inf
from numbers import Integral, Real
from typing import Any, NamedTuple


class Rule(NamedTuple):
    wanted: str
    allows: Callable[[Any], bool]

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(f"{self.wanted} or {other.wanted}", lambda v: self.allows(v) or other.allows(v))


def _is(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def whole(least: int, most: float = inf) -> Rule:
    span = f"of at least {least}" if most == inf else f"from {least} to {most:,}"
    return Rule(f"a whole number {span}", lambda v: _is(v, Integral) and least <= v <= most)


def positive(most: float = inf) -> Rule:
    limit = "" if most == inf else f" and at most {most:g}"
    return Rule(f"a number above 0{limit}", lambda v: _is(v, Real) and 0 < v <= most and v < inf)


def fraction() -> Rule:
    return Rule("a number from 0 to below 1", lambda v: _is(v, Real) and 0 <= v < 1)


def list_of(each: Rule) -> Rule:
    return Rule(
        "a list of these" if " or " in each.wanted else f"a list, each {each.wanted}",
        lambda v: isinstance(v, list | tuple) and len(v) > 0 and all(map(each.allows, v)),
    )


def one_of(*choices: Any) -> Rule:
    return Rule(
        " or ".join(map(repr, choices)),
        lambda v: any(isinstance(v, type(choice)) and v == choice for choice in choices),
    )
