"""The aligned picture of a face that every model sees."""

from functools import partial

import cv2
import numpy as np

from fer.faces.pose import head_frame, level_direction
from fer.faces.roi import Roi
from fer.faces.settings import Method
from fer.faces.track import CROP_PX, FACE_PX

_BROWS_TO_CHIN = 1.7  # outer-eye distances, with room for raised brows and a dropped jaw
_JPEG_QUALITY = 95
_SMALL_PX = 100


def crop_roi(points: np.ndarray, method: Method) -> Roi:
    centre, unit = head_frame(points)
    side = abs(unit) * _BROWS_TO_CHIN * CROP_PX / FACE_PX
    return Roi(complex(centre), complex(side * level_direction(points, method)))


def crop_face(rgb: np.ndarray, points: np.ndarray, method: Method, enlarge: bool = False) -> bytes:
    """A square JPEG of up to CROP_PX, never larger than its source, and gray if that is.

    `enlarge` makes it CROP_PX whatever the source, as models of format 1 saw it in training.
    Their LBP codes can tell the difference.
    """
    roi = crop_roi(points, method)
    side = CROP_PX if enlarge else max(int(min(CROP_PX, roi.side, max(rgb.shape[:2]))), 1)
    if side > _SMALL_PX:
        pixels = roi.cut(rgb, side - side % 4)  # JPEG decodes that to a half or a quarter
    else:
        pixels = roi.cut(rgb, side, cv2.INTER_CUBIC)  # slower, but it has no detail to spare
    red, green, blue = cv2.split(pixels)
    gray = np.array_equal(red, green) and np.array_equal(green, blue)
    pixels = green if gray else cv2.merge([blue, green, red])
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


class LazyCrop:
    """Holds on to its frame until it is first called."""

    def __init__(self, rgb: np.ndarray, points: np.ndarray, method: Method, enlarge: bool) -> None:
        self._crop: bytes | partial[bytes] = partial(crop_face, rgb, points, method, enlarge)

    def __call__(self) -> bytes:
        if not isinstance(self._crop, bytes):
            self._crop = self._crop()
        return self._crop
