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
    down, back = y * level, z * level
    pitch = np.arctan2(back.imag, down.imag)
    yaw = np.arctan2(down.real * np.sin(pitch) - back.real * np.cos(pitch), abs(x))
    return np.degrees(np.stack([yaw, pitch, roll], axis=-1))
