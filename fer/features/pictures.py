"""Stored crops as pictures of the size that a network takes."""

import struct
from collections.abc import Iterable
from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import Field

from fer.faces.track import CROP_PX, FACE_PX

# A multiple of 8 keeps a crop's margin a whole number of pixels.
SizePx = Annotated[int, Field(ge=16, multiple_of=8)]

# JPEG decodes straight to a fraction of its size, several times faster.
_REDUCTIONS = {
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    1: cv2.IMREAD_GRAYSCALE,
}
_FRAME_HEADER = b"\xff\xc0"  # its height follows five bytes on


def decode(crops: Iterable[bytes], size_px: int, colour: bool = False) -> np.ndarray:
    """(frames, channels, side, side) uint8, RGB or gray: `size_px` of face inside its margin."""
    side = size_px * CROP_PX // FACE_PX
    pictures = [_resized(_decoded(crop, side, colour), side) for crop in crops]
    return np.stack(pictures).reshape(len(pictures), side, side, -1).transpose(0, 3, 1, 2)


def _decoded(crop: bytes, least_px: int, colour: bool) -> np.ndarray:
    (stored_px,) = struct.unpack_from(">H", crop, crop.index(_FRAME_HEADER) + 5)
    by = next((by for by in (4, 2) if stored_px % by == 0 and stored_px // by >= least_px), 1)
    flags = _REDUCTIONS[by] | (cv2.IMREAD_COLOR_RGB if colour else 0)
    picture = cv2.imdecode(np.frombuffer(crop, np.uint8), flags)
    assert picture is not None
    return picture


def _resized(picture: np.ndarray, side: int) -> np.ndarray:
    interpolation = cv2.INTER_AREA if len(picture) >= side else cv2.INTER_LINEAR
    return cv2.resize(picture, (side, side), interpolation=interpolation)


def centre[Array: Any](pictures: Array, size_px: int) -> Array:
    """Of a NumPy array or a tensor."""
    margin = (pictures.shape[-1] - size_px) // 2
    return pictures[..., margin : margin + size_px, margin : margin + size_px]
