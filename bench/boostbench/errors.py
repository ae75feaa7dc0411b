"""Mistakes that the user can put right, and the wording of them."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Shown as a message, with no traceback."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> str:
    choices = sorted(valid)
    nearest = get_close_matches(str(name), choices, n=1, cutoff=0)
    hint = f" The nearest is {nearest[0]!r}. All: {some(choices, 40)}." if nearest else ""
    return f"Unknown {kind} {name!r}.{hint}"


def some(names: Iterable[str], most: int = 12) -> str:
    """A list for a sentence. Characters that would steer a terminal are spelled out."""
    shown = [name if name.isprintable() else repr(str(name)) for name in names]
    listed = ", ".join(shown[:most])
    return f"{listed} and {len(shown) - most:,} more" if len(shown) > most else listed
