"""From footage to what a model looks at, by the rules of its training."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from fer.faces.clip import Detection, Follower, TrackedFrame, as_track
from fer.faces.detect import is_face_crop, load_backend
from fer.faces.pose import is_frontal
from fer.faces.track import Track
from fer.features import sampling
from fer.features.inputs import Arrays, Frames
from fer.inference.columns import Status
from fer.inference.options import Options
from fer.inference.sources import Source
from fer.inference.windows import Window, frame_windows, sliding_windows, whole_clip
from fer.models.card import Card
from fer.recipes.labels import Refusal, Sighting

_STILLS_WINDOW_S = 0.5  # stills have no duration to take a window's length from
_HELD_FRAME_BYTES = 128 << 20  # six seconds at 640x360


@dataclass(frozen=True)
class Sample:
    """One face in one window."""

    detections: list[Detection]
    seen: Track
    usable: Track
    refusal: Refusal | None

    @property
    def face(self) -> int:
        return self.detections[0].face.id

    @property
    def area(self) -> float:
        """Summed over its frames."""
        return np.prod(self.seen.boxes[:, 2:] - self.seen.boxes[:, :2], 1).sum()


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
        yield from map(self.follower(cropped, _HELD_FRAME_BYTES).update, frames)

    def follower(self, cropped: bool, held_bytes: int) -> Follower:
        enlarge = self.card.format_version == 1
        return Follower(self.card.preprocessing.align, cropped, held_bytes, enlarge)

    @property
    def length_s(self) -> float:
        """Of a window. Frame by frame, a model of stills needs none around the frame."""
        stills_s = 0 if self.options.per_frame else _STILLS_WINDOW_S
        return self.options.window_s or self.card.preprocessing.window_s or stills_s

    def windows(self, frames: Iterable[TrackedFrame]) -> Iterator[Window]:
        if self.options.clip:
            return whole_clip(frames)
        if self.options.per_frame:
            return frame_windows(frames, self.length_s)
        return sliding_windows(frames, self.length_s, self.options.step_s)

    def samples(self, window: Window) -> Iterator[Sample]:
        for detections in window.faces:
            track = as_track(detections)
            rows, refusal = self._usable_rows(track, window)
            yield Sample(detections, track, track.take(rows), refusal)

    def inputs(self, sample: Sample) -> Arrays:
        """One input, unless the model knows only stills: it is never shown frames together."""
        track = sample.usable
        if self.card.task.shape != "still":
            return self.input.batch([track])
        count = max(round(self.length_s / _STILLS_WINDOW_S), 1)
        rows = sampling.stills(track) if self.options.clip else sampling.stills(track, count)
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
