"""What the report shows under its answer, and in which order."""

from collections.abc import Sequence

from boostbench.report import published, wording
from boostbench.report.blocks import Block, Section
from boostbench.report.comparison import COST, Comparison, comparisons, estimated
from boostbench.report.palette import looks
from boostbench.report.sections import doubts, grids, ranking, ranking_figures, setup
from boostbench.report.sections.curves import Curves
from boostbench.report.sections.networks import Networks
from boostbench.report.sections.rounds import round_tables
from boostbench.report.sections.scores import score_tables
from boostbench.report.summary import MANY, with_intervals
from boostbench.results.metrics import METRICS
from boostbench.results.study import Study

_ABSENT, _WRONG_LABELS, _DATA = "Without a result", "Wrong labels", "The data"
_KEPT_BACK = (
    "This copy is for MLflow. The doubtful rows, and the notes and warnings on the data, are only "
    "in the report beside the results."
)


class Page:
    def __init__(self, study: Study) -> None:
        self.study, self.comparisons = study, comparisons(study)
        self.first = self.comparisons[0]
        self.order = self.first.order
        planned = looks(study.boosters)  # as in MLflow, whatever the ranking
        self.looks = {name: planned[name] for name in self.order}
        self.many = len(study.datasets) > MANY
        errors = with_intervals(Comparison(study, METRICS["error"]))
        self.errors = published.with_published(study, errors, "test_error_pct")
        self.costs = with_intervals(self.first) if self.first.metric is COST else None
        self.on_true_labels = [Comparison(study, metric) for metric in estimated(study)]
        self.doubtful = doubts.doubtful_rows(study)

    def summary(self) -> Section:
        figure = ranking_figures.summary_figure(self.first, self.looks)
        return Section("Summary", [ranking.summary_table(self.first), figure])

    def scores_only(self, details: list[Section]) -> list[Section]:
        """`details` without all that quotes the data: its rows, names, warnings and errors."""
        study = self.study
        unquoted: dict[str, Sequence[Block]] = {
            _ABSENT: setup.absent(study, with_failures=False),
            _WRONG_LABELS: doubts.blocks(
                study, None if self.doubtful is None else self.doubtful[:0]
            ),
            _DATA: [_KEPT_BACK, setup.shapes(study)],
        }
        return [Section(part.title, unquoted.get(part.title, part.blocks)) for part in details]

    def details(self) -> list[Section]:
        study, curves = self.study, Curves(self.study, self.looks)
        networks = [] if self.many else Networks(study, curves.featured, self.looks).blocks()
        sections: dict[str, list[Block]] = {
            _ABSENT: setup.absent(study),
            "Each condition, and how sure": self._evidence(curves.featured),
            **self._scores(),
            "Error by round": [*curves.error_by_round(), *self._by_round()],
            "Error by noise rate": [*curves.error_by_noise()],
            "Error against fit time": [*curves.error_by_time()],
            _WRONG_LABELS: doubts.blocks(study, self.doubtful),
            "Weight on changed labels": [*curves.corrupted_weight()],
            "Gradient norm": [*curves.gradient_norm()],
            "Grids and tree depths": grids.blocks(study),
            "Networks": networks,
            _DATA: setup.data(study),
            "Settings": setup.settings(study),
        }
        return [Section(title, blocks) for title, blocks in sections.items() if blocks]

    def _evidence(self, featured: list[str]) -> list[Block]:
        tables = [table for each in self.comparisons for table in ranking.evidence_tables(each)]
        scatters = [
            ranking_figures.head_to_head(ranked, self.looks)
            for condition, ranked in self.first.conditions.items()
            if self.many and condition in featured and len(ranked.table) > 1
        ]
        return [*tables, *scatters]

    def _scores(self) -> dict[str, list[Block]]:
        """Every metric has its tables, but only those that decide are tested."""
        others = [Comparison(self.study, m) for m in METRICS.values() if m != self.study.metric]
        sections: dict[str, list[Block]] = {
            wording.capital(wording.measure(each.metric)): [
                *score_tables(each, self.order, tested=each in self.comparisons)
            ]
            for each in [*self.comparisons, *others]
            if not each.metric.estimates
        }
        estimates: list[Block] = [*map(ranking.interval_table, self.on_true_labels)]
        return {"Scores on true labels": estimates} | sections

    def _by_round(self) -> list[Block]:
        if self.many:
            return ["summary.csv has each data set's error by round, with intervals."]
        tables = round_tables(self.errors, "Test error in %", self.order)
        if self.costs is not None:
            tables += round_tables(self.costs, "Test cost", self.order, COST.digits)
        return [*published.sources(self.errors), *tables]
