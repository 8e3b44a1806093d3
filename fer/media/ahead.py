"""Decoding on another core than the one that looks at the frames."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from fer.media.frame import Frame

_FRAMES_AHEAD = 4


def read_ahead(frames: Iterator[Frame]) -> Iterator[Frame]:
    """The same frames, and any error in its place among them."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, frames, None) for _ in range(_FRAMES_AHEAD))
        while frame := coming.popleft().result():
            coming.append(thread.submit(next, frames, None))
            yield frame
