"""The columns of the prediction table and of the landmark table."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fer.faces.clip import TrackedFrame
from fer.faces.pose import head_pose

type Row = dict[str, Any]  # a column that it leaves out is empty

BOX = ("left", "top", "right", "bottom")
_POSE = ("yaw_deg", "pitch_deg", "roll_deg")
_POINTS = tuple(f"{axis}_{point}" for point in range(68) for axis in "xy")
_CAVEATS = {"person_calibrated": "person-calibrated", "synthetic_model": "synthetic model"}

SYNTHETIC = "this model was trained on synthetic faces, so its answers about people mean little"

LANDMARKS = pa.schema(
    {"source": pa.string(), "face": pa.int64(), "frame": pa.int64()}
    | dict.fromkeys(("time_s", *BOX, *_POSE, *_POINTS), pa.float64())
)


class Status(StrEnum):
    OK = "ok"
    NO_FACE = "no_face"
    UNCLEAR = "unclear"
    TURNED_AWAY = "turned_away"
    TOO_SHORT = "too_short"
    UNREADABLE = "unreadable"


def prediction_schema(classes: Sequence[str], levels: Sequence[str]) -> pa.Schema:
    return pa.schema(
        {"source": pa.string(), "face": pa.int64()}
        | dict.fromkeys(("start_s", "end_s"), pa.float64())
        | dict.fromkeys(("status", "label"), pa.string())
        | {f"p_{name}": pa.float32() for name in classes}
        | ({"intensity": pa.string()} if levels else {})
        | {f"intensity_{name}": pa.float32() for name in levels}
        | dict.fromkeys((*BOX, "first_seen_s", "last_seen_s"), pa.float64())
        | {"frames": pa.int64(), "problem": pa.string()}
        | dict.fromkeys(_CAVEATS, pa.bool_())
    )


def is_own_table(table: pd.DataFrame) -> bool:
    """It has just our columns, and each label is its row's likeliest class."""
    names = [*map(str, table)]
    classes, levels = (
        [n.removeprefix(p) for n in names if n.startswith(p)] for p in ("p_", "intensity_")
    )
    if names != prediction_schema(classes, levels).names:
        return names == LANDMARKS.names
    shares = table.filter(regex="^p_").dropna()
    likeliest = shares.idxmax(axis=1).str.removeprefix("p_") if len(shares) else shares.index
    return table["label"].dropna().astype(str).tolist() == likeliest.tolist()


def landmark_rows(source: str, frame: TrackedFrame) -> Iterator[Row]:
    for face in (detection.face for detection in frame.detections):
        row = {"source": source, "face": face.id, "frame": frame.number}
        numbers = np.concatenate([face.box, head_pose(face.points), face.points.ravel()])
        yield row | seconds(time_s=frame.time_s) | hundredths((*BOX, *_POSE, *_POINTS), numbers)


def seconds(**times_s: float) -> Row:
    return {name: round(time_s, 6) for name, time_s in times_s.items()}


def hundredths(names: Sequence[str], numbers: np.ndarray) -> Row:
    return dict(zip(names, numbers.astype(float).round(2).tolist(), strict=True))


def cause_of(status: str, problem: object) -> str:
    """Why a row has no answer, in a few words."""
    words = status.replace("_", " ")
    return f"{words}: {problem}" if status == Status.UNCLEAR else words


def caveats(predictions: pd.DataFrame) -> str:
    """What a picture of these predictions must not keep quiet about."""
    return ", ".join(note for column, note in _CAVEATS.items() if predictions[column].any())


def printable(name: str) -> str:
    """With control characters spelled out: a terminal would obey them, and SVG forbids them."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name)
