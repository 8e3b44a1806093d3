"""The table and plot of an ablation or a sweep. Validation people alone choose the winner."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fer.evaluation.intervals import difference, estimates
from fer.evaluation.metrics import headline
from fer.report import plots
from fer.report.chart import Chart
from fer.report.entry import Entry, chance
from fer.report.overview import spread_cells, spread_note, validation_cell
from fer.report.ranking import on_shared
from fer.report.table import Number, Row, Table, percent, points, score_cells
from fer.report.verdict import extent
from fer.runtime.errors import FerError


class Arm(NamedTuple):
    settings: Row  # what tells it from the others
    trials: list[Entry]  # no two with the same seed

    @property
    def name(self) -> str:
        return "; ".join(map(str, self.settings.values()))


def compare_arms(stem: str, title: str, arms: dict[str, list[Entry]]) -> tuple[Table, Chart]:
    """An ablation: each arm's gain over the first."""
    named = [Arm({"Arm": name}, trials) for name, trials in arms.items()]
    table, tested = _table(stem, title, named)
    for row, arm, own in zip(table.rows, named, tested, strict=True):
        row["Gain"] = "" if own is tested[0] else points(difference(own, tested[0]))
        if len(arm.trials) > 1:
            trials = (headline(trial)["uar"] for _, trial in own.groupby("seed"))
            row["UAR % by trial"] = ", ".join(percent(uar).figure for uar in trials)
    table = replace(table, note=f"{table.note} Gain is in UAR points over the first arm, paired.")
    return table, _chart(table, named, tested)


def compare_sweep(stem: str, title: str, arms: list[Arm]) -> tuple[Table, Chart]:
    table, tested = _table(stem, title, arms)
    return table, _chart(table, arms, tested)


def _table(stem: str, title: str, arms: list[Arm]) -> tuple[Table, list[pd.DataFrame]]:
    """With each arm's test predictions."""
    tested, is_cut = _pooled(arms, lambda entry: entry.predictions)
    held_out, _ = _pooled(arms, lambda entry: entry.validation)
    rows = [
        arm.settings
        | {"Validation UAR %": validation_cell(validation)}
        | spread_cells(test)
        | {"Accuracy %": percent(headline(test)["accuracy"])}
        for arm, validation, test in zip(arms, held_out, tested, strict=True)
    ]
    best = _best(held_out)
    is_tie = [headline(own)["uar"] for own in held_out].count(headline(held_out[best])["uar"]) > 1
    sentences = [
        f"Chosen on validation people: {arms[best].name}{', the first of a tie' * is_tie}.",
        "All other scores are on test people.",
        f"They take the {extent(tested[0])} that all share." * is_cut,
        spread_note(tested),
        _choice_by_fold(held_out, tested),
    ]
    note = " ".join(filter(None, sentences))
    return Table(stem, title, arms[0].trials[0].context, rows, note, best), tested


def _pooled(
    arms: list[Arm], side: Callable[[Entry], pd.DataFrame]
) -> tuple[list[pd.DataFrame], bool]:
    """Each arm's trials together, and whether they had to be cut to the samples that all share."""
    tables = [pd.concat(map(side, arm.trials), ignore_index=True) for arm in arms]
    samples = {frozenset(t[["fold", "sample", "label"]].itertuples(index=False)) for t in tables}
    if len(samples) == 1:
        return tables, False
    entries = [replace(arm.trials[0], predictions=t) for arm, t in zip(arms, tables, strict=True)]
    if not (shared := on_shared(entries)):
        raise FerError("these experiments share fewer than two classes, so they cannot be ranked")
    return shared, True


def _best(tables: list[pd.DataFrame]) -> int:
    return int(np.argmax([headline(table)["uar"] for table in tables]))


def _choice_by_fold(held_out: list[pd.DataFrame], tested: list[pd.DataFrame]) -> str:
    """One fold's validation people are another's test people, so a pooled choice has met them."""
    folds = set(tested[0]["fold"])
    if len(folds) < 2 or folds - set(held_out[0]["fold"]):
        return ""
    if len({own["seed"].nunique() for own in tested}) > 1:  # folds would weigh unequally
        return ""
    picks = {fold: tested[_best([t[t["fold"] == fold] for t in held_out])] for fold in folds}
    answers = pd.concat(table[table["fold"] == fold] for fold, table in picks.items())
    uar = percent(headline(answers)["uar"]).figure
    return f"Choosing anew in each fold, on its own validation people alone, gives {uar}% UAR."


def _chart(table: Table, arms: list[Arm], tested: list[pd.DataFrame]) -> Chart:
    uars = {
        arm.name + " (chosen)" * (place == table.chosen): estimates(own)["uar"]
        for place, (arm, own) in enumerate(zip(arms, tested, strict=True))
    }
    chart = Chart(table.name, table.title, f"{table.title}. {table.context}")
    return plots.intervals(chart, uars, chance(tested[0]))


def fusion_weights(stem: str, title: str, entries: list[Entry]) -> tuple[Table, Chart]:
    fused = next(entry for entry in entries if entry.variant == "fused")
    rows = [
        {"b": Number(point["weight"], ".1f")} | score_cells(point)
        for point in fused.result.fusion_curve[::10]
    ]
    chart = plots.fusion(fused, stem)
    note = "b = 0 is SFCN alone, and b = 1 is DFSCN alone. Choosing b here would tune on test data."
    return Table(stem, title, fused.context, rows, note), chart
