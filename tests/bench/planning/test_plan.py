"""params.yaml, its mistakes, and what a cell's key depends on."""

import re
import tomllib
from pathlib import Path

import pytest

from boostbench.errors import UserError
from boostbench.planning import scaffold
from boostbench.planning.config import Params, Profile
from boostbench.planning.plan import make_plan
from boostbench.stages import run_stage
from boostbench.validation import check, read_yaml

PARAMS = Path(__file__).parents[3] / "params.yaml"


def cells(**settings):
    given = {"datasets": ["iris"], "boosters": ["samme"], "seeds": 1} | settings
    return make_plan("test", check(Profile, given, "")).cells


def test_every_shipped_profile_plans(tmp_path, monkeypatch):
    monkeypatch.setenv("BOOSTBENCH_IMAGENET", str(tmp_path))
    params = read_yaml(Params, PARAMS)
    sizes = {name: len(make_plan(name, profile).cells) for name, profile in params.profiles.items()}
    assert params.profile == "quick"
    assert (sizes["quick"], sizes["trees"], sizes["madelon"]) == (210, 7 * 18 + 6, 600)


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        (
            "profile: quick",
            "profile: quik",
            "profile: Unknown profile 'quik'. The nearest is 'quick'",
        ),
        ("profile: quick", "profil: quick", "Unknown key 'profil'. The nearest is 'profile'"),
        ("seeds: 3", "seed: 3", "profiles.quick: Unknown key 'seed'. The nearest is 'seeds'"),
        ("seeds: 3", "seeds: 0", "greater than or equal to 1, not 0"),
        ("seeds: 3", "seeds: {irs: 2}", "seeds: Unknown data set 'irs'. The nearest is 'iris'"),
        ("seeds: 3", "seeds: 999999", "over 100,000 cells"),
        ("seeds: 3", "seeds: [", "not valid YAML"),
        ("[iris,", "[irs,", "quick.datasets: Unknown data set 'irs'. The nearest is 'iris'"),
        ("[iris,", "[random-problem,", "needs a number"),
        ("[0, 0.2]", "[0, 20]", "noise.1.rate: Input should be less than or equal to 1, not 20"),
        ("[0, 0.2]", "[{knd: pair}]", "The nearest is 'kind'"),
        ("[0, 0.2]", "[{matrix: [[1, 1], [0, 1]]}]", "row 1 must sum to 1"),
        ("[0, 0.2]", "[{matrix: [[0.9, 0.1], [0, 1]]}]", "but iris has 3 classes"),
        ("samme:", "same:", "Unknown booster 'same'. The nearest is 'samme'"),
        ("samme:", "=1+1:", "should match pattern"),
        ("{epochs: 8,", "{epoch: 8,", "Unknown parameter 'epoch'. The nearest is 'epochs'"),
        ("{epochs: 8,", "{epochs: 0.5,", "class-weighted: epochs must be a whole number"),
        ("{epochs: 8,", "{grid: {lam: [1, -1]},", "lam must be a number above 0"),
        ("{epochs: 8,", "{random_state: 1,", "it comes from seeds"),
        ("seeds: 3", "costs: {iris: [[0, 1], [1, 0]]}", "wine has none"),
        (
            "wine, breast-cancer, digits, madelon-style]",
            "]\n    costs: {iris: {cat: {dog: 2}}}",
            "'cat'",
        ),
    ],
)
def test_a_mistake_is_named_before_training(right, wrong, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("params.yaml").write_text(PARAMS.read_text().replace(right, wrong, 1))
    with pytest.raises(UserError, match=re.escape(said)):
        run_stage("plan")
        run_stage("fetch")


def test_params_saved_on_windows_with_exponents_read_the_same(tmp_path):
    text = PARAMS.read_text().replace("[0, 0.2]", "[0, 2e-1]").replace("\n", "\r\n")
    (tmp_path / "params.yaml").write_bytes(text.encode("utf-8-sig"))
    assert read_yaml(Params, tmp_path / "params.yaml") == read_yaml(Params, PARAMS)


def test_a_sweep_has_one_clean_point():
    noise = [{"rate": [0, 0.1]}, {"kind": "pair", "rate": [0, 0.1]}]
    names = [cell.noise.name for cell in cells(noise=noise)]
    assert names == ["clean", "10% noise", "10% pair-flip noise"]


def test_folds_apply_only_to_data_with_no_test_rows():
    planned = cells(datasets=["iris", "long-servedio"], folds=2)
    assert [cell.fold for cell in planned] == [(0, 2), (1, 2), None]


def test_a_key_follows_the_work_and_not_the_name():
    key = cells()[0].key("data")
    assert cells(boosters={"mine": {"booster": "samme"}})[0].key("data") == key
    changes = [
        {"rounds": 5},
        {"noise": 0.1},
        {"seeds": 2},
        {"boosters": ["sm-boost"]},
        {"folds": 2},
    ]
    keys = {cells(**change)[-1].key("data") for change in changes} | {key, cells()[0].key("other")}
    assert len(keys) == 7


def test_a_wheel_ships_every_file_of_a_workspace():
    project = tomllib.loads(PARAMS.with_name("pyproject.toml").read_text())
    shipped = project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert shipped == {name: f"boostbench/workspace/{name}" for name in scaffold._WORKSPACE}
