"""Which way a head faces."""

import numpy as np

from fer.faces.geometry import project_head


def head_pose(points: np.ndarray) -> np.ndarray:
    """(..., 3) degrees from (..., 68, 2): yaw to the right, pitch upwards, roll clockwise."""
    x, y, z, _ = project_head(points)
    roll = np.angle(x)
    level = np.exp(-1j * roll)
    down, back = y * level, z * level
    pitch = np.arctan2(back.imag, down.imag)
    yaw = np.arctan2(down.real * np.sin(pitch) - back.real * np.cos(pitch), abs(x))
    return np.degrees(np.stack([yaw, pitch, roll], axis=-1))
