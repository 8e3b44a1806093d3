"""The time of each `stream.push`, and the memory after the first and the last minute.

python -m benchmarks.stream clip.mp4 [--minutes 10]
"""

import time
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import psutil
import typer

import fer
from fer.media.clips import Clip, read_frames

_FRAMES_PER_S = 30


def main(clip: Path, minutes: int = 10, model: str = "builtin", measures: bool = False) -> None:
    """The clip is enlarged to 720p, and played forwards and backwards, on one thread."""
    cv2.setNumThreads(1)
    frames = [cv2.resize(frame.rgb[..., ::-1], (1280, 720)) for frame in read_frames(Clip(clip))]
    played = islice(cycle(frames + frames[::-1]), minutes * 60 * _FRAMES_PER_S)
    stream, times_ms, memory_mb, ids = fer.load(model).stream(measures=measures), [], [], set()
    for number, frame in enumerate(played):
        started = time.perf_counter()
        rows = stream.push(frame, number / _FRAMES_PER_S, colour_order="bgr")
        times_ms.append(1000 * (time.perf_counter() - started))
        ids |= {row["face"] for row in rows}
        if (number + 1) % (60 * _FRAMES_PER_S) == 0:
            memory_mb.append(psutil.Process().memory_info().rss / 1e6)
    print("median {:.1f} ms, 95% {:.1f}, 99% {:.1f}".format(*np.percentile(times_ms, (50, 95, 99))))
    print(
        f"{memory_mb[0]:.0f} MB after one minute, {memory_mb[-1]:.0f} at the end; ids: {len(ids)}"
    )


if __name__ == "__main__":
    typer.run(main)
