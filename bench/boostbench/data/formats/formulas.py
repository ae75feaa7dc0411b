"""The apostrophe that keeps a spreadsheet from running text as a formula."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from boostzoo.data.values.cells import all_bytes, is_text

_FORMULA = r"'*[=+\-@\t\r]"  # text that has such an apostrophe already gets another
_SIGNED_NUMBER = r"[-+][\d.]+"


def inert(value: object) -> object:
    if not isinstance(value, str) or re.fullmatch(_SIGNED_NUMBER, value):
        return value
    return f"'{value}" if re.match(_FORMULA, value) else value


def inert_cells(texts: pa.Array) -> pa.Array:
    marked = pc.replace_substring_regex(texts, f"^({_FORMULA})", r"'\1", max_replacements=1)
    return pc.if_else(pc.match_substring_regex(texts, f"^{_SIGNED_NUMBER}$"), texts, marked)


def restored(text: str) -> str:
    """Undo `inert`."""
    return re.sub(f"^'({_FORMULA})", r"\1", text)


def restored_cells(cells: pa.Array) -> pa.Array:
    if not is_text(cells) or b"'" not in all_bytes(cells):
        return cells
    return pc.replace_substring_regex(cells, f"^'({_FORMULA})", r"\1", max_replacements=1)
