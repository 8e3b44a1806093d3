"""Intensity levels for clips that run from neutral to a peak."""

import numpy as np

from fer.faces.pose import normalise_shape

DERIVED_LEVELS = ["low", "normal", "high", "very high"]


def level_frames(points: np.ndarray) -> dict[int, int]:
    """Per level, the frame nearest to 1/4, 2/4 and 3/4 of the landmarks' way, then the last frame.

    A level that the face jumps past gets no frame, rather than another level's.
    """
    moved = _moved(points)
    top = len(DERIVED_LEVELS) - 1
    position = moved[:-1] / max(moved[-1], 1e-9) * len(DERIVED_LEVELS) - 1
    chosen = {}
    for level in range(top):
        distance = np.abs(position - level)
        if (distance < 0.5).any():
            chosen[level] = int(distance.argmin())
    return chosen | {top: len(points) - 1}


def farthest_frame(points: np.ndarray) -> int:
    """The peak of a clip that opens neutral."""
    return int(_moved(points).argmax())


def _moved(points: np.ndarray) -> np.ndarray:
    shapes = normalise_shape(points)
    return np.linalg.norm((shapes - shapes[0]).reshape(len(shapes), -1), axis=1)
