"""The report's figures."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from fer.evaluation import metrics
from fer.evaluation.intervals import Estimate
from fer.report.chart import ACCENT, MUTED, Chart
from fer.report.entry import Entry, chance
from fer.report.links import faces_url
from fer.training.curves import mean_curve

_LONGEST_LABEL = 22
_GUIDE: dict[str, Any] = {"color": MUTED, "linewidth": 0.8, "linestyle": (0, (3, 3))}


def intervals(chart: Chart, uars: dict[str, Estimate], guess: float) -> Chart:
    with chart.drawing(5.5, 1.1 + 0.3 * len(uars)) as axes:
        for row, (value, ends) in enumerate(uars.values()):
            axes.plot(100 * np.array(ends or []), [row] * len(ends or []), color=ACCENT, lw=1.5)
            axes.plot(100 * value, row, "o", color=ACCENT, clip_on=False)
        axes.axvline(100 * guess, **_GUIDE)
        axes.set_yticks(range(len(uars)), list(uars))
        axes.set(xlim=(0, 100), ylim=(len(uars) - 0.5, -0.5))
        axes.set_xlabel("UAR %, with its 95% interval; chance is dashed")
    return chart


def confusion(entry: Entry) -> Chart:
    chart = Chart(f"{entry.stem}.confusion", "Confusion", entry.context)
    counts = metrics.confusion(entry.predictions, entry.classes)
    return _matrix(
        chart, counts, entry.classes, lambda a, b: faces_url(entry, "all", truth=a, answer=b)
    )


def level_confusion(entry: Entry) -> Chart:
    context = entry.context + "; derived levels" * entry.result.levels_derived
    chart = Chart(f"{entry.stem}.level-confusion", "Confusion of levels", context)
    levels = entry.result.card["task"]["levels"]
    return _matrix(chart, np.array(entry.result.levels["confusion"]), levels)


def learning(entry: Entry) -> Chart:
    note = "A line per fold and seed. Dots mark the epochs that were kept."
    chart = Chart(f"{entry.stem}.learning-curves", "Learning", entry.context, note)
    with chart.drawing() as axes:
        for history in entry.result.histories.values():
            uars = [100 * epoch["validation_uar"] for epoch in history["epochs"]]
            axes.plot(range(1, len(uars) + 1), uars, color=ACCENT, alpha=0.55, linewidth=1.2)
            best = history["best_epoch"]
            axes.plot(best, uars[best - 1], "o", color=ACCENT, markersize=4, clip_on=False)
        axes.axhline(100 * chance(entry.predictions), **_GUIDE)
        _by_epoch(axes, "Validation UAR %; chance is dashed", top=100)
    return chart


def losses(entry: Entry) -> Chart:
    note = "Means over folds. Validation loss is the emotion's cross-entropy, whatever is trained."
    chart = Chart(f"{entry.stem}.loss-curves", "Loss", entry.context, note)
    means = pd.DataFrame(mean_curve(entry.result.histories.values()))
    with chart.drawing() as axes:
        for side, colour in ("training", MUTED), ("validation", ACCENT):
            axes.plot(means.index + 1, means[f"{side}_loss"], ".-", color=colour, label=side)
        axes.legend()
        _by_epoch(axes, "Loss", top=None)
    return chart


def calibration(entry: Entry) -> Chart:
    error = 100 * metrics.calibration_error(entry.predictions)
    note = (
        f"Confidence is off by {error:.1f} points on average. Below the diagonal the model is "
        "too sure. Larger dots hold more samples."
    )
    chart = Chart(f"{entry.stem}.calibration", "Calibration", entry.context, note)
    bins = metrics.reliability(entry.predictions)
    with chart.drawing() as axes:
        axes.plot([0, 100], [0, 100], **_GUIDE)
        sizes = 8 + 110 * bins["samples"] / bins["samples"].max()
        place = 100 * bins["confidence"], 100 * bins["accuracy"]
        axes.scatter(*place, sizes, color=ACCENT, linewidths=0, clip_on=False)
        axes.set(xlabel="Confidence %", ylabel="Accuracy %", xlim=(0, 100), ylim=(0, 100))
    return chart


def fusion(entry: Entry, name: str) -> Chart:
    note = "The dashed weight was set beforehand. Choosing the peak would be tuning on test data."
    chart = Chart(name, "Fusion weight", entry.context, note)
    curve = pd.DataFrame(entry.result.fusion_curve)
    with chart.drawing() as axes:
        axes.plot(curve["weight"], 100 * curve["uar"], color=ACCENT)
        axes.axvline(entry.result.card["settings"]["fusion_weight"], **_GUIDE)
        axes.set(xlabel="b, from SFCN alone (0) to DFSCN alone (1)", xlim=(0, 1))
        axes.set(ylabel="UAR %", ylim=(0, 100))
    return chart


def _by_epoch(axes: Axes, label: str, top: float | None) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.set(xlabel="Epoch", ylabel=label, ylim=(0, top))


def _matrix(
    chart: Chart,
    counts: np.ndarray,
    names: Sequence[str],
    url_of: Callable[[str, str], str] | None = None,
) -> Chart:
    chart.note = "Counts of answers, shaded by their share of the row."
    shares = counts / counts.sum(1, keepdims=True).clip(1)
    labels = [n if len(n) <= _LONGEST_LABEL else n[: _LONGEST_LABEL - 1] + "…" for n in names]
    growth = max(1, len(names) / 8)
    with chart.drawing(4 * growth, 3.3 * growth) as axes:
        for row, column in zip(*counts.nonzero(), strict=True):
            shade = to_rgba(ACCENT, 0.04 + 0.56 * shares[row, column])
            corner = column - 0.48, row - 0.48
            axes.add_artist(cell := Rectangle(corner, 0.96, 0.96, fc=shade, in_layout=False))
            if url_of:
                cell.set_gid(gid := f"link-{len(chart.links)}")
                actual, answer = names[row], names[column]
                chart.links[gid] = url_of(actual, answer), f"Faces: {actual}, answered {answer}"
            count = str(counts[row, column])
            axes.text(column, row, count, ha="center", va="center", size=8, in_layout=False)
        axes.set_xticks(range(len(names)), labels, rotation=35, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(names)), labels)
        last = len(names) - 0.5
        axes.set(xlim=(-0.5, last), ylim=(last, -0.5), xlabel="Predicted", ylabel="Actual")
    return chart
