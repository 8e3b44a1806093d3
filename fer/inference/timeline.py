"""Each face's class probabilities over time."""

from pathlib import Path
from threading import Lock

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fer.inference.columns import Status, cause_of, caveats, printable, row_times_s
from fer.inference.signature import SIGNATURE
from fer.runtime.files import atomic

_MOST_FACES = 8
_MOST_MARKERS = 100
_DRAWING = Lock()  # matplotlib's settings and fonts are the whole process's


def plot_timeline(predictions: pd.DataFrame, out: Path) -> None:
    """A panel for each of the faces that have the most answers."""
    answers = predictions[predictions["status"] == Status.OK]
    counts = answers["face"].value_counts()
    faces = sorted(counts.index[:_MOST_FACES])
    windows = predictions.filter(["time_s", "start_s", "end_s"]).dropna().drop_duplicates()
    left_out = f"{len(faces)} of {len(counts)} faces" if len(faces) < len(counts) else ""
    gray = "gray: unclear" if faces and (predictions["status"] == Status.UNCLEAR).any() else ""
    notes = ", ".join(filter(None, [left_out, gray, caveats(predictions)]))

    with _DRAWING, matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}):
        figure = Figure((10, 1.2 + 2 * max(len(faces), 1)), layout="constrained")
        panels = figure.subplots(max(len(faces), 1), sharex=True, squeeze=False)[:, 0]
        title = printable(predictions["source"].iloc[0])
        figure.suptitle(f"{title}\n{notes}".strip())
        classes = [name.removeprefix("p_") for name in answers.filter(regex="^p_")]
        for panel, face in zip(panels, faces, strict=False):
            _plot_face(panel, windows.merge(predictions[predictions["face"].isin([face])], "left"))
            panel.set_ylabel(f"face #{face}\nprobability")
        if faces:
            figure.legend(panels[0].lines, classes, loc="outside right center", frameon=False)
        else:
            reasons = map(cause_of, predictions["status"], predictions["problem"], strict=True)
            causes = "\n".join(dict.fromkeys(reasons))
            panels[0].text(0.5, 0.5, causes, ha="center", transform=panels[0].transAxes)
        panels[-1].set(
            xlabel="time (s)", xlim=(windows["start_s"].min(), windows["end_s"].max() or None)
        )
        with atomic(out) as scratch:
            figure.savefig(scratch, dpi=130, metadata={"Creator": SIGNATURE})


def _plot_face(panel: Axes, rows: pd.DataFrame) -> None:
    """A window without an answer leaves a gap, which is gray where the face is unclear."""
    middles_s = row_times_s(rows).to_numpy()
    size = 4 if len(rows) <= _MOST_MARKERS else 1
    panel.plot(middles_s, rows.filter(regex="^p_").to_numpy(), marker="o", markersize=size)
    unclear = rows[rows["status"] == Status.UNCLEAR]
    spans_s = list(zip(unclear["start_s"], unclear["end_s"] - unclear["start_s"], strict=True))
    panel.broken_barh(spans_s, (0, 1), color="0.92")
    panel.set_ylim(-0.03, 1.03)
    panel.spines[["top", "right"]].set_visible(False)
    panel.grid(axis="y", alpha=0.3)
