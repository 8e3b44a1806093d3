"""Which way a head faces."""

import numpy as np

from fer.faces.geometry import project_head


def head_pose(shape: np.ndarray) -> np.ndarray:
    """(..., 3) degrees: yaw to the picture's right, pitch upwards, roll clockwise.

    `shape` is (..., 68, 2) points or a (..., 468, 3) mesh.
    """
    x, y, z, _ = project_head(shape)
    roll = np.angle(x)
    level = np.exp(-1j * roll)
    nose = -z * level
    yaw = np.arctan2(nose.real, abs(x))
    pitch = np.arctan2(-nose.imag, (y * level).imag)
    return np.degrees(np.stack([yaw, pitch, roll], axis=-1))
