"""Which edits and upgrades train a cell again."""

import sys
from importlib import invalidate_caches
from pathlib import Path

import pytest
import scipy

from boostbench.data.version import reading_code
from boostbench.planning import fingerprint
from boostbench.planning.config import Profile
from boostbench.planning.plan import make_plan
from boostbench.results.store import Store
from boostbench.results.study import Study
from boostbench.stages import run_stage

ROOT = Path(__file__).parents[3]
TREES, PEERS = {"samme", "tuned", "noise-aware"}, {"sklearn-hgb", "lightgbm", "sklearn.svm.SVC"}
EVERY = TREES | PEERS | {"plain-ensemble"}
BOOSTERS = {name: {} for name in EVERY} | {
    "tuned": {"booster": "samme", "grid": {"max_depth": [1]}}
}
PLUGIN = """
from boostzoo import SAMME
{}

class Mine(SAMME):
    pass
"""


def planned(boosters):
    fingerprint.forget()
    profile = Profile.model_validate({"datasets": ["iris"], "boosters": boosters, "seeds": 1})
    plan = make_plan("test", profile)
    fingerprint.forget()
    return {cell.name: cell for cell in plan.cells}


@pytest.fixture(scope="module")
def unedited():
    return planned(BOOSTERS)


@pytest.fixture
def edit(monkeypatch):
    """Make the files that match some patterns read as if they had one more statement."""

    def apply(*patterns):
        matches = [set(ROOT.glob(f"[ab]*/{pattern}")) for pattern in patterns]
        assert all(matches)
        edited, read = set.union(*matches), Path.read_bytes
        monkeypatch.setattr(
            Path, "read_bytes", lambda path: read(path) + (b"\nx = 1" if path in edited else b"")
        )

    return apply


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A workspace, with `library/` on the import path. Gives a way to write files in it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "library")

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        invalidate_caches()

    yield write
    for name in list(sys.modules):
        if name.partition(".")[0] in ("plugins", "helper", "tools"):
            del sys.modules[name]
    fingerprint.forget()


@pytest.mark.parametrize(
    ("edited", "retrained"),
    [
        (["boostzoo/boosters/samme.py"], {"samme", "tuned"}),
        (["boostzoo/boosters/noise_aware/views.py"], {"noise-aware"}),
        (["boostzoo/trees/**/*.py"], TREES),
        (["boostzoo/trees/**/*.py", "boostzoo/boosters/**/*.py"], EVERY - PEERS),
        (["boostzoo/nets/augment.py"], {"plain-ensemble"}),
        (["boostzoo/data/costs.py"], EVERY),
        (["boostbench/cell/selection.py"], EVERY),
        (["boostbench/data/splits.py"], EVERY),
        (
            [
                "boostzoo/data/columns.py",
                "boostbench/data/formats/*.py",
                "boostbench/data/tables/*.py",
                "boostbench/executors/*.py",
                "boostbench/report/*.py",
                "boostbench/results/store.py",
                "boostbench/tracking/*.py",
            ],
            set(),
        ),
    ],
)
def test_an_edit_retrains_the_boosters_that_run_it(edited, retrained, unedited, edit):
    edit(*edited)
    cells = planned(BOOSTERS)
    assert {name for name in cells if cells[name].key("") != unedited[name].key("")} == retrained


def test_an_edit_to_a_reader_changes_the_plan_so_that_dvc_fetches_again(edit):
    def forget():
        fingerprint.forget()
        reading_code.cache_clear()

    profile = Profile.model_validate({"datasets": ["iris"], "boosters": ["samme"]})
    before = make_plan("test", profile)
    edit("boostzoo/data/columns.py")
    forget()
    after = make_plan("test", profile)
    forget()
    assert after.cells == before.cells
    assert after != before


def test_gpu_code_counts_apart(unedited, edit):
    edit("boostzoo/trees/cuda/*.py")
    cells = planned(BOOSTERS)
    assert all(cells[name].key("") == unedited[name].key("") for name in cells)
    assert {name for name in cells if cells[name].gpu_code != unedited[name].gpu_code} == TREES


def test_only_networks_depend_on_torch(unedited):
    assert {name for name in unedited if "torch" in unedited[name].libraries} == {"plain-ensemble"}
    assert "lightgbm" in unedited["lightgbm"].libraries


@pytest.mark.parametrize(
    ("line", "edited"),
    [
        ("import helper", "helper.py"),
        ("from helper import RATE", "helper.py"),
        ("def late():\n    import helper", "helper.py"),
        ("import importlib\nimportlib.import_module('helper')", "helper.py"),
        ("from . import _shared", "plugins/_shared.py"),
        ("from tools.outer import RATE", "library/tools/__init__.py"),
        ("from tools import outer", "library/tools/inner.py"),
    ],
)
def test_a_module_that_a_plugin_imports_counts_wherever_it_is(line, edited, home):
    home(
        {"plugins/mine.py": PLUGIN.format(line), "plugins/_shared.py": "", "helper.py": "RATE = 1"}
    )
    home({"library/tools/__init__.py": "", "library/tools/inner.py": "RATE = 1"})
    home({"library/tools/outer.py": "from .inner import RATE"})
    before, text = planned(["mine"])["mine"].code, Path(edited).read_text()
    home({edited: f'"""About it."""\n{text}\n# a comment'})
    assert planned(["mine"])["mine"].code == before
    home({edited: f"{text}\nRATE = 2"})
    assert planned(["mine"])["mine"].code != before


def test_a_plugin_depends_on_the_booster_and_libraries_that_it_imports(home, edit):
    home({"plugins/mine.py": PLUGIN.format("import jinja2, json")})
    before = planned(["mine"])["mine"]
    assert "jinja2" in map(str.lower, before.libraries)
    edit("boostzoo/boosters/softmax.py")
    assert planned(["mine"])["mine"].code == before.code
    edit("boostzoo/boosters/samme.py")
    assert planned(["mine"])["mine"].code != before.code


def test_a_slip_in_a_module_that_is_imported_late_stops_only_its_plugin(home):
    home({"plugins/mine.py": PLUGIN.format("def late():\n    import helper"), "helper.py": "def"})
    profile = Profile.model_validate({"datasets": ["iris"], "boosters": ["mine", "samme"]})
    assert "helper cannot be imported: SyntaxError" in make_plan("test", profile).broken["mine"]


def test_a_patch_release_retrains_nothing_and_a_minor_one_does(home):
    profile = "{datasets: [iris], seeds: 1, boosters: [commonest-class]}"
    home({"params.yaml": f"profile: test\nprofiles: {{test: {profile}}}"})
    for stage in "plan", "fetch", "run":
        run_stage(stage)
    ((cell, result),) = Study.open(Path("results/test")).done
    assert result.environment.libraries["scipy"] == scipy.__version__
    major, minor, _ = scipy.__version__.split(".")
    for release, stands in (f"{major}.{minor}.99", True), (f"{major}.99.0", False):
        upgraded = cell.model_copy(update={"libraries": cell.libraries | {"scipy": release}})
        key = upgraded.key(result.data_hash)
        assert Store(Path("results/test/cells")).has(upgraded, key, "cpu") == stands
