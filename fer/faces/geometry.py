"""Where a head is and how large, from the points that expressions do not move.

Every function takes (..., 68, 2) points.
"""

import numpy as np

from fer.faces.square import as_complex, as_xy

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
