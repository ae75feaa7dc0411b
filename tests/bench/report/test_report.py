"""The report's statistics, on results made up so that the answers are known."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from boostbench.cell.rounds import recorded
from boostbench.data.catalogue import Shape
from boostbench.data.facts import Facts
from boostbench.planning.config import Profile
from boostbench.planning.plan import make_plan
from boostbench.report import figures
from boostbench.report.compare import Ranking, pairs_within_datasets
from boostbench.report.palette import looks
from boostbench.report.render import render
from boostbench.report.sections import Report
from boostbench.report.summary import summarise
from boostbench.results.store import Environment, Result
from boostbench.results.study import Study

BOOSTERS = ["samme", "adaboost-mh", "sm-boost"]
PLACE = Environment(
    device="cpu", hardware="x", threads=1, python="3", libraries={}, git_commit=None
)
FACTS = Facts(
    hash="h",
    credit="<b>A</b> | B_1 & 5%",
    shape=Shape(train=10, test=1000, features=1, classes=2),
    classes=["a", "b"],
    warnings=["Some rows repeat."],
)


def study(wrong_rows, **settings):
    """`wrong_rows(cell)` gives the numbers of the rows, of 1,000, that a cell gets wrong."""
    given = {"datasets": ["dna"], "boosters": BOOSTERS, "rounds": 100} | settings
    plan, done = make_plan("test", Profile.model_validate(given)), []
    for cell in plan.cells:
        wrong, rounds = np.isin(np.arange(1000), wrong_rows(cell)), recorded(cell.rounds)
        curve = {"round": rounds, "fit_seconds": rounds}
        for name in ("test_error_pct", "train_error_pct", "corrupted_weight_pct"):
            curve[name] = [100 * wrong.mean()] * len(rounds)
        if cell.booster == "sm-boost":
            curve |= dict.fromkeys(["gradient_norm", "gradient_bound"], rounds)
        result = Result(
            key=cell.key("h"),
            cell={},
            data_hash="h",
            environment=PLACE,
            finished=0,
            params={},
            noise_rate=cell.noise.nominal_rate,
            selection=[],
            selection_seconds=0,
            stop_reason=None,
            curve=curve,
            outcomes="".join(np.where(wrong, "1", "0")),
        )
        done.append((cell, result))
    return Study(plan, {cell.dataset: FACTS for cell in plan.cells}, done)


def sm_boost_wins_under_noise(cell):
    rank = BOOSTERS.index(cell.name)
    return range(100 + 50 * (rank if cell.noise.clean else 2 - rank) + cell.seed)


def test_with_equal_seeds_the_interval_is_wilsons():
    row = summarise(study(lambda cell: range(40)), "test_error_pct").iloc[0]
    expected = stats.binomtest(40, 1000).proportion_ci(method="wilson")
    assert (row["low"], row["high"]) == pytest.approx((100 * expected.low, 100 * expected.high))


def test_the_spread_over_seeds_widens_the_interval():
    row = summarise(study(lambda cell: range(400 + 100 * cell.seed)), "test_error_pct").iloc[0]
    _, high = stats.ttest_1samp([40, 50, 60], 0).confidence_interval()
    assert (row["mean"], row["sd"]) == pytest.approx((50, 10))
    assert high < row["high"] < high + 0.5


def test_published_figures_stand_only_beside_their_own_setting():
    noise = [0, 0.2, 0.1, {"kind": "pair", "rate": 0.2}]
    summary = summarise(study(lambda cell: [0], noise=noise, seeds=1), "test_error_pct")
    published = summary.query("booster == 'samme' and round == 10").set_index("condition")
    assert published["published_pct"].dropna().index.tolist() == ["clean", "20% noise"]
    assert published.loc["clean", "published_pct"] == 6.15
    costed = study(lambda cell: [0], costs={"dna": {}}, seeds=1)
    assert summarise(costed, "test_error_pct")["published_pct"].isna().all()


def test_the_critical_difference_is_demsars():
    # His table gives q = 2.569 for four classifiers.
    scores = pd.DataFrame(np.zeros((14, 4)))
    assert Ranking(scores).critical_difference == pytest.approx(2.569 * (20 / 84) ** 0.5, 1e-3)


def test_the_opening_names_winners_and_how_surely():
    many = study(sm_boost_wins_under_noise, datasets=["random-problem:1-8"], noise=[0, 0.2])
    clean, noisy = Report(many).opening()
    assert clean.startswith("With clean labels, samme has the best mean rank by error, 1.00")
    assert noisy.startswith("With 20% noise, sm-boost has the best mean rank")
    assert "over adaboost-mh and samme is beyond chance" in noisy
    # Eight wins in eight, times Holm's three.
    assert Ranking.of(many, "clean", "test_error_pct").pairs()["p"].tolist() == [3 * 2 / 2**8] * 3

    few = study(sm_boost_wins_under_noise, datasets=["random-problem:1-4"])
    assert "too few data sets" in Report(few).opening()[0]
    assert "share the lowest" in Report(study(lambda cell: [0])).opening()[0]


@pytest.mark.parametrize(
    ("extra_rows", "clear"),
    [
        (lambda seed: range(50, 90 + seed), True),
        (lambda seed: range(50, 52), False),  # the same two rows on every seed
        (lambda seed: range(50, 50 + 300 * (seed == 0)), False),  # many rows, on one seed
    ],
)
def test_a_gap_must_hold_over_rows_and_seeds(extra_rows, clear):
    def wrong(cell):
        return [*range(50), *(extra_rows(cell.seed) if cell.name == "samme" else [])]

    made = study(wrong, boosters=["samme", "sm-boost"])
    (pair,) = pairs_within_datasets(made).itertuples()
    assert (pair.first, pair.p < 0.05) == ("sm-boost", clear)
    assert ("lead over samme is beyond chance" in Report(made).opening()[0]) == clear


def test_figures_have_labelled_axes_and_one_colour_per_booster(monkeypatch):
    drawn = {}
    monkeypatch.setattr(figures, "finish", lambda figure, name, *_: drawn.update({name: figure}))
    made = study(
        sm_boost_wins_under_noise, datasets=["random-problem:1-13"], noise=[0, 0.2], seeds=1
    )
    Report(made).sections()
    kinds = ("error-by-round", "error-by-noise", "error-by-time", "head-to-head", "critical")
    for kind in (*kinds, "corrupted-weight", "gradient-norm"):
        assert any(name.startswith(kind) for name in drawn)
    assert all(ax.get_xlabel() and ax.get_ylabel() for f in drawn.values() for ax in f.axes)
    lines = drawn["error-by-round-clean"].axes[0].lines
    colours = {line.get_ydata()[0].round(): line.get_color() for line in lines}
    assert [colours[error] for error in (10, 15, 20)] == ["#0072B2", "#E69F00", "#009E73"]
    assert len({look["color"] for look in looks([*BOOSTERS, *"abcdefgh"]).values()}) == 11


def test_every_format_has_the_table_and_keeps_text_as_text():
    files = render(study(sm_boost_wins_under_noise, seeds=1))
    assert "<b>10.00</b>" in files["report.html"]
    assert "**10.00**" in files["report.md"]
    assert r"\textbf{10.00}" in files["tables.tex"]
    assert "&lt;b&gt;A&lt;/b&gt;" in files["report.html"]
    assert r"\<b>A\</b> \| B\_1 \& 5%" in files["report.md"]
    assert r"B\_1 \& 5\%" in files["tables.tex"]
    assert "Warning, dna: Some rows repeat." in files["report.md"]
    errors = pd.read_csv(io.StringIO(files["errors.csv"]))
    assert list(errors)[:6] == ["dataset", "booster", "noise", "seed", "round", "test_error_pct"]
    assert len(errors) == 300
