"""Tables that set one dataset's runs side by side."""

from itertools import combinations

import pandas as pd

from fer.evaluation.intervals import difference, estimates
from fer.evaluation.metrics import headline, spread
from fer.report.entry import Entry, chance
from fer.report.links import faces_url
from fer.report.ranking import Group, Standings
from fer.report.table import Link, Number, Row, Table, mean_and_sd, percent, points, score_cells
from fer.report.verdict import extent, interval_note, is_clear


def scores_table(group: Group, stem: str) -> Table:
    note = "The ranking takes only the samples that all runs share, so its figures differ. "
    note = note * group.has_two_scores + interval_note(group.entries[0].predictions)
    title = "Scores" + " on each run's own samples" * group.has_two_scores
    rows = [_score_row(entry) for entry in group.ranked]
    return Table(f"{stem}.scores", title, group.context, rows, note)


def spread_table(group: Group, stem: str) -> Table:
    """Accuracy gets one column, so that the table fits a paper's page."""
    has_seeds = all(entry.predictions["seed"].nunique() > 1 for entry in group.entries)
    over, rows = "seed" if has_seeds else "fold", []
    for entry in group.ranked:
        row = {"Run": entry.name} | spread_cells(entry.predictions)
        row[f"Accuracy % over {over}s"] = mean_and_sd(spread(entry.predictions, over, "accuracy"))
        if entry.variant == "plain":
            row["Validation UAR %"] = validation_cell(entry.validation)
        rows.append(row)
    note = spread_note([entry.predictions for entry in group.entries])
    note = "Each run on its own samples. " * group.has_two_scores + note
    return Table(f"{stem}.mean-and-sd", "Mean and standard deviation", group.context, rows, note)


def spread_cells(predictions: pd.DataFrame) -> Row:
    return {
        "UAR %": percent(estimates(predictions)["uar"]),
        "UAR % over folds": mean_and_sd(spread(predictions, "fold")),
        "UAR % over seeds": mean_and_sd(spread(predictions, "seed")),
    }


def validation_cell(predictions: pd.DataFrame) -> Number:
    return percent(headline(predictions)["uar"])


def spread_note(tables: list[pd.DataFrame]) -> str:
    folds, seeds = (
        " or ".join(map(str, sorted({table[over].nunique() for table in tables} - {1})))
        for over in ("fold", "seed")
    )
    over = " and over ".join([f"{folds} folds"] * bool(folds) + [f"{seeds} seeds"] * bool(seeds))
    sentences = [
        f"UAR % pools all test answers. {interval_note(tables[0])}",
        f"Means ± standard deviations are over {over}." * bool(over),
        "Each was trained with one seed, so a lead may be its luck." * (not seeds),
    ]
    return " ".join(filter(None, sentences))


def ranking_table(group: Group, stem: str) -> Table:
    shared = group.places[0].predictions
    rows = [{"Run": place.entry.name} | score_cells(place.scores) for place in group.places]
    note = f"On the {extent(shared)} that these runs share. {interval_note(shared)}"
    return Table(f"{stem}.ranking", "Ranking on shared samples", group.context, rows, note)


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
    return Table(f"{stem}.paired-comparisons", "Paired comparisons", group.context, rows, note)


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
    return Table(
        f"{stem}.scores-with-lost-clips",
        "Scores with lost clips as errors",
        group.context,
        rows,
        note,
    )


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
            "Training s": Number(result.training_s),
            "Prediction ms": Number(result.predict_ms, ",.1f"),
            "Device": result.device,
        }
        for result in (run.result for run in dataset.runs)
    ]
    note = "Training covers all folds. Prediction is of one sample whose faces are already aligned."
    return Table(
        f"{dataset.dataset}.size-and-speed", "Size and speed", _context(dataset), rows, note
    )


def funnel_table(dataset: Standings) -> Table:
    """Runs with the same funnel share a column."""
    alike: dict[str, list[Entry]] = {}
    for run in dataset.runs:
        alike.setdefault(run.result.funnel.model_dump_json(), []).append(run)
    firsts = {", ".join(run.name for run in runs): runs[0] for runs in alike.values()}

    def counts(title: str, field: str) -> Row:
        found = {name: getattr(run.result.funnel, field) for name, run in firsts.items()}
        return (
            {"Step": title} | {n: Number(v) for n, v in found.items()}
            if any(found.values())
            else {}
        )

    rows = [counts("Clips found", "clips_found")]
    reasons = (lost.reason for run in firsts.values() for lost in run.result.funnel.left_out)
    rows += [_left_out_row(reason, firsts) for reason in dict.fromkeys(reasons)]
    rows += [
        counts("Clips used", "clips_used"),
        counts("Samples made from them", "samples"),
        counts("Of which derived neutrals", "derived_neutrals"),
        counts("Copies of held-out files, not trained on", "duplicates"),
    ]
    across = any(run.is_transfer for run in dataset.runs)
    note = "A run across datasets counts the clips of all of them." * across
    title, rows = "From files to samples", [row for row in rows if row]
    return Table(f"{dataset.dataset}.files-to-samples", title, _context(dataset), rows, note)


def _left_out_row(reason: str, runs: dict[str, Entry]) -> Row:
    cells = {}
    for name, run in runs.items():
        clips = sum(lost.clips for lost in run.result.funnel.left_out if lost.reason == reason)
        cells[name] = Number(clips, url=faces_url(run, "left-out", reason=reason) * bool(clips))
    most = max(cells.values(), key=lambda cell: cell.value)
    return {"Step": Link(f"Left out: {reason}", most.url), **cells}


def _score_row(entry: Entry) -> Row:
    row = {"Run": entry.name} | score_cells(entry.scores)
    return row | {
        "Chance %": percent(chance(entry.predictions)),
        "Classes": Number(entry.predictions["label"].nunique()),
        "Samples": Number(entry.predictions["sample"].nunique()),
    }


def _context(dataset: Standings) -> str:
    return dataset.dataset + ": synthetic data" * dataset.synthetic
