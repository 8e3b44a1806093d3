"""The distances on a face that expressions change, in outer-eye distances."""

import numpy as np

from fer.faces.pose import normalise_shape

_INNER_BROWS, _MID_BROWS, _OUTER_BROWS = [21, 22], [19, 24], [17, 26]
_INNER_EYES, _OUTER_EYES = [39, 42], [36, 45]
_UPPER_LIDS, _LOWER_LIDS = [37, 38, 43, 44], [41, 40, 47, 46]
_NOSTRILS, _NOSE, _CHIN = [31, 35], [33], [8]
_MOUTH_CORNERS = [48, 54]
_UPPER_LIP, _UPPER_LIP_INSIDE, _LOWER_LIP_INSIDE, _LOWER_LIP = [51], [62], [66], [57]

# The mean distance between matching points,
_SPANS = {
    "inner_brow_to_eye": (_INNER_BROWS, _INNER_EYES),
    "mid_brow_to_eye": (_MID_BROWS, _INNER_EYES),
    "outer_brow_to_eye": (_OUTER_BROWS, _OUTER_EYES),
    "between_lids": (_UPPER_LIDS, _LOWER_LIDS),
    "nostril_to_eye": (_NOSTRILS, _INNER_EYES),
    "lip_corner_to_eye": (_MOUTH_CORNERS, _OUTER_EYES),
    "lip_to_nose": (_UPPER_LIP, _NOSE),
    "upper_lip": (_UPPER_LIP, _UPPER_LIP_INSIDE),
    "between_lips": (_UPPER_LIP_INSIDE, _LOWER_LIP_INSIDE),
    "lower_lip": (_LOWER_LIP_INSIDE, _LOWER_LIP),
    "lip_to_chin": (_LOWER_LIP, _CHIN),
    "nose_to_chin": (_NOSE, _CHIN),
    "between_brows": (_INNER_BROWS[:1], _INNER_BROWS[1:]),
    "between_nostrils": (_NOSTRILS[:1], _NOSTRILS[1:]),
    "between_lip_corners": (_MOUTH_CORNERS[:1], _MOUTH_CORNERS[1:]),
}
# and how far the first points lie below the second.
_DROPS = {
    "inner_below_outer_brow": (_INNER_BROWS, _OUTER_BROWS),
    "upper_lid_below_corners": (_UPPER_LIDS, _INNER_EYES + _OUTER_EYES),
    "lower_lid_below_corners": (_LOWER_LIDS, _INNER_EYES + _OUTER_EYES),
    "corners_below_upper_lip": (_MOUTH_CORNERS, _UPPER_LIP),
    "corners_below_lip_line": (_MOUTH_CORNERS, _UPPER_LIP_INSIDE + _LOWER_LIP_INSIDE),
}
DISTANCES = (*_SPANS, *_DROPS)  # stored models count on this order


def distances(points: np.ndarray, names: tuple[str, ...] = DISTANCES) -> np.ndarray:
    """(frames, names) from (frames, 68, 2)."""
    shape = normalise_shape(points)

    def distance(name: str) -> np.ndarray:
        if name in _SPANS:
            first, second = _SPANS[name]
            return np.linalg.norm(shape[:, first] - shape[:, second], axis=-1).mean(1)
        first, second = _DROPS[name]
        return shape[:, first, 1].mean(1) - shape[:, second, 1].mean(1)

    return np.column_stack([*map(distance, names)])
