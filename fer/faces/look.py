"""A head's coarse colours: enough to tell the people in one scene apart, not to recognise them."""

import cv2
import numpy as np

from fer.faces.square import Square

_CELLS = 8
_WITH_HAIR = 1.2
_DARK = 16  # added before the logarithm, so that noise in shadows stays small
_BRIGHTNESS_WEIGHT = 0.25

# Values of `look_distance`.
ALIKE = 0.06  # the same person, wherever they turn up
SIMILAR = 0.1  # the same person a moment later, if nothing covers them
UNLIKE = 0.2  # someone else, even in the same place


def look_of(rgb: np.ndarray, square: Square) -> np.ndarray:
    head = square.scaled(_WITH_HAIR).sample(rgb, 4 * _CELLS)
    cells = cv2.resize(head, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
    return np.log(cells.ravel() + np.float32(_DARK))


def look_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Made of medians, so that a hand over part of the face or a change of light counts little."""
    middle = len(first) // 2
    difference = np.sort(first - second)
    brightness = difference[middle]
    pattern = np.sort(abs(difference - brightness))[middle]
    return float(pattern + _BRIGHTNESS_WEIGHT * abs(brightness))
