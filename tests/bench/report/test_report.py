"""What the report says and shows, on results made up so that the answers are known."""

import io
import re
from dataclasses import replace

import made_up
import numpy as np
import pandas as pd
import pytest
from made_up import CLEAN, NOISY, cells_of, scored, store

from boostbench import report
from boostbench.console import console
from boostbench.data.noise import Noise
from boostbench.report import wording
from boostbench.report.blocks import Picture, Table
from boostbench.report.canvas import Sheet
from boostbench.report.comparison import comparisons, headline
from boostbench.report.page import Page
from boostbench.report.palette import looks
from boostbench.report.render import render
from boostbench.report.sections import answer, grids
from boostbench.report.sections.ranking import LEVEL
from boostbench.results.metrics import METRICS, Metric
from boostbench.results.predictions import Predictions

THREE = {"samme": 0.6, "adaboost-mh": 1.2, "sm-boost": 1.2}


def said(study):
    every = comparisons(study)
    return [" ".join(verdict) for verdict in answer.verdicts(every)] + answer.caveats(every[0])


def csv(files, name):
    return pd.read_csv(io.StringIO(files[name]))


@pytest.fixture
def drawn(monkeypatch):
    """Figures by name, kept in place of being saved, which is slow."""
    figures = {}

    def keep(sheet, name, caption):
        figures[name] = sheet.figure
        return Picture(name, caption, b"", b"", [], [])

    monkeypatch.setattr(Sheet, "picture", keep)
    return figures


def test_each_condition_has_its_own_answer(tmp_path):
    skills = THREE | {"samme": lambda cell: 1.8 if cell.noise.clean else 0.6}
    study = store(tmp_path, cells_of(skills, noises=[CLEAN, NOISY], seeds=5), scored(skills))
    clean, noisy, *_ = said(study)
    assert clean.startswith("Labels as given: use samme. Its test error on table is ")
    assert "It is ahead of the other 2 by more than chance (p " in clean
    assert re.match(r"20% noise: use \S+, though (adaboost-mh|sm-boost) is level with it", noisy)
    assert "ahead of samme by more than chance" in noisy


def test_one_seed_on_one_table_decides_nothing_and_says_so(tmp_path, drawn):
    study = store(tmp_path, cells_of(THREE), scored(THREE))
    verdict, caveat = said(study)
    assert "leads, but one seed cannot decide" in verdict
    assert "Run three or more" in caveat
    page = render(study)["report.md"]
    assert "more than chance" not in page
    assert LEVEL not in page


def test_a_near_tie_and_a_sweep_of_five_data_sets_read_differently(tmp_path):
    turns = {name: lambda cell: 1.5 if cell.name == cell.dataset else 1 for name in "abcde"}
    tie = store(tmp_path / "tie", cells_of(turns, "abcde", seeds=3), scored(turns))
    sweep = dict.fromkeys("abcde", 1) | {"c": 1.3}
    clear = store(tmp_path / "sweep", cells_of(sweep, "abcde", seeds=3), scored(sweep))
    assert "no clear winner. By test error it is best on 1 of 5" in said(tie)[0]
    assert "use c. By test error it is best on 5 of 5" in said(clear)[0]
    assert "these 5 data sets, too few to speak for others" in said(clear)[1]


def wrong_on(rows_of, groups=None):
    def predict(cell):
        rows, truth = np.arange(1000), np.arange(1000) % 2
        return Predictions(rows, truth, truth ^ np.isin(rows, rows_of(cell)), None, groups)

    return predict


@pytest.mark.parametrize(
    ("extra_rows", "groups", "behind"),
    [
        (lambda seed: range(50, 90 + seed), None, ["a"]),
        (lambda seed: range(50, 52), None, []),  # the same two rows on every seed
        (lambda seed: range(50, 50 + 300 * (seed == 0)), None, []),  # many rows, on one seed
        (lambda seed: range(50, 90 + seed), np.arange(1000) // 50, []),  # of one customer
    ],
)
def test_a_gap_must_hold_over_rows_groups_and_seeds(tmp_path, extra_rows, groups, behind):
    def rows_of(cell):
        return [*range(50), *(extra_rows(cell.seed) if cell.name == "a" else [])]

    study = store(tmp_path, cells_of("ab", seeds=3), wrong_on(rows_of, groups))
    assert (headline(study).leader, headline(study).behind) == ("b", behind)


@pytest.mark.parametrize("metric", ["error", "balanced-error", "auc", "log-loss"])
def test_the_chosen_metric_ranks_and_its_interval_holds_the_mean(tmp_path, metric):
    skills = {"weak": 0.6, "strong": 1.3}
    study = store(tmp_path, cells_of(skills, seeds=3), scored(skills), metric=metric)
    assert f"use strong. Its {wording.measure(study.metric)} on table" in said(study)[0]
    (comparison,) = comparisons(study)
    means, ends = comparison.overall.table["mean"], comparison.intervals(comparison.overall)
    assert ((ends["low"] < means) & (means < ends["high"])).all()
    assert (ends["high"] - ends["low"] < 0.4 * means).all()


def test_a_new_metric_is_one_entry(tmp_path, drawn, monkeypatch):
    def brier(predictions):
        return np.mean((predictions.probabilities[:, 1] - predictions.truth) ** 2)

    monkeypatch.setitem(METRICS, "brier", Metric("brier", "brier", "Brier score", 4, brier))
    skills = {"weak": 0.6, "strong": 1.3}
    files = render(store(tmp_path, cells_of(skills, seeds=3), scored(skills), metric="brier"))
    assert "use strong.** Its Brier score on table is 0.0" in files["report.md"]
    assert csv(files, "errors.csv")["brier"].count() == 6


@pytest.mark.parametrize("entered", [False, True])
def test_the_commonest_class_stands_beside_a_winner_that_hardly_beats_it(tmp_path, entered):
    skills = {"a": 0.5} | ({"commonest-class": 0} if entered else {"b": 0.4})
    cells = cells_of(skills, seeds=2)
    rare = store(tmp_path / "rare", cells, scored(skills, 4000, positives=0.056))
    share = 100 * rare.predictions(rare.done[0][1]).truth.mean()
    assert "commonest class" in said(rare)[0]
    assert f"{share:.2f}%" in said(rare)[0]
    easy = store(tmp_path / "easy", cells, scored(skills | {"a": 2}))
    assert "commonest class" not in said(easy)[0]


def test_with_costs_their_answer_comes_first(tmp_path, drawn):
    def predict(cell):  # "careful" makes more mistakes, but cheap ones
        wrong = range(0, 400, 2) if cell.name == "careful" else range(1, 200, 2)
        return wrong_on(lambda cell: wrong)(cell)

    cells = cells_of(["bold", "careful"], seeds=3, costs=[[0, 1], [10, 0]])
    costs = {"careful": 0.2, "bold": 1.0}
    study = store(tmp_path, cells, predict, lambda cell: {"curve": {"test_cost": costs[cell.name]}})
    assert re.search(r"use careful\. Its test cost .* By test error, .* bold leads", said(study)[0])
    last = csv(render(study), "costs.csv").query("round == 20").set_index("booster")
    margin = 1.96 * 10 * np.sqrt(0.1 * 0.9 / 1000)
    assert last.at["bold", "high"] - last.at["bold", "low"] == pytest.approx(2 * margin, 0.01)


def test_no_probabilities_is_a_gap(tmp_path, drawn):
    def predict(cell):
        made = scored(THREE)(cell)
        return replace(made, probabilities=None) if cell.name == "sm-boost" else made

    study = store(tmp_path, cells_of(THREE, seeds=2), predict, metric="auc")
    assert "no AUC: sm-boost" in said(study)[-1]
    files = render(study)
    assert re.search(r"## Log loss.*?\| sm-boost \| – \|", files["report.md"], re.DOTALL)
    errors = csv(files, "errors.csv")
    assert list(errors)[:6] == ["dataset", "booster", "noise", "seed", "round", "test_error_pct"]
    has = errors.groupby(["round", "booster"])[["balanced_error_pct", "auc", "log_loss"]].count()
    assert has.loc[20].to_numpy().tolist() == [[2, 2, 2], [2, 2, 2], [2, 0, 0]]
    assert not has.drop(20).any(axis=None)


def test_each_data_set_shows_its_own_last_round(tmp_path, drawn, capsys):
    cells = cells_of(["samme"], ["iris"], rounds=100) + cells_of(["samme"], ["wine"], rounds=10)
    study = store(tmp_path, cells, wrong_on(lambda cell: range(100)))
    summary = csv(render(study), "summary.csv")
    assert summary[["dataset", "round", "mean"]].to_numpy().tolist() == [
        ["iris", 10, 10.9],
        ["iris", 100, 10],
        ["wine", 10, 10],
    ]
    report.show(study, tmp_path)
    assert re.search(r"samme +10\.00 +10\.00", capsys.readouterr().out)


def test_published_figures_stand_only_beside_their_own_setting(tmp_path, drawn):
    noises = [CLEAN, NOISY, Noise(rate=0.1), Noise(kind="pair", rate=0.2)]
    cells = cells_of(THREE, ["dna"], noises, rounds=100)
    files = render(store(tmp_path / "plain", cells, scored(THREE)))
    rows = csv(files, "summary.csv").query("booster == 'samme' and round == 10")
    published = rows.set_index("condition")["published_pct"].dropna()
    assert (published.index.tolist(), published["clean"]) == (["clean", "20% noise"], 6.15)
    assert r"\[6.15\]" in files["report.md"]
    assert not re.search(r"6\.15|round 10|Geist", files["tables.tex"])
    costed = cells_of(THREE, ["dna"], rounds=100, costs={})
    assert Page(store(tmp_path / "costed", costed, scored(THREE))).errors.published_pct.isna().all()


def test_every_format_has_the_table_and_keeps_text_as_text(tmp_path, drawn):
    cells = cells_of(["<b>A</b> | B_1 & 5%", "b"], seeds=2)
    predict = wrong_on(lambda cell: range(100 + 10 * cell.seed + 100 * (cell.name == "b")))
    files = render(store(tmp_path, cells, predict, facts={"warnings": ["Some rows repeat."]}))
    assert "<b>10.50</b> <small>±0.71</small>" in files["report.html"]
    assert "**10.50** ±0.71" in files["report.md"]
    assert r"\textbf{10.50} {\scriptsize $\pm$0.71}" in files["tables.tex"]
    assert "<b>A" not in files["report.html"]
    assert r"\<b>A\</b> \| B\_1 \& 5%" in files["report.md"]
    assert r"B\_1 \& 5\%" in files["tables.tex"]
    assert files["tables.tex"].isascii()
    assert "has warnings about table" in files["report.md"].partition("## ")[0]
    assert "Warning, table: Some rows repeat." in files["report.md"]


def test_doubts_are_scored_and_named_and_no_labels_are_called_clean(tmp_path, drawn):
    files = render(made_up.one_table(tmp_path))
    page = files["report.md"]
    assert "| noise-aware 20% noise | 0.700 | 0.900 | 0.200 |" in page
    assert "that noise-aware doubts most, from 3 fits with labels as given" in page
    assert "| 2 | no | yes | 0.400 | 3 |\n\n" in page  # and no lesser doubt
    assert "| churn labels as given | cannot tell | cannot tell |" in page
    assert csv(files, "doubtful-rows.csv")["doubt"].unique().tolist() == [0.9, 0.4, 0.01]
    for name in ("report.html", "report.md"):
        assert not re.search(r"(?<![-\w])clean\b", files[name])


def test_a_grid_is_shown_by_parameter(tmp_path):
    losses = {(1, 0.1): 0.30, (1, 1): 0.25, (2, 0.1): 0.20, (2, 1): None}
    tried = [{"params": {"depth": d, "rate": r}, "loss": loss} for (d, r), loss in losses.items()]
    cells = cells_of("a", grid={"depth": [1, 2], "rate": [0.1, 1]})
    study = store(tmp_path, cells, scored({"a": 1}), lambda cell: {"selection": tried})
    rows = grids.candidates(study)
    assert rows["excess"].tolist() == pytest.approx([0.05, 0, 0, 0.05])
    assert rows.loc[rows["chosen"], "value"].tolist() == ["2", "0.1"]


def test_text_tables_and_figure_agree(tmp_path, drawn):
    study = made_up.arena(tmp_path, tables=11, rows=200, rounds=2)
    page = Page(study)
    table, _ = page.summary().blocks
    evidence = [block for block in page.details()[0].blocks if isinstance(block, Table)]
    columns = [*range(len(table.header))[-5:], table.header.index("mean rank")]
    for verdict, column, own in zip(said(study), columns, evidence, strict=False):
        (leader,) = [row[0].text for row in table.rows if row[column].best]
        level = {row[0].text for row in table.rows if LEVEL in row[column].text}
        assert re.search(rf": (use )?{leader}[ ,.]", verdict)
        named = re.findall(r"Level with it: (.*?)\. |though (\S+) is level", verdict)
        assert level == set(re.split(", | and ", "".join(named[0])) if named else ())
        if own.header[-1] == "p":
            high = [row for row in own.rows[1:] if "<" not in row[-1].text]
            assert level == {row[0].text for row in high if float(row[-1].text) >= 0.05}
    ranks = drawn["summary"].axes[0]
    names = [label.get_text() for label in ranks.get_yticklabels()]
    assert names == [row[0].text for row in table.rows] == list(headline(study).table.index)
    fills = ranks.collections[0].get_facecolors()
    assert {name for name, fill in zip(names, fills, strict=True) if fill.min() < 1} == {
        leader,
        *level,
    }
    assert {"grid", "error-by-round", "error-by-noise-symmetric", "head-to-head-clean"} < {*drawn}
    assert all(ax.get_xlabel() for figure in drawn.values() for ax in figure.axes)
    colours = {line.get_color() for line in drawn["error-by-round"].axes[0].lines}
    assert colours == {look["color"] for look in looks(study.boosters).values()}


def test_sixteen_boosters_look_different():
    for names in (list("abcdefghijklmnop"), [*made_up.ARENA, "martiboost", "plain-ensemble"]):
        for part in ("color", "marker"):
            assert len({look[part] for look in looks(names).values()}) == 16


def test_fourteen_boosters_fit_a_narrow_terminal(tmp_path, capsys, monkeypatch):
    cells = cells_of(made_up.ARENA, [f"data-set-number-{n}" for n in range(7)], seeds=2)
    study = store(tmp_path, cells, scored(made_up.ARENA, 100))
    monkeypatch.setattr(console, "_width", 80)
    report.show(study, tmp_path)
    *lines, _ = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 80
    rows = [line for line in lines if line.startswith("lightgbm-cleanlab ")]
    assert sum(len(re.findall(r"\d+\.\d\d ±\d+\.\d\d", row)) for row in rows) == 7


def test_a_booster_that_ran_on_a_gpu_says_so(tmp_path, drawn, capsys):
    on_gpu = {"environment": made_up.PLACE.model_copy(update={"device": "cuda"})}
    study = store(
        tmp_path,
        cells_of(THREE),
        scored(THREE),
        lambda cell: on_gpu if cell.name == "samme" else {},
    )
    report.show(study, tmp_path)
    for text in (capsys.readouterr().out, render(study)["report.md"]):
        assert re.findall(r"\S+ \(cuda\)", text)[0] == "samme (cuda)"


def test_a_p_value_is_printed_on_its_own_side_of_the_threshold():
    shown = [wording.p_value(p) for p in (0.0004, 0.0121, 0.0496, 0.05, 1)]
    assert shown == ["< 0.001", "0.013", "< 0.05", "0.050", "1.000"]


def test_the_copy_for_mlflow_quotes_nothing_of_a_users_data(tmp_path, drawn):
    files = render(
        store(
            tmp_path,
            cells_of(["noise-aware"]),
            scored(made_up.ARENA, 100),
            made_up.doubts_and_grids,
            facts={"private": True, "notes": ["secret note"], "warnings": ["secret warning"]},
            places={"table": {0: "secret.png"}},
            missing={"a cell": "Failed. secret value"},
        )
    )
    assert files["report.md"].count("secret") == 4
    copies = {name: content for name, content in files.items() if name.startswith("for-mlflow/")}
    assert "a cell" in copies["for-mlflow/report.html"]
    assert not any("secret" in str(content) for content in copies.values())


def test_the_answer_says_how_noise_changes_the_order(tmp_path):
    skills = {"brittle": lambda cell: 2 if cell.noise.clean else 0.5, "steady": 1.5, "weak": 1}
    cells = cells_of(skills, noises=[made_up.CLEAN, made_up.NOISY])
    as_given, noisy, *_ = said(store(tmp_path, cells, scored(skills)))
    assert "place" not in as_given
    assert "brittle falls from place 1 to 3 and steady rises from place 2 to 1." in noisy


def test_recorded_labels_are_told_from_the_true_ones(tmp_path):
    cells = cells_of(THREE, noises=[made_up.CLEAN, made_up.Noise(kind="recorded")])
    assert "start from the true labels" in " ".join(said(store(tmp_path, cells, scored(THREE))))
