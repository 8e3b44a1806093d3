"""Live use: one frame in, its faces' rows out."""

import math
from collections import deque

from fer.faces.clip import TrackedFrame
from fer.features.inputs import Arrays
from fer.inference.columns import Row, Status, prediction_schema
from fer.inference.network import Network
from fer.inference.options import Options
from fer.inference.pixels import ColourOrder, Picture, as_rgb
from fer.inference.reading import Reading
from fer.inference.windows import frame_window
from fer.media.frame import Frame
from fer.runtime.errors import FerError


class Stream:
    """One camera or recording. It keeps only the latest window, and serves one thread."""

    def __init__(self, network: Network, options: Options, baseline: Arrays | None) -> None:
        self._reading = reading = Reading(network, options, baseline)
        self._follower = reading.sampler.follower(options.cropped, held_bytes=0)
        self._columns = [*prediction_schema(reading.answers, options)][1:]
        self._held: deque[TrackedFrame] = deque()

    def push(
        self, frame: Picture, time_s: float, colour_order: ColourOrder | None = None
    ) -> list[Row]:
        """A dict for each face in this frame, with the columns of `per_frame=True`.

        Args:
            frame: A uint8 array of shape (height, width[, 3]), a Pillow image or a picture's bytes.
            time_s: When it was taken, on any clock that runs forward.
            colour_order: Of an array, which needs it. OpenCV's is "bgr".
        """
        reading, last = self._reading, self._held[-1] if self._held else None
        rgb, time_s = as_rgb("the frame", frame, colour_order), float(time_s)
        if not math.isfinite(time_s) or (last and time_s - reading.origin_s <= last.time_s):
            raise FerError(f"time_s must grow from frame to frame, and {time_s} does not")
        reading.origin_s = reading.origin_s if last else time_s
        number, elapsed_s = last.number + 1 if last else 0, time_s - reading.origin_s
        self._held.append(reading.observe(self._follower.update(Frame(number, elapsed_s, rgb))))
        while self._held[0].time_s < elapsed_s - reading.sampler.length_s:
            self._held.popleft()
        frame_s = elapsed_s - last.time_s if last else 0
        rows = reading.rows(frame_window(self._held, self._held[-1], frame_s))
        rows = map(reading.smoother.trailing, rows) if reading.smoother else rows
        return [
            {name: row.get(name) for name in self._columns} | {"status": str(row["status"])}
            for row in rows
            if row["status"] != Status.NO_FACE
        ]
