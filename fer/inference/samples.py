"""From footage to what a model looks at, by the rules of its training."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from fer.faces.clip import TrackedFrame, as_track, follow_faces
from fer.faces.detect import is_face_crop, load_backend
from fer.faces.pose import is_frontal
from fer.faces.track import Track
from fer.features import sampling
from fer.features.inputs import Arrays, Frames
from fer.inference.columns import Status
from fer.inference.sources import Source
from fer.inference.windows import Window, sliding_windows, whole_clip
from fer.models.card import Card
from fer.recipes.labels import Refusal, Sighting
from fer.runtime.errors import FerError

_STILLS_WINDOW_S = 0.5  # stills have no duration to take a window's length from
_HELD_FRAME_BYTES = 128 << 20  # six seconds at 640x360
_SHORTEST_WINDOW_S = 0.01


@dataclass(frozen=True)
class Options:
    """`Predictor.predict` explains each one."""

    clip: bool = False
    window_s: float | None = None
    cropped: bool = False
    sideways: bool = False

    def __post_init__(self) -> None:
        if self.window_s is None:
            return
        if self.clip:
            raise FerError("choose either one answer per clip or a window length, not both")
        if not _SHORTEST_WINDOW_S <= self.window_s < math.inf:
            raise FerError(f"a window lasts {_SHORTEST_WINDOW_S} s or more, not {self.window_s}")


@dataclass(frozen=True)
class Sample:
    """One face in one window."""

    face: int
    seen: Track
    usable: Track
    refusal: Refusal | None
    is_largest: bool


@dataclass(frozen=True)
class Sampler:
    card: Card
    input: Frames
    needs_clips: bool
    options: Options

    def tracked(self, source: Source) -> Iterator[TrackedFrame]:
        align, cropped = self.card.preprocessing.align, self.options.cropped
        frames = source.frames(align, self.options.sideways)
        if self.card.preprocessing.cropped and source.is_still and not cropped:
            picture = next(frames)
            cropped = bool(is_face_crop(load_backend(align.backend), picture.rgb))
            frames = chain([picture], frames)
        enlarge = self.card.format_version == 1
        yield from follow_faces(frames, align, cropped, _HELD_FRAME_BYTES, enlarge)

    def windows(self, frames: Iterable[TrackedFrame]) -> Iterator[Window]:
        if self.options.clip:
            return whole_clip(frames)
        length_s = self.options.window_s or self.card.preprocessing.window_s or _STILLS_WINDOW_S
        return sliding_windows(frames, length_s)

    def samples(self, window: Window) -> Iterator[Sample]:
        tracks = [as_track(detections) for detections in window.faces]
        areas = [np.prod(track.boxes[:, 2:] - track.boxes[:, :2], 1).sum() for track in tracks]
        for place, (detections, track) in enumerate(zip(window.faces, tracks, strict=True)):
            rows, refusal = self._usable_rows(track, window)
            is_largest = place == np.argmax(areas)
            yield Sample(detections[0].face.id, track, track.take(rows), refusal, is_largest)

    def inputs(self, sample: Sample) -> Arrays:
        """One input, unless the model knows only stills: it is never shown frames together."""
        track = sample.usable
        if self.card.task.shape != "still":
            return self.input.batch([track])
        rows = sampling.stills(track) if self.options.clip else sampling.segments(track, 1)
        return self.input.batch([track.take([row]) for row in rows])

    def _usable_rows(self, track: Track, window: Window) -> tuple[np.ndarray, Refusal | None]:
        trained = self.card.preprocessing
        seen = Sighting(
            track.times_s - window.start_s,
            is_frontal(track.points, trained.align.method, trained.frontal),
            track.unclear,
            window.frame_count,
            window.end_s - window.start_s,
        )
        # A window is as long as what the rules left of a clip, so it is not halved again.
        shape = trained.clip_shape if self.options.clip else self.card.task.shape
        rows, refusal = trained.labels.usable_rows(seen, shape)
        if self.needs_clips and window.frame_count == 1:
            return rows, Refusal(Status.TOO_SHORT, "this model needs more than one frame")
        return rows, refusal
