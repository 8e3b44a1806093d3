"""Sizes past which a clip is refused before it can use up time or memory."""

from fer.media.frame import MediaError

MAX_PIXELS = 80_000_000  # 8K video has 33 million
MAX_FRAMES = 1_000_000  # nine hours at 30 frames/s


def check_size(source: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise MediaError(f"{source}: {width}x{height} is past the limit of {MAX_PIXELS:,} pixels")


def check_length(source: object, frames: int) -> None:
    if frames > MAX_FRAMES:
        raise MediaError(f"{source}: past the limit of {MAX_FRAMES:,} frames")
