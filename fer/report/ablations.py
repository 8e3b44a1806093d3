"""An ablation's table and plot."""

import pandas as pd

from fer.evaluation.intervals import difference, estimates
from fer.report import plots
from fer.report.chart import Chart
from fer.report.entry import Entry, chance
from fer.report.table import Number, Row, Table, percent, points, score_cells
from fer.report.verdict import interval_note


def compare_arms(stem: str, title: str, arms: dict[str, list[Entry]]) -> tuple[Table, Chart]:
    """Each arm holds an entry per trial. Its scores are over all of its trials together."""
    pooled = {arm: pd.concat(e.predictions for e in trials) for arm, trials in arms.items()}
    scores = {arm: estimates(predictions) for arm, predictions in pooled.items()}
    first = next(iter(arms))
    rows = []
    for arm, trials in arms.items():
        gain = "" if arm == first else points(difference(pooled[arm], pooled[first]))
        row: Row = {"Arm": arm, "UAR %": percent(scores[arm]["uar"]), "Gain": gain}
        row["Accuracy %"] = percent(scores[arm]["accuracy"].value)
        if len(trials) > 1:
            row["UAR % by trial"] = ", ".join(percent(e.scores["uar"]).figure for e in trials)
        rows.append(row)
    note = f"Gain is in UAR points over the first arm, paired. {interval_note(pooled[first])}"
    if len(arms[first]) == 1:
        note += " Each arm was trained once, so a gain may be the luck of the seed."
    context = arms[first][0].context
    uars = {arm: own["uar"] for arm, own in scores.items()}
    chart = plots.intervals(Chart(stem, title, f"{title}. {context}"), uars, chance(pooled[first]))
    return Table(stem, title, context, rows, note), chart


def fusion_weights(stem: str, title: str, entries: list[Entry]) -> tuple[Table, Chart]:
    fused = next(entry for entry in entries if entry.variant == "fused")
    rows = [
        {"b": Number(point["weight"], ".1f")} | score_cells(point)
        for point in fused.result.fusion_curve[::10]
    ]
    chart = plots.fusion(fused, stem)
    note = "b = 0 is SFCN alone, and b = 1 is DFSCN alone. Choosing b here would tune on test data."
    return Table(stem, title, fused.context, rows, note), chart
