"""Stored crops as pictures of the size that a network takes."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from fer.faces.track import CROP_PX, FACE_PX

# JPEG decodes straight to a fraction of its size, several times faster.
_REDUCTIONS = {
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    1: cv2.IMREAD_GRAYSCALE,
}


def decode(crops: Iterable[bytes], size_px: int, colour: bool = False) -> np.ndarray:
    """(frames, channels, side, side) uint8, RGB or gray: `size_px` of face inside its margin."""
    side = size_px * CROP_PX // FACE_PX
    flags = next(flag for by, flag in _REDUCTIONS.items() if CROP_PX // by >= side or by == 1)
    flags |= cv2.IMREAD_COLOR_RGB if colour else 0
    pictures = []
    for crop in crops:
        picture = cv2.imdecode(np.frombuffer(crop, np.uint8), flags)
        assert picture is not None
        pictures.append(cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA))
    return np.stack(pictures).reshape(len(pictures), side, side, -1).transpose(0, 3, 1, 2)


def centre[Array: Any](pictures: Array, size_px: int) -> Array:
    """Of a NumPy array or a tensor."""
    margin = (pictures.shape[-1] - size_px) // 2
    return pictures[..., margin : margin + size_px, margin : margin + size_px]
