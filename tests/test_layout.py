"""The layout that docs/architecture.md shows."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

REPO = Path(__file__).parents[1]
FILES = {
    ".".join(path.relative_to(REPO / root).with_suffix("").parts).removesuffix(".__init__"): path
    for root in ("algorithms", "bench")
    for path in (REPO / root).rglob("*.py")
}


def imports(module):
    """Those inside functions and those for type checking count too."""
    names = set()
    for node in ast.walk(ast.parse(FILES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            names |= {name if name in FILES else node.module for name in inner}
    return names & FILES.keys()


def test_no_modules_import_each_other():
    order = TopologicalSorter({module: imports(module) for module in FILES}).static_order()
    assert set(order) == set(FILES)  # a cycle raises


def test_the_library_needs_nothing_of_the_suite():
    used = {name for module in FILES if module.startswith("boostzoo") for name in imports(module)}
    assert {name.partition(".")[0] for name in used} == {"boostzoo"}
