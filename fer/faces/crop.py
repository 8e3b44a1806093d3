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


def crop_roi(points: np.ndarray, method: Method) -> Roi:
    centre, unit = head_frame(points)
    side = abs(unit) * _BROWS_TO_CHIN * CROP_PX / FACE_PX
    return Roi(complex(centre), complex(side * level_direction(points, method)))


def crop_face(rgb: np.ndarray, points: np.ndarray, method: Method) -> bytes:
    """A colour JPEG, CROP_PX square, whose central FACE_PX are the face."""
    bgr = cv2.cvtColor(crop_roi(points, method).cut(rgb, CROP_PX), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


class LazyCrop:
    """Holds on to its frame until it is first called."""

    def __init__(self, rgb: np.ndarray, points: np.ndarray, method: Method) -> None:
        self._crop: bytes | partial[bytes] = partial(crop_face, rgb, points, method)

    def __call__(self) -> bytes:
        if not isinstance(self._crop, bytes):
            self._crop = self._crop()
        return self._crop
