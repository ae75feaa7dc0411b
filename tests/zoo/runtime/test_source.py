"""Which edits a hash of source code notices."""

import pytest

from boostzoo.runtime.source import hash_source

CODE = """
def scale(rows, *, by=2, name):
    if by:
        return {**rows, "by": by}, rows[1:], f"{by:.2f}", None
"""


@pytest.fixture
def hashed(tmp_path):
    def hash_text(text, name="module.py"):
        (tmp_path / name).write_bytes(text.encode())
        return hash_source([tmp_path / name])

    return hash_text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("if by:", "if by:  # a comment"),
        ("    if by:", '    """A docstring."""\n    if by:'),
        ("def", '"""A module."""\n\n\ndef'),
        ('"by"', "u'by'"),
        ("(rows, *, by=2, name)", "(\n    rows,\n    *,\n    by = 0x2,\n    name,\n)"),
        ("\n", "\r\n"),
    ],
)
def test_spelling_makes_no_difference(old, new, hashed):
    assert old in CODE
    assert hashed(CODE.replace(old, new)) == hashed(CODE)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("by=2", "by=2.0"),
        ("by=2", "by='2'"),
        ("by=2, name", "by, name=2"),
        ("[1:]", "[:1]"),
        (".2f", ".3f"),
        (", None", ", ''"),
        ('**rows, "by": by', '"by": rows, **by'),
        ("        return", "        pass\n    return"),
    ],
)
def test_meaning_does(old, new, hashed):
    assert old in CODE
    assert hashed(CODE.replace(old, new)) != hashed(CODE)


def test_other_files_count_by_their_bytes(hashed):
    assert hashed("<p># a</p>", "page.j2") != hashed("<p># b</p>", "page.j2")


def test_every_python_gives_the_same_hash(hashed):
    assert hashed(CODE) == "6b10b0dda054c064f47f"
