"""A face's shape and motion over a sample, in numbers that a mirror does not change."""

import numpy as np

from fer.faces.pose import head_frame, head_pose, normalise_shape
from fer.faces.track import Track
from fer.features.inputs import Arrays, Frames
from fer.models.hybrid.closeup import close_up
from fer.recipes.labels import MOMENT_S

_INNER_BROWS, _MID_BROWS, _OUTER_BROWS = [21, 22], [19, 24], [17, 26]
_INNER_EYES, _OUTER_EYES = [39, 42], [36, 45]
_UPPER_LIDS, _LOWER_LIDS = [37, 38, 43, 44], [41, 40, 47, 46]
_NOSTRILS, _NOSE, _CHIN = [31, 35], [33], [8]
_MOUTH_CORNERS = [48, 54]
_UPPER_LIP, _UPPER_LIP_INSIDE, _LOWER_LIP_INSIDE, _LOWER_LIP = [51], [62], [66], [57]

# What facial action units move: the mean distance between matching points,
_DISTANCES = [
    (_INNER_BROWS, _INNER_EYES),
    (_MID_BROWS, _INNER_EYES),
    (_OUTER_BROWS, _OUTER_EYES),
    (_UPPER_LIDS, _LOWER_LIDS),
    (_NOSTRILS, _INNER_EYES),
    (_MOUTH_CORNERS, _OUTER_EYES),
    (_UPPER_LIP, _NOSE),
    (_UPPER_LIP, _UPPER_LIP_INSIDE),
    (_UPPER_LIP_INSIDE, _LOWER_LIP_INSIDE),
    (_LOWER_LIP_INSIDE, _LOWER_LIP),
    (_LOWER_LIP, _CHIN),
    (_NOSE, _CHIN),
    *((pair[:1], pair[1:]) for pair in (_INNER_BROWS, _NOSTRILS, _MOUTH_CORNERS)),
]
# and how far the first points lie below the second.
_DROPS = [
    (_INNER_BROWS, _OUTER_BROWS),
    (_UPPER_LIDS, _INNER_EYES + _OUTER_EYES),
    (_LOWER_LIDS, _INNER_EYES + _OUTER_EYES),
    (_MOUTH_CORNERS, _UPPER_LIP),
    (_MOUTH_CORNERS, _UPPER_LIP_INSIDE + _LOWER_LIP_INSIDE),
]

MEASURES = "face_shape", "face_motion", "head_motion"

_PERCENTILES = 10, 50, 90  # the extremes, without blinks and tracking slips
# Less motion than this is the landmarks' jitter. In outer-eye distances, or radians.
_LEAST_SPREAD, _LEAST_SPEED_PER_S = 1e-3, 3e-3


class MeasuresAndCloseUps(Frames):
    """The measures and, for a backbone, close-ups as `frames`."""

    close_ups: bool

    def load(self, track: Track, rng: np.random.Generator | None = None) -> Arrays:
        arrays = measure(track.points, track.times_s)
        if self.close_ups:
            rows = self.rows(track, rng)
            faces = {r: close_up(track.crops[r], track.points[r], self.size_px) for r in {*rows}}
            arrays["frames"] = np.stack([faces[row] for row in rows])
        return arrays


def measure(points: np.ndarray, times_s: np.ndarray) -> dict[str, np.ndarray]:
    """From (frames, 68, 2) points. The motion of too few frames is NaN."""
    actions = _actions(normalise_shape(points))
    pose = np.radians(head_pose(points))
    middle, unit = head_frame(points)
    place = middle / abs(unit).mean()
    head = np.column_stack([pose, place.real, place.imag, np.log(abs(unit))])
    measures = (
        np.percentile(actions, _PERCENTILES, axis=0).ravel(),
        _motion(actions, times_s),
        np.append(_motion(head, times_s), pose[:, 1].mean()),  # and how far it is bowed
    )
    return {name: m.astype(np.float32) for name, m in zip(MEASURES, measures, strict=True)}


def _actions(shape: np.ndarray) -> np.ndarray:
    distances = [np.linalg.norm(shape[:, a] - shape[:, b], axis=-1).mean(1) for a, b in _DISTANCES]
    drops = [shape[:, a, 1].mean(1) - shape[:, b, 1].mean(1) for a, b in _DROPS]
    return np.column_stack(distances + drops)


def _motion(series: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """How far and how fast each column moves, as logarithms: people differ by factors."""
    # Unknown, not zero: else stills and derived neutrals would be told apart by their length.
    if np.ptp(times_s) < MOMENT_S:
        return np.full(2 * series.shape[1], np.nan)
    speed = abs(np.diff(series, axis=0)).sum(0) / np.ptp(times_s)
    return np.log(np.append(series.std(0) + _LEAST_SPREAD, speed + _LEAST_SPEED_PER_S))
