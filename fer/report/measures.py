"""Tables of intensity levels, and of the multilabel models' independent labels."""

from typing import Any

from fer.report.entry import Entry
from fer.report.table import Number, Row, Table, percent

# Shares are shown as percentages; the others as they are.
MEASURES = {
    "accuracy": "Emotion accuracy %",
    "paper_weighted_accuracy": "Accuracy %, weighted 14:2 like the paper's test sets",
    "level_accuracy": "Level accuracy %",
    "level_error": "Mean error, in levels",
    "weighted_kappa": "Quadratic weighted kappa",
    "label_accuracy": "Per-label accuracy %",
    "label_accuracy_of_always_no": "Per-label accuracy % of always answering no",
    "exact_match": "Exact match %",
    "hamming_loss": "Hamming loss",
    "ranking_loss": "Ranking loss",
    "average_precision": "Average precision",
    "coverage": "Coverage, counted from 0",
}


def measure(name: str, value: float) -> Number:
    return percent(value) if "%" in MEASURES[name] else Number(value, ".3f")


def level_table(entry: Entry) -> Table:
    note = "These levels are derived from how far the face had moved; nobody rated them."
    rows = _measures(entry.result.levels)
    derived = entry.result.levels_derived
    return Table(f"{entry.stem}.intensity", "Intensity", entry.context, rows, note * derived)


def multilabel_table(entry: Entry) -> Table:
    note = "Most labels do not apply to a sample, so per-label accuracy is high even for a guess."
    if not entry.result.card["task"]["levels"]:
        note += " The data has no intensity levels, so this model learned emotion alone."
    rows = _measures(entry.result.multilabel)
    return Table(f"{entry.stem}.multilabel", "Multilabel scores", entry.context, rows, note)


def label_table(entry: Entry) -> Table:
    rows: list[Row] = []
    for name, label in entry.result.multilabel.get("labels", {}).items():
        (rejected, false), (missed, found) = label["confusion"]
        counts = {"True yes": found, "False no": missed, "False yes": false, "True no": rejected}
        row: Row = {"Label": name, "Accuracy %": percent(label["accuracy"])}
        rows.append(row | {title: Number(count) for title, count in counts.items()})
    note = "Each label's own confusion matrix. A label is given where its score reaches 0.5."
    return Table(f"{entry.stem}.by-label", "By label", entry.context, rows, note)


def _measures(values: dict[str, Any]) -> list[Row]:
    return [
        {"Measure": title, "Value": measure(name, values[name])}
        for name, title in MEASURES.items()
        if name in values
    ]
