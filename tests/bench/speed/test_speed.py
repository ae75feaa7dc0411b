"""What the speed benchmark reports. How fast anything is belongs in the benchmark, not here."""

import numpy as np
import pandas as pd
import pytest

from boostbench.speed import boosters, contestants, noise_aware
from boostbench.speed.cases import Case
from boostbench.speed.contestants import Clock, Trial
from boostbench.speed.measure import Timing


@pytest.mark.parametrize("who", ["adaboost-mh", "sklearn", *contestants.installed_libraries()])
def test_every_contestant_does_its_rounds_and_learns_from_categories_with_gaps(who):
    random = np.random.default_rng(0)
    codes = random.integers(-1, 4, 1000)
    X = pd.DataFrame({"kind": pd.Categorical.from_codes(codes, range(4)), "x": random.random(1000)})
    truth, clock = np.isin(codes, [-1, 2]), Clock(np.inf)
    y = (truth ^ (random.random(1000) < 0.02)).astype(int)
    p = contestants.fit(Trial(who, Case("", depth=3), rounds=8), X, y, clock)(X)
    assert len(clock.times) == 9
    assert np.mean((p.reshape(1000, -1)[:, -1] > 0.5) == truth) > 0.97


def test_speed_ups_are_over_the_fastest_library_and_are_written_as_shown(tmp_path, monkeypatch):
    ms = {"adaboost-mh": 1, "sm-boost": 2, "lightgbm": 8, "xgboost": 50}
    cases = [Case("tall", 3, 10_000, 8, 2), Case("short", 4, 100, 8, 2)]

    def measure(trial):
        slower = 100 if (trial.contestant, trial.case.name) == ("lightgbm", "short") else 1
        return Timing(rounds=1, seconds=1, round_ms=slower * ms[trial.contestant], error_pct=0)

    monkeypatch.setattr(boosters, "measure", measure)
    monkeypatch.setattr(boosters, "installed_libraries", lambda: ["lightgbm", "xgboost"])
    monkeypatch.setattr(boosters.cases, "choose", lambda *_: cases)
    (sheet,) = boosters.rounds_beside_libraries([], None)
    sheet.publish(tmp_path)
    table = pd.read_csv(tmp_path / "speed-rounds.csv", index_col="Data", dtype=str)
    assert table["AdaBoost.MH's speed-up"].to_dict() == {
        "tall": "8.0×",
        "short": "50.0×",
        "Geometric mean": "20.0×",
    }


def test_the_noise_aware_booster_is_timed_beside_lightgbm():
    pytest.importorskip("lightgbm")
    fits, models = noise_aware.benchmark(["iris"])
    (row,) = fits.rows
    assert row["Ours takes"] == row["Noise-aware"] / row["LightGBM"]
    assert [model["Booster"] for model in models.rows] == ["Noise-aware", "LightGBM"]
