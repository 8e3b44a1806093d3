"""Whether a face can be read, and if not, why.

Only the size is judged in the frame's pixels. The rest is judged on a small aligned patch, so
that it is the same at any resolution.
"""

import math
from enum import IntEnum

import cv2
import numpy as np

from fer.faces.pose import head_frame, head_pose
from fer.faces.roi import Roi, as_complex


class Unclear(IntEnum):
    """The codes in `Track.unclear`. They are stored, so they keep their numbers."""

    NO = 0
    UPSIDE_DOWN = 1
    SMALL = 2
    DARK = 3
    BLURRED = 4
    COVERED = 5
    TURNED_AWAY = 6


CAUSES = (  # by code
    "",
    "the face is upside down; try --sideways",
    "the face is too small",
    "the face is too dark",
    "the face is too blurred",
    "the face is covered",
    "the face is turned too far to the side",
)

_MOST_ROLL = math.radians(135)
_PROFILE_DEG = 40  # beyond this yaw, it is the head itself that hides half of the face
_LEAST_EYE_DISTANCE_PX = 13  # between the outer corners
_LEAST_HIGHLIGHT = 40  # gray level. Well-lit dark skin reaches twice that
_LEAST_SHARPNESS = 0.52  # fine detail, as a share of coarse detail
_LEAST_BALANCE = 0.2  # detail in the mouth as a share of that in the eyes, and the other way round
_LEAST_MOUTH_IF_UNSURE = 0.38
_OTHER_MATERIAL = 0.15  # difference in chroma between the upper and the lower face
_LEAST_LIP_REDNESS = 0.035
_LEAST_LIP_LINE = 0.45  # its depth, against the detail in the eyes

_PATCH_PX = 32
_PATCH_SIDE = 1.7  # outer-eye distances
_SHADOW = 16  # added before logarithms, so that noise in shadows stays small

# Places on the face, each halfway between two landmarks.
_UPPER_SKIN = np.array([(27, 27), (28, 28), (21, 27), (22, 27), (21, 22)])
_LOWER_SKIN = np.array([(3, 31), (13, 35), (4, 48), (12, 54), (8, 57), (30, 30)])
_LIPS = np.array([(50, 61), (52, 63), (56, 65), (57, 66), (58, 67)])
_LIP_LINE = np.array([(48, 48), (60, 60), (61, 67), (62, 66), (63, 65), (64, 64), (54, 54)])
_PLACES = np.concatenate([_UPPER_SKIN, _LOWER_SKIN, _LIPS, _LIP_LINE])


def commonest_cause(codes: np.ndarray) -> str:
    """Of the unclear rows of a track; empty if all are clear."""
    return CAUSES[np.bincount(codes[codes > 0], minlength=1).argmax()]


def judge(rgb: np.ndarray, points: np.ndarray, unsure: bool) -> Unclear:
    """`unsure`: the landmark network has its doubts, so that less evidence of a cover will do."""
    centre, unit = map(complex, head_frame(points))
    if abs(np.angle(unit)) > _MOST_ROLL:
        return Unclear.UPSIDE_DOWN
    if abs(unit) < _LEAST_EYE_DISTANCE_PX:
        return Unclear.SMALL
    patch = _Patch(rgb, points, Roi(centre, unit * _PATCH_SIDE))
    if patch.highlight() < _LEAST_HIGHLIGHT:
        return Unclear.DARK
    if patch.sharpness() < _LEAST_SHARPNESS:
        return Unclear.BLURRED
    if patch.is_covered(unsure):
        return Unclear.TURNED_AWAY if abs(head_pose(points)[0]) > _PROFILE_DEG else Unclear.COVERED
    return Unclear.NO


class _Patch:
    def __init__(self, rgb: np.ndarray, points: np.ndarray, roi: Roi) -> None:
        self._rgb = roi.thumbnail(rgb, _PATCH_PX).astype(np.float32)
        self._gray = cv2.cvtColor(self._rgb, cv2.COLOR_RGB2GRAY)
        places = (as_complex(points) - roi.centre) / roi.edge + (0.5 + 0.5j)
        self._yx = (np.array([places.imag, places.real]) * _PATCH_PX).clip(0, _PATCH_PX - 1)
        self._inner = self._around(17, 68)

    def highlight(self) -> float:
        """The brightest parts, as the mean would call dark skin dark."""
        levels = np.sort(self._gray[self._inner], axis=None)
        return levels[int(0.95 * len(levels))]

    def sharpness(self) -> float:
        fine, coarse = (cv2.GaussianBlur(self._gray, (0, 0), sigma) for sigma in (1, 2.5))
        return _rms((self._gray - fine)[self._inner]) / _rms((fine - coarse)[self._inner])

    def is_covered(self, unsure: bool) -> bool:
        levels = np.log(self._gray + _SHADOW)
        detail = levels - cv2.GaussianBlur(levels, (0, 0), 1.2)
        eyes = _rms(detail[self._around(36, 48, rows=1)])
        balance = _rms(detail[self._around(48, 68, columns=1)]) / eyes
        least = _LEAST_MOUTH_IF_UNSURE if unsure else _LEAST_BALANCE
        if not least < balance < 1 / _LEAST_BALANCE:
            return True

        rows, columns = (self._yx[:, _PLACES].sum(-1) / 2).astype(int)
        colours = np.log(self._rgb[rows, columns] + _SHADOW)
        chroma = colours - colours.sum(1, keepdims=True) / 3
        upper, lower, lips = chroma[:5], chroma[5:11], chroma[11:16]
        red, green, _ = lips.sum(0) / len(lips) - _median(lower)
        if red - green > _LEAST_LIP_REDNESS and not unsure:
            return False
        # A mask hides all of the lower face. A beard or lipstick leaves some skin.
        unlike_skin = np.sort(np.linalg.norm(chroma[5:16] - _median(upper), axis=1))
        if unlike_skin[1] > _OTHER_MATERIAL:
            return True
        if unsure and self._is_lopsided(detail, lower):
            return True
        # A hand has the colour of skin, but neither red lips nor a line between them.
        line = abs(detail[rows[16:], columns[16:]].mean()) / eyes
        return unsure and red - green <= _LEAST_LIP_REDNESS and line < _LEAST_LIP_LINE

    def _is_lopsided(self, detail: np.ndarray, lower_skin: np.ndarray) -> bool:
        """Whether one side of the face lacks its eye, or the other side's colour."""
        left, right = _rms(detail[self._around(36, 42)]), _rms(detail[self._around(42, 48)])
        cheeks = np.linalg.norm(lower_skin[[0, 2]] - lower_skin[[1, 3]], axis=1)
        return min(left, right) < _LEAST_BALANCE * max(left, right) or min(cheeks) > _OTHER_MATERIAL

    def _around(self, first: int, end: int, rows: int = 0, columns: int = 0) -> tuple[slice, slice]:
        """The pixels that hold these landmarks, with a margin."""
        y, x = self._yx[:, first:end].astype(int).tolist()
        return (
            slice(max(min(y) - rows, 0), max(y) + rows + 1),
            slice(max(min(x) - columns, 0), max(x) + columns + 1),
        )


def _rms(values: np.ndarray) -> float:
    return cv2.norm(values) / math.sqrt(values.size) + 1e-3


def _median(rows: np.ndarray) -> np.ndarray:
    return np.sort(rows, axis=0)[len(rows) // 2]  # ten times quicker than NumPy's on so few
