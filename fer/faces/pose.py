"""Where a head is, how large, and which way it faces. Every function takes (..., 68, 2) points."""

import numpy as np

from fer.faces.roi import as_complex, as_xy
from fer.faces.settings import FrontalSettings, Method

# Landmarks are counted from 0. Left and right are as seen in the picture.
LEFT_EYE_OUTER, LEFT_EYE_INNER, RIGHT_EYE_INNER, RIGHT_EYE_OUTER = 36, 39, 42, 45
NOSE = 33  # the paper's nose tip


# A typical head, in outer-eye distances: x to the right, y down, z away from the camera.
# The origin is the middle of the face, halfway from brows to chin.
RIGID_HEAD = {
    0: (-0.75, -0.57, 0.45),  # temples
    16: (0.75, -0.57, 0.45),
    1: (-0.75, -0.22, 0.59),
    15: (0.75, -0.22, 0.59),
    27: (0.0, -0.54, -0.24),  # nose
    28: (0.0, -0.38, -0.35),
    29: (0.0, -0.24, -0.48),
    33: (0.0, 0.02, -0.32),
    36: (-0.5, -0.47, 0.0),  # eye corners
    45: (0.5, -0.47, 0.0),
    39: (-0.2, -0.46, -0.06),
    42: (0.2, -0.46, -0.06),
}
_RIGID = np.array(list(RIGID_HEAD))
_LEAST_SQUARES = np.linalg.pinv(np.array([(*place, 1) for place in RIGID_HEAD.values()]))


def project_head(points: np.ndarray) -> np.ndarray:
    """The best affine view of RIGID_HEAD: its x, y and z axes and its origin, as places."""
    view = as_complex(_LEAST_SQUARES @ points.take(_RIGID, axis=-2))
    return view.transpose(-1, *range(view.ndim - 1))


def head_frame(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle of the face, and the line from eye to eye if the head faced the camera.

    Both are complex. The squares of three perpendicular axes' projections have the same sum
    in every pose, so turning or nodding leaves the size as it is.
    """
    x, y, z, origin = project_head(points)
    size = np.sqrt((abs(x) ** 2 + abs(y) ** 2 + abs(z) ** 2) / 2)
    return origin, size * np.exp(1j * np.angle(x))


def normalise_shape(points: np.ndarray) -> np.ndarray:
    """Without position, size and roll: in outer-eye distances from the middle of the face."""
    origin, unit = (part[..., None] for part in head_frame(points))
    return as_xy((as_complex(points) - origin) / unit)


def head_pose(points: np.ndarray) -> np.ndarray:
    """(..., 3) degrees from (..., 68, 2): yaw to the right, pitch upwards, roll clockwise."""
    x, y, z, _ = project_head(points)
    roll = np.angle(x)
    level = np.exp(-1j * roll)
    down, back = y * level, z * level
    pitch = np.arctan2(back.imag, down.imag)
    yaw = np.arctan2(down.real * np.sin(pitch) - back.real * np.cos(pitch), abs(x))
    return np.degrees(np.stack([yaw, pitch, roll], axis=-1))


def level_direction(points: np.ndarray, method: Method) -> np.ndarray:
    """The complex unit that `method` turns to point right, for (..., 68, 2) points."""
    places = as_complex(points)
    left, right = places[..., LEFT_EYE_OUTER], places[..., RIGHT_EYE_OUTER]
    across = right - left if method == "eyes" else (places[..., NOSE] - (left + right) / 2) / 1j
    return np.exp(1j * np.angle(across))


def is_frontal(points: np.ndarray, method: Method, settings: FrontalSettings) -> np.ndarray:
    """Whether, in the levelled face, the nose tip lies between the inner eye corners."""
    across = (as_complex(points) / level_direction(points, method)[..., None]).real
    left, nose, right = (across[..., point] for point in (LEFT_EYE_INNER, NOSE, RIGHT_EYE_INNER))
    slack = settings.margin * (right - left)
    return (left - slack <= nose) & (nose <= right + slack)
