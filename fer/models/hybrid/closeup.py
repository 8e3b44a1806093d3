"""A crop, stretched so that eyes, nose and mouth lie in the same place for every face."""

import cv2
import numpy as np

from fer.faces.crop import crop_roi
from fer.faces.roi import as_complex, as_xy
from fer.faces.track import CROP_PX, FACE_PX
from fer.features.pictures import decode

_INNER_FACE = slice(17, None)  # all points but the jaw's
# The close-up's width and height, in standard deviations of those points: brows to chin.
_EXTENT = np.array([4.8, 4.0])
_LOWERED_BY = 0.08  # of its height, as most points lie in the upper face


def close_up(crop: bytes, points: np.ndarray, size_px: int) -> np.ndarray:
    """(3, side, side) uint8 RGB: `size_px` of face inside a margin, as from `decode`."""
    # A crop levelled by the nose is turned a little about the same centre, which moves no region.
    square = crop_roi(points, "eyes")
    places = as_xy((as_complex(points[_INNER_FACE]) - square.centre) / square.edge)
    extent = places.std(0) * _EXTENT
    middle = places.mean(0) + extent * (0, _LOWERED_BY)

    picture = decode([crop], FACE_PX, colour=True)[0].transpose(1, 2, 0)
    width, height = (extent * CROP_PX * CROP_PX / FACE_PX).round().clip(1).astype(int).tolist()
    region = cv2.getRectSubPix(picture, (width, height), ((middle + 0.5) * CROP_PX - 0.5).tolist())
    side = size_px * CROP_PX // FACE_PX
    return cv2.resize(region, (side, side), interpolation=cv2.INTER_AREA).transpose(2, 0, 1)
