"""What the report says, and in which order."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any

import pandas as pd

from boostbench.errors import some
from boostbench.report import doubts, figures, findings
from boostbench.report.blocks import Picture, Section, Table, Value
from boostbench.report.compare import ALPHA, Ranking, pairs_within_datasets
from boostbench.report.networks import Networks
from boostbench.report.palette import looks
from boostbench.report.summary import MANY, pooled, round_table, summarise
from boostbench.results.study import Study

_INTERVALS = (
    "Each figure is a mean over seeds, with the lowest of its row in bold. The 95% interval in "
    "round brackets combines the spread over seeds (Student's t) with the luck of the test rows "
    "(Wilson). † marks a fit that stopped before that round."
)
_POOLED = "Each figure is a mean over data sets, with its 95% interval. summary.csv has each set."
_SOURCES = (
    "Square brackets hold the published figure: for trees from M. Geist, Soft-max boosting "
    "(slides, 2017), and for networks from Deep Boosting of Diverse Experts."
)


class Report:
    def __init__(self, study: Study) -> None:
        self.study, self.looks = study, looks(study.boosters)
        self.errors = summarise(study, "test_error_pct")
        self.costs = summarise(study, "test_cost") if "test_cost" in study.curves else None
        self.doubtful = doubts.doubtful_rows(study)
        self.many = len(study.datasets) > MANY
        self.rankings = {c: Ranking.of(study, c, "test_error_pct") for c in study.conditions}

    @cached_property
    def featured(self) -> list[str]:
        """The conditions that get figures of their own: of a sweep, its ends and its middle."""
        conditions = self.study.conditions
        if len(conditions) <= 3:
            return list(conditions)
        kind = Counter(noise.kind for noise in conditions.values()).most_common(1)[0][0]
        sweep = [name for name, noise in conditions.items() if noise.kind == kind or noise.clean]
        sweep.sort(key=lambda name: conditions[name].nominal_rate or 0)
        return list(dict.fromkeys([sweep[0], sweep[len(sweep) // 2], sweep[-1]]))

    @cached_property
    def within(self) -> pd.DataFrame | None:
        return None if self.many else pairs_within_datasets(self.study)

    def opening(self) -> list[str]:
        study = self.study
        said = [findings.verdict(c, self.rankings[c], self.within) for c in self.featured]
        if self.costs is not None:
            by_cost = {c: Ranking.of(study, c, "test_cost") for c in self.featured}
            said[:0] = [findings.cheapest(c, ranking) for c, ranking in by_cost.items()]
        if published := findings.against_published(self.errors):
            said.append(published)
        if missing := len(study.missing):
            said.append(f"{missing} of {missing + len(study.done)} cells have no result.")
        return said

    def sections(self) -> list[Section]:
        noisy = [c for c in self.featured if c != "clean"]
        sections = {
            "Test error": self._error_tables(),
            "Without a result": self._absent(),
            "Test cost": self._cost_tables(),
            "Ranks and paired tests": self._across_datasets() + self._within_datasets(),
            "Error by round": self._draw(figures.error_by_round, self.featured),
            "Error by noise rate": self._sweeps(),
            "Error against fit time": self._draw(figures.error_by_time, self.featured[-1:]),
            "Weight on corrupted rows": self._draw(
                figures.corrupted_weight, noisy, "corrupted_weight_pct"
            ),
            "Gradient norm": self._draw(figures.gradient_norm, self.featured[-1:], "gradient_norm"),
            "Doubtful labels": [] if self.many else doubts.blocks(self.study, self.doubtful),
            "Networks": []
            if self.many
            else Networks(self.study, self.featured, self.looks).blocks(),
            "The data": self._data(),
            "Settings": self._settings(),
        }
        return [Section(title, blocks) for title, blocks in sections.items() if blocks]

    def _draw(
        self, figure: Callable[..., Picture], conditions: list[str], needs: str = "round"
    ) -> list[Any]:
        parts = {
            c: self.study.curves.query("condition == @c", local_dict={"c": c}) for c in conditions
        }
        return [
            figure(rows, condition, self.looks)
            for condition, rows in parts.items()
            if needs in rows and rows[needs].notna().any()
        ]

    def _tables(self, summary: pd.DataFrame, metric: str, what: str) -> list[Any]:
        summary = pooled(summary) if self.many else summary
        views = {what: summary}
        if summary.loc[summary["last"], "round"].nunique() > 1:
            # Boosters of different lengths share no row of the table by round.
            last = summary[summary["last"]].assign(round="last")
            views = {f"{what} at each booster's last round": last} | views
        return [
            round_table(self.study, rows, metric, f"{caption}, {condition}")
            for caption, view in views.items()
            for condition, rows in view.groupby("condition", sort=False)
        ]

    def _error_tables(self) -> list[Any]:
        blocks = [_POOLED if self.many else _INTERVALS]
        if self.errors["published_pct"].notna().any() and not self.many:
            blocks.append(_SOURCES)
        return blocks + self._tables(self.errors, "test_error_pct", "Test error in %")

    def _absent(self) -> list[Any]:
        rows = [
            list(map(Value, pair)) for pair in (self.study.left_out | self.study.missing).items()
        ]
        return [Table("What was skipped or failed", ["what", "why"], rows, left=2)] if rows else []

    def _cost_tables(self) -> list[Any]:
        if self.costs is None:
            return []
        about = "The mean cost of the predictions for the test rows. Intervals are over seeds only."
        return [about, *self._tables(self.costs, "test_cost", "Expected cost")]

    def _across_datasets(self) -> list[Any]:
        rankings = {c: r for c, r in self.rankings.items() if min(r.scores.shape) > 1}
        featured = {c: rankings[c] for c in self.featured if c in rankings}
        if not featured:
            return []
        rows = [
            [
                *map(Value, (condition, pair.first, pair.second)),
                Value(f"{pair.wins}–{pair.losses}"),
                Value(f"{pair.difference:+.2f}"),
                Value(findings.p_value(pair.p), best=pair.p < ALPHA),
            ]
            for condition, ranking in rankings.items()
            for pair in ranking.pairs().itertuples()
        ]
        header = ["labels", "booster", "against", "wins–losses", "mean difference", "p"]
        caption = "Wilcoxon's signed-rank test over data sets, with Holm's correction"
        scatters = [
            figures.head_to_head(r, c, self.looks) for c, r in featured.items() if self.many
        ]
        diagram = figures.critical_differences(featured, self.looks)
        return [diagram, Table(caption, header, rows, left=3), *scatters]

    def _within_datasets(self) -> list[Any]:
        if self.within is None or self.within.empty:
            return []
        rows = []
        for (dataset, condition), pairs in self.within.groupby(
            ["dataset", "condition"], sort=False
        ):
            best = pairs["first"].iloc[0]
            against = {
                pair.second: Value(
                    f"{-pair.difference + 0:+.2f}", pair.p < ALPHA, f"p {findings.p_value(pair.p)}"
                )
                for pair in pairs[pairs["first"] == best].itertuples()
            } | {best: Value("best")}
            cells = [against.get(name, Value("")) for name in self.study.boosters]
            rows.append([Value(dataset), Value(condition), *cells])
        about = (
            "On one data set, a gap counts as beyond chance (in bold) only if it holds both over "
            "the test rows and over the seeds: p is the larger of two paired t-tests', with Holm's "
            "correction over all pairs of boosters. With one seed, only the rows are tested."
        )
        caption = "Points of test error behind the best booster of each data set"
        return [about, Table(caption, ["data", "labels", *self.study.boosters], rows, left=2)]

    def _sweeps(self) -> list[Any]:
        conditions, finals, pictures = self.study.conditions, self.study.finals, []
        for kind in dict.fromkeys(noise.kind for noise in conditions.values() if not noise.clean):
            names = [
                c for c, n in conditions.items() if (n.kind == kind or n.clean) and not n.between
            ]
            if len(names) > 1:
                rows = finals[finals["condition"].isin(names)]
                pictures.append(figures.error_by_noise(rows, kind, self.looks))
        return pictures

    def _data(self) -> list[Any]:
        facts = {name: self.study.facts[name] for name in self.study.datasets}
        warnings = [f"Warning, {name}: {text}" for name, f in facts.items() for text in f.warnings]
        rows = [
            [Value(name), Value(f.credit), *(Value(f"{n:,}" if n else "") for _, n in f.shape)]
            for name, f in facts.items()
        ]
        header = ["data", "credit", "train", "test", "features", "classes"]
        caption = "Data sets. One with no test rows is split anew for each seed"
        notes = [
            f"{name}: {' '.join(f.notes)}" for name, f in facts.items() if f.notes and not self.many
        ]
        return [*warnings, *notes, Table(caption, header, rows, left=2)]

    def _settings(self) -> list[Any]:
        study, chosen = self.study, defaultdict(list)
        for cell, result in study.done:
            shown = [name for name in cell.grid if name != "max_depth"] + ["fitted_depth"]
            values = [str(result.params[name]) for name in shown if name in result.params]
            if values:
                auto = "a" * (result.params.get("max_depth") == "auto")
                chosen[cell.dataset, cell.noise.name, cell.name].append("/".join(values) + auto)
        used: dict[tuple[str, str, str], dict[str, None]] = defaultdict(dict)
        for cell, _ in study.done:
            used[cell.name, _pairs(cell.params), _pairs(cell.grid)][cell.dataset] = None
        variants = Counter(name for name, _, _ in used)
        rows = [
            [Value(name, detail=f"on {some(datasets)}" * (variants[name] > 1)), *map(Value, rest)]
            for (name, *rest), datasets in used.items()
        ]
        blocks: list[Any] = [Table("Boosters", ["booster", "parameters", "grid"], rows, left=3)]
        if chosen and not self.many:
            choosers = list(dict.fromkeys(name for _, _, name in chosen))
            rows = [
                [Value(d), Value(c), *(Value(" ".join(chosen[d, c, b])) for b in choosers)]
                for d, c in dict.fromkeys(key[:2] for key in list(chosen))
            ]
            caption = "Each fit's choice from its grid, and its tree depth (a: set by 'auto')"
            blocks.append(Table(caption, ["data", "labels", *choosers], rows, left=2))
        machines = Counter(result.environment.hardware for _, result in study.done)
        versions = {f"{k} {v}" for _, r in study.done for k, v in r.environment.libraries.items()}
        ran = "; ".join(f"{count:,} cells on {name}" for name, count in machines.items())
        return [*blocks, f"Trained: {ran}. Libraries: {', '.join(sorted(versions))}."]


def _pairs(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in settings.items())
