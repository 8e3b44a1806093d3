"""A face's shape and motion over a sample, in numbers that no mirror or frame rate changes."""

import numpy as np
from numpy.typing import ArrayLike

from fer.faces.pose import head_frame, head_pose
from fer.faces.track import Track
from fer.features import sampling
from fer.features.geometry import DISTANCES, distances
from fer.features.inputs import Arrays, Frames
from fer.models.hybrid.closeup import close_up
from fer.recipes.labels import MOMENT_S

MEASURES = "face_shape", "face_motion", "head_motion"

_PERCENTILES = 10, 50, 90  # the extremes, without blinks and tracking slips
# Less motion than this is the landmarks' jitter. In outer-eye distances, or radians.
_LEAST_SPREAD, _LEAST_PATH = 1e-3, 1e-2
_HELD_SPREAD = 3e-3  # a face whose distances vary less, on average, holds its expression
_FACE_COLUMNS = len(DISTANCES)


class MeasuresAndCloseUps(Frames):
    """The measures and, for a backbone, close-ups or plain crops as `frames`."""

    close_ups: bool
    crops: bool = False
    format_1_centre: list[float] | None = None  # the means that such a model saw in training

    def load(self, track: Track, rng: np.random.Generator | None = None) -> Arrays:
        arrays = measure(track, self.format_1_centre)
        if self.close_ups:
            rows = self.rows(track, rng)
            faces = {r: close_up(track.crops[r], track.points[r], self.size_px) for r in {*rows}}
            arrays["frames"] = np.stack([faces[row] for row in rows])
        return arrays | (super().load(track, rng) if self.crops else {})


def measure(track: Track, format_1_centre: list[float] | None = None) -> Arrays:
    """The motion of a moment, or of a held expression, is NaN."""
    pose = np.radians(head_pose(track.points))
    middle, unit = head_frame(track.points)
    place = middle / abs(unit).mean()
    actions = distances(track.points)
    head = np.column_stack([pose, place.real, place.imag, np.log(abs(unit))])
    smooth = sampling.smoothed(track, np.hstack([actions, head]))
    is_held = smooth[:, :_FACE_COLUMNS].std(0).mean() < _HELD_SPREAD
    if format_1_centre:
        face_motion, head_motion = _format_1_motion(actions, head, np.array(format_1_centre))
    else:
        actions, head = np.hsplit(smooth, [_FACE_COLUMNS])
        low, median, high = np.percentile(actions, (5, 50, 95), axis=0)
        face_motion = np.append(_log_spread([high - median, median - low]), _path(actions))
        head_motion = np.append(_log_spread(head.std(0)), _path(head))
    # Unknown, not zero: else all that stands still would read as the class that moves least.
    if is_held or np.ptp(track.times_s) < MOMENT_S:
        face_motion[:] = head_motion[:] = np.nan
    measures = (
        np.percentile(actions, _PERCENTILES, axis=0).ravel(),
        face_motion,
        np.append(head_motion, head[:, 1].mean()),  # and how far it is bowed
    )
    return {name: m.astype(np.float32) for name, m in zip(MEASURES, measures, strict=True)}


def _log_spread(spread: ArrayLike) -> np.ndarray:
    """People differ by factors."""
    return np.log(np.add(spread, _LEAST_SPREAD))


def _path(series: np.ndarray) -> np.ndarray:
    """The way that each column travels, and whether early (-1) or late (1). Neither has a tempo."""
    steps = abs(np.diff(series, axis=0))
    length = steps.sum(0) + _LEAST_PATH
    return np.append(np.log(length), np.linspace(-1, 1, len(steps)) @ steps / length)


def _format_1_motion(actions: np.ndarray, head: np.ndarray, centre: np.ndarray) -> list[np.ndarray]:
    """Spreads and speeds. Those speeds were taken between frames, at a rate that no card records.

    So each is put as far from its training mean as the spread is.
    """
    motions, start = [], len(_PERCENTILES) * _FACE_COLUMNS
    for series in actions, head:
        spread = _log_spread(series.std(0))
        usual_spread, usual_speed = centre[start:][: 2 * len(spread)].reshape(2, -1)
        motions.append(np.append(spread, usual_speed + spread - usual_spread))
        start += 2 * len(spread)
    return motions
