"""The columns of the tables of predictions, summaries and landmarks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from fer.faces.clip import TrackedFrame
from fer.faces.pose import head_pose
from fer.features.inputs import Arrays
from fer.inference.measures import MEASURES, POSE
from fer.inference.options import Options
from fer.models.card import Task

type Row = dict[str, Any]  # a column that it leaves out is empty
type Schema = dict[str, str]  # each column's type, by its name in Arrow

BOX = ("left", "top", "right", "bottom")
_POINTS = tuple(f"{axis}_{point}" for point in range(68) for axis in "xy")
_CAVEATS = {"person_calibrated": "person-calibrated", "synthetic_model": "synthetic model"}
_PREFIXES = "p_", "share_", "intensity_"

SYNTHETIC = "this model was trained on synthetic faces, so its answers about people mean little"

LANDMARKS = {"source": "string", "face": "int64", "frame": "int64"} | dict.fromkeys(
    ("time_s", *BOX, *POSE, *_POINTS), "float64"
)
# What rows carry on their way to a summary: the input's number, and the time that they add.
TALLIES = {"input": "int64", "seen_s": "float64", "readable_s": "float64"}


class Status(StrEnum):
    OK = "ok"
    NO_FACE = "no_face"
    UNCLEAR = "unclear"
    TURNED_AWAY = "turned_away"
    TOO_SHORT = "too_short"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Answers:
    """The columns that hold a model's answer."""

    classes: list[str]
    levels: list[str]
    places: Sequence[int] = ()  # of `classes` among all of the model's

    @classmethod
    def of(cls, task: Task, options: Options) -> Self:
        classes = options.classes_among(task.classes)
        return cls(classes, task.levels, [*map(task.classes.index, classes)])

    @cached_property
    def shares(self) -> list[str]:
        return [f"p_{name}" for name in self.classes] + [f"intensity_{n}" for n in self.levels]

    @property
    def fields(self) -> Schema:
        return (
            {"label": "string"}
            | {f"p_{name}": "float32" for name in self.classes}
            | ({"intensity": "string"} if self.levels else {})
            | {f"intensity_{name}": "float32" for name in self.levels}
        )

    def of_outputs(self, outputs: Arrays) -> Row:
        """From a network's outputs for one sample's inputs."""
        chosen = outputs["emotion"].mean(0, float)[self.places] + np.finfo(float).tiny
        levels = outputs["level"].mean(0) if "level" in outputs else [np.nan] * len(self.levels)
        return self.cells(np.append(chosen / chosen.sum(), levels))

    def cells(self, shares: np.ndarray) -> Row:
        """The levels' shares are NaN if the data had levels that the model does not learn."""
        shares, count = shares.astype(np.float32), len(self.classes)
        known = shares[~np.isnan(shares)]
        row: Row = dict(zip(self.shares, known.tolist(), strict=False))
        row["label"] = self.classes[known[:count].argmax()]
        if len(known) > count:
            row["intensity"] = self.levels[known[count:].argmax()]
        return row


def prediction_schema(answers: Answers, options: Options, given: Sequence[str] = ()) -> Schema:
    """`given` are the user's own columns."""
    return (
        dict.fromkeys(("source", *given), "string")
        | {"face": "int64"}
        | ({"frame": "int64", "time_s": "float64"} if options.per_frame else {})
        | dict.fromkeys(("start_s", "end_s"), "float64")
        | {"status": "string"}
        | answers.fields
        | _measure_fields(options)
        | dict.fromkeys((*BOX, "first_seen_s", "last_seen_s"), "float64")
        | {"frames": "int64", "problem": "string"}
        | dict.fromkeys(_CAVEATS, "bool")
    )


def summary_schema(answers: Answers, options: Options, given: Sequence[str] = ()) -> Schema:
    return (
        dict.fromkeys(("source", *given), "string")
        | {"face": "int64", "main_face": "bool"}
        | dict.fromkeys(("seen_s", "readable_s"), "float64")
        | answers.fields
        | {f"share_{name}": "float64" for name in answers.classes}
        | _measure_fields(options)
        | {"problem": "string"}
        | dict.fromkeys(_CAVEATS, "bool")
    )


def _measure_fields(options: Options) -> Schema:
    fields = dict.fromkeys(MEASURES, "float64") | {"blinks": "int64"}
    return fields if options.measures else {}


def _own_headers(answers: Answers, given: Sequence[str] = ()) -> Iterator[list[str]]:
    for schema in prediction_schema, summary_schema:
        for per_frame in False, True:
            for measures in False, True:
                yield [*schema(answers, Options(per_frame=per_frame, measures=measures), given)]


_OWN_NAMES = {name for header in _own_headers(Answers([], ["any"])) for name in header}


def given_name(name: str) -> str:
    """A user's column makes way for one of ours."""
    is_taken = name in _OWN_NAMES or name in TALLIES or name.startswith(_PREFIXES)
    return f"given_{name}" if is_taken else name


def is_own_table(table: pd.DataFrame, given: Sequence[str]) -> bool:
    """It has just our columns and those `given`, and each label is its row's likeliest class."""
    names = [*map(str, table)]
    classes, _, levels = ([n.removeprefix(p) for n in names if n.startswith(p)] for p in _PREFIXES)
    if names not in _own_headers(Answers(classes, levels), [n for n in names if n in given]):
        return names == [*LANDMARKS]
    shares = table.filter(regex="^p_").dropna()
    likeliest = shares.idxmax(axis=1).str.removeprefix("p_") if len(shares) else shares.index
    return table["label"].dropna().astype(str).tolist() == likeliest.tolist()


def box_rows(frame: TrackedFrame) -> Iterator[Row]:
    for face in (detection.face for detection in frame.detections):
        yield {"face": face.id, "frame": frame.number} | hundredths(BOX, face.box)


def landmark_rows(source: str, frame: TrackedFrame) -> Iterator[Row]:
    about = {"source": source} | seconds(time_s=frame.origin_s + frame.time_s)
    for box, detection in zip(box_rows(frame), frame.detections, strict=True):
        points = detection.face.points
        yield about | box | hundredths((*POSE, *_POINTS), np.append(head_pose(points), points))


def seconds(**times_s: float) -> Row:
    return {name: round(time_s, 6) for name, time_s in times_s.items()}


def hundredths(names: Sequence[str], numbers: np.ndarray) -> Row:
    return dict(zip(names, numbers.astype(float).round(2).tolist(), strict=True))


def row_times_s(rows: Any) -> Any:
    """Of one row, or of a table's: the frame's time, or else the window's middle."""
    return rows["time_s"] if "time_s" in rows else (rows["start_s"] + rows["end_s"]) / 2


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
