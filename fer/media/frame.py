"""What every decoder yields, and when it refuses a file."""

import io
from dataclasses import dataclass

import numpy as np

from fer.runtime.errors import FerError

ASSUMED_FRAMES_PER_S = 25  # where a clip states no times
MAX_PIXELS = 80_000_000  # 8K video has 33 million
MAX_FRAMES = 1_000_000  # nine hours at 30 frames/s

# One black pixel. A GIF is both a picture and a video.
_INTACT_GIF = b"GIF89a\1\0\1\0\x80\0\0\0\0\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"

type Timed = tuple[float, np.ndarray]  # seconds since a recording's first frame, and RGB pixels


@dataclass(frozen=True)
class Frame:
    number: int  # counted from 0
    time_s: float  # since the clip's first frame
    rgb: np.ndarray  # (height, width, 3) uint8, upright, with square pixels
    origin_s: float = 0.0  # of the clip's first frame, in the recording that it is a span of


class MediaError(FerError):
    """A clip that cannot be read."""


def check_size(source: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise MediaError(f"{source}: {width}x{height} is past the limit of {MAX_PIXELS:,} pixels")


def check_length(source: object, frames: int) -> None:
    if frames > MAX_FRAMES:
        raise MediaError(f"{source}: past the limit of {MAX_FRAMES:,} frames")


def intact_file() -> io.BytesIO:
    """The control for a decoder's verdict: if this file fails too, the user's is not to blame."""
    return io.BytesIO(_INTACT_GIF)
