"""Tables that set one dataset's runs side by side."""

from itertools import combinations

from fer.evaluation.intervals import difference
from fer.report.entry import Entry, chance
from fer.report.ranking import Group, Standings
from fer.report.table import Number, Row, Table, percent, points, score_cells
from fer.report.verdict import extent, interval_note, is_clear


def scores_table(group: Group, stem: str) -> Table:
    note = "Each run on all of its own samples and classes; the ranking uses only shared ones. "
    note = note * (len(group.entries) > 1) + interval_note(group.entries[0].predictions)
    rows = [_score_row(entry) for entry in group.ranked]
    return Table(f"{stem}.scores", "Scores", group.context, rows, note)


def ranking_table(group: Group, stem: str) -> Table:
    shared = group.places[0].predictions
    rows = [{"Run": place.entry.name} | score_cells(place.scores) for place in group.places]
    note = f"On the {extent(shared)} that these runs share. {interval_note(shared)}"
    return Table(f"{stem}.ranking", "Ranking", group.context, rows, note)


def pairs_table(group: Group, stem: str) -> Table:
    rows: list[Row] = []
    for first, second in combinations(group.places, 2):
        lead = difference(first.predictions, second.predictions)
        names: Row = {"Run": first.entry.name, "Against": second.entry.name}
        rows.append(names | {"UAR lead": points(lead), "Clear": "yes" if is_clear(lead) else "no"})
    note = (
        "In points, on the shared samples. A lead is clear if its 95% interval leaves out zero. "
        "Of many pairs with no real difference, one in twenty looks clear."
    )
    return Table(f"{stem}.pairs", "Paired comparisons", group.context, rows, note)


def lost_table(group: Group, stem: str) -> Table:
    rows: list[Row] = [
        {
            "Run": run.name,
            "Test clips lost": Number(run.result.metrics["dropped_test_clips"]),
            "UAR %": percent(run.result.metrics["uar_with_dropped"]),
            "Accuracy %": percent(run.result.metrics["accuracy_with_dropped"]),
        }
        for run in group.ranked
        if run.variant == "plain" and run.result.metrics["dropped_test_clips"]
    ]
    note = "Test clips without a usable face get no answer. Here each counts as a wrong one."
    return Table(f"{stem}.lost", "Scores with lost clips as errors", group.context, rows, note)


def gaps_table(dataset: Standings) -> Table:
    rows: list[Row] = [
        {
            "Run": place.entry.name,
            "UAR %": percent(place.scores["uar"]),
            "Gap": points(gap.size) if place is gap.loose else "",
            "Protocol": place.entry.protocol,
        }
        for gap in dataset.gaps
        for place in (gap.strict, gap.loose)
    ]
    note = (
        "Pairs of runs that differ in protocol alone, on the samples that both tested. What a "
        "model gains from having seen the test people does not carry over to new ones."
    )
    return Table(f"{dataset.dataset}.leakage", "Leakage", _context(dataset), rows, note)


def cost_table(dataset: Standings) -> Table:
    rows: list[Row] = [
        {
            "Run": result.run,
            "Parameters": Number(result.parameters),
            "Weights MB": Number(result.weights_bytes / 1e6, ",.2f"),
            "Training s": Number(sum(fold["seconds"] for fold in result.histories.values())),
            "Prediction ms": Number(result.predict_ms, ",.1f"),
            "Device": result.device,
        }
        for result in (run.result for run in dataset.runs)
    ]
    note = "Training covers all folds. Prediction is of one sample whose faces are already aligned."
    return Table(f"{dataset.dataset}.cost", "Size and speed", _context(dataset), rows, note)


def funnel_table(dataset: Standings) -> Table:
    """Runs with the same funnel share a column."""
    alike: dict[str, list[Entry]] = {}
    for run in dataset.runs:
        alike.setdefault(run.result.funnel.model_dump_json(), []).append(run)
    funnels = {", ".join(r.name for r in runs): runs[0].result.funnel for runs in alike.values()}
    steps = {"Clips found": {name: funnel.clips_found for name, funnel in funnels.items()}}
    for name, funnel in funnels.items():
        for lost in funnel.left_out:
            step = steps.setdefault(f"Left out: {lost.reason}", {})
            step[name] = step.get(name, 0) + lost.clips
    for title, field in {
        "Clips used": "clips_used",
        "Samples made from them": "samples",
        "Of which derived neutrals": "derived_neutrals",
        "Copies of held-out files, not trained on": "duplicates",
    }.items():
        steps[title] = {name: getattr(funnel, field) for name, funnel in funnels.items()}
    rows = [
        {"Step": title} | {name: Number(counts.get(name, 0)) for name in funnels}
        for title, counts in steps.items()
        if any(counts.values())
    ]
    across = any(run.is_transfer for run in dataset.runs)
    note = "A run across datasets counts the clips of all of them." * across
    title = "From files to samples"
    return Table(f"{dataset.dataset}.funnel", title, _context(dataset), rows, note)


def _score_row(entry: Entry) -> Row:
    row = {"Run": entry.name} | score_cells(entry.scores)
    return row | {
        "Chance %": percent(chance(entry.predictions)),
        "Classes": Number(entry.predictions["label"].nunique()),
        "Samples": Number(entry.predictions["sample"].nunique()),
    }


def _context(dataset: Standings) -> str:
    return dataset.dataset + ": synthetic data" * dataset.synthetic
