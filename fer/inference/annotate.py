"""A copy of the footage with each face's box, id and expression drawn on it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from fer.inference.columns import BOX, Row, Status, cause_of, caveats, row_times_s
from fer.inference.signature import SIGNATURE
from fer.media.frame import ASSUMED_FRAMES_PER_S, Frame, MediaError
from fer.media.kinds import is_image
from fer.media.writer import VideoWriter
from fer.runtime.files import atomic

_COLOURS = ((255, 214, 10), (86, 200, 255), (255, 140, 200), (120, 230, 130), (255, 150, 60))
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FONT_UNIT_PX = 700  # the frame height at which the font has its natural size
_SMALLEST_FONT = 0.4


def annotate(
    frames: Iterator[Frame], boxes: Iterator[Row], predictions: pd.DataFrame, out: Path
) -> None:
    """`boxes` are in the order of the frames. `out` is a video, or a picture of the first."""
    drawn = _drawn(_readable(frames), boxes, predictions)
    opening = list(islice(drawn, 2))
    if is_image(out):
        (text := PngInfo()).add_text("Comment", SIGNATURE)
        with atomic(out) as scratch:
            Image.fromarray(opening[0].rgb).save(
                scratch, quality=92, comment=SIGNATURE, pnginfo=text
            )
        return
    step_s = opening[-1].time_s or 1 / ASSUMED_FRAMES_PER_S
    with VideoWriter(out, max(1 / step_s, 1), comment=SIGNATURE) as writer:
        for frame in chain(opening, drawn):
            writer.write(frame.rgb, frame.time_s)


def _drawn(frames: Iterator[Frame], boxes: Iterator[Row], rows: pd.DataFrame) -> Iterator[Frame]:
    captions = {face: _Captions(own) for face, own in rows.groupby("face")}
    notes, box = caveats(rows), next(boxes, None)
    for frame in frames:
        rgb = frame.rgb.copy()
        while box and box["frame"] == frame.number:
            own = captions.get(box["face"])
            _draw_face(rgb, box, own.at(frame.origin_s + frame.time_s) if own else "")
            box = next(boxes, None)
        if notes:
            _draw_text(rgb, notes, 0, len(rgb), _WHITE)
        yield replace(frame, rgb=rgb)


class _Captions:
    """One face's answers. Windows overlap, so a frame gets the one whose middle is nearest."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self._starts, self._ends = rows["start_s"].to_numpy(), rows["end_s"].to_numpy()
        middles = row_times_s(rows).to_numpy()
        self._changes = (middles[:-1] + middles[1:]) / 2
        surest = rows.filter(regex="^p_").max(axis=1)
        self._texts = [
            f"{label} {share:.0%}" if status == Status.OK else cause_of(status, problem)
            for status, problem, label, share in zip(
                rows["status"], rows["problem"], rows["label"], surest, strict=True
            )
        ]

    def at(self, time_s: float) -> str:
        row = int(self._changes.searchsorted(time_s))
        return self._texts[row] if self._starts[row] <= round(time_s, 6) <= self._ends[row] else ""


def _readable(frames: Iterator[Frame]) -> Iterator[Frame]:
    with suppress(MediaError):  # the table tells where and why it ends
        yield from frames


def _draw_face(rgb: np.ndarray, box: Row, caption: str) -> None:
    left, top, right, bottom = (round(box[side]) for side in BOX)
    colour = _COLOURS[box["face"] % len(_COLOURS)]
    cv2.rectangle(rgb, (left, top), (right, bottom), colour, max(1, len(rgb) // 240))
    _draw_text(rgb, f"#{box['face']} {caption}".strip(), left, top, colour)


def _draw_text(rgb: np.ndarray, text: str, left: int, bottom: int, colour: tuple[int, ...]) -> None:
    """On a filled strip, moved into the frame where it would stick out."""
    scale = max(len(rgb) / _FONT_UNIT_PX, _SMALLEST_FONT)
    weight, padding = max(1, round(scale)), round(10 * scale)
    (width, height), _ = cv2.getTextSize(text, _FONT, scale, weight)
    width, height = width + 2 * padding, height + 2 * padding
    left, bottom = max(0, min(left, rgb.shape[1] - width)), max(bottom, height)
    cv2.rectangle(rgb, (left, bottom - height), (left + width, bottom), colour, cv2.FILLED)
    origin = left + padding, bottom - padding
    cv2.putText(rgb, text, origin, _FONT, scale, _BLACK, weight, cv2.LINE_AA)
