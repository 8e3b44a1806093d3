"""Which tables and figures a dataset's chapter holds, and in what order."""

from dataclasses import dataclass

from fer.report import breakdown, measures, overview, plots
from fer.report.chart import Chart
from fer.report.entry import Entry, chance
from fer.report.published import published_tables
from fer.report.ranking import Standings
from fer.report.table import Table


@dataclass(frozen=True)
class Detail:
    entry: Entry
    charts: list[Chart]
    tables: list[Table]


@dataclass(frozen=True)
class Chapter:
    standings: Standings
    stems: list[str]  # how each group's files start
    tables: list[Table]
    details: list[Detail]
    # The page shows these as its opening bars; they are kept for their files.
    ranking_tables: list[Table]
    ranking_charts: list[Chart]

    @property
    def all_tables(self) -> list[Table]:
        return self.ranking_tables + self.tables + [t for d in self.details for t in d.tables]

    @property
    def all_charts(self) -> list[Chart]:
        return self.ranking_charts + [chart for detail in self.details for chart in detail.charts]


def chapter(dataset: Standings) -> Chapter:
    tables, lost, ranking_tables, ranking_charts = [], [], [], []
    for group, stem in zip(dataset.groups, stems := _stems(dataset), strict=True):
        tables += [overview.scores_table(group, stem), overview.spread_table(group, stem)]
        tables.append(overview.pairs_table(group, stem))
        lost.append(overview.lost_table(group, stem))
        if group.places:
            ranking_tables.append(overview.ranking_table(group, stem))
            uars = {place.entry.name: place.scores["uar"] for place in group.places}
            chart = Chart(f"{stem}.ranking", "Ranking", group.context)
            ranking_charts.append(plots.intervals(chart, uars, chance(group.places[0].predictions)))
    tables.append(overview.gaps_table(dataset))
    tables += [table for run in dataset.runs for table in published_tables(run)]
    tables += [overview.funnel_table(dataset), *lost, overview.cost_table(dataset)]
    details = [_detail(entry) for entry in dataset.entries]
    return Chapter(dataset, stems, _filled(tables), details, ranking_tables, ranking_charts)


def _stems(dataset: Standings) -> list[str]:
    """The headline's files take the dataset's name alone, and the others their protocol's too."""
    firsts = [group.entries[0] for group in dataset.groups[1:]]
    names = ["calibrated" if one.calibrated else one.result.protocol.name for one in firsts]
    numbers = [names[: place + 1].count(name) for place, name in enumerate(names)]
    others = (name + f"-{n}" * (n > 1) for name, n in zip(names, numbers, strict=True))
    return [dataset.dataset, *(f"{dataset.dataset}.{name}" for name in others)]


def _detail(entry: Entry) -> Detail:
    result, charts = entry.result, [plots.confusion(entry)]
    tables = [breakdown.class_table(entry), breakdown.slice_table(entry)]
    if entry.variant == "fused":  # its scores are not probabilities
        charts.append(plots.fusion(entry, f"{entry.stem}.fusion-weight"))
    else:
        charts.append(plots.calibration(entry))
    if entry.variant == "plain":
        if all(history["epochs"] for history in result.histories.values()):
            charts += [plots.learning(entry), plots.losses(entry)]
        if result.levels:
            charts.append(plots.level_confusion(entry))
        tables += [measures.level_table(entry), measures.multilabel_table(entry)]
        tables.append(measures.label_table(entry))
    return Detail(entry, charts, _filled([*tables, breakdown.person_table(entry)]))


def _filled(tables: list[Table]) -> list[Table]:
    return [table for table in tables if table.rows]
