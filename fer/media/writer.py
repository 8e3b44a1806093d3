"""Writing H.264 video."""

from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from fer.runtime.files import atomic

_TICK_S = Fraction(1, 90_000)
_BT601 = 6  # FFmpeg's number for the colour matrix that the conversion below uses


class VideoWriter:
    """An MP4 file that appears whole or not at all, with the same bytes for the same frames.

    Players need even sizes, so an odd width or height gains a copy of its last column or row.
    """

    def __init__(
        self, path: Path, frames_per_s: float = 25, crf: int = 18, comment: str = ""
    ) -> None:
        self._path, self._comment = path, comment
        self._rate = Fraction(frames_per_s).limit_denominator(1001)
        self._crf = crf
        self._last_tick: int | None = None
        self._reformatter = VideoReformatter()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            scratch = stack.enter_context(atomic(self._path))
            options = {"movflags": "+faststart", "fflags": "+bitexact"}
            self._container = stack.enter_context(
                av.open(scratch, "w", "mp4", container_options=options)
            )
            if self._comment:
                self._container.metadata["comment"] = self._comment
            # B-frames misstate the duration at uneven frame rates; mbtree is not repeatable.
            tuning = {"crf": str(self._crf), "preset": "veryfast", "bf": "0", "mbtree": "0"}
            self._stream = self._container.add_stream("libx264", self._rate, tuning)
            self._encoder = self._stream.codec_context
            self._encoder.time_base = _TICK_S
            self._encoder.colorspace = _BT601
            self._encoder.thread_count = 1
            stack.push(self._flush)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def write(self, rgb: np.ndarray, time_s: float | None = None) -> None:
        """Without `time_s`, a frame follows the last at the frame rate. The first sets the size."""
        height, width = rgb.shape[:2]
        if height % 2 or width % 2:
            rgb = np.pad(rgb, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        if self._last_tick is None:
            self._encoder.height, self._encoder.width = rgb.shape[:2]
        frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
        size = self._encoder.width, self._encoder.height
        frame = self._reformatter.reformat(frame, *size, "yuv420p", threads=1)
        frame.time_base = _TICK_S
        frame.pts = self._last_tick = self._tick(time_s)
        frame.duration = self._period()
        self._container.mux(self._stream.encode(frame))

    def _period(self) -> int:
        return round(1 / (self._rate * _TICK_S))

    def _tick(self, time_s: float | None) -> int:
        if time_s is None:
            return 0 if self._last_tick is None else self._last_tick + self._period()
        tick = round(time_s / _TICK_S)
        return tick if self._last_tick is None else max(tick, self._last_tick + 1)

    def _flush(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            if self._last_tick is None:
                raise ValueError(f"{self._path}: a video needs at least one frame")
            self._container.mux(self._stream.encode(None))
