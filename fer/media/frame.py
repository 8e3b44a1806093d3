"""What every decoder yields, and what it raises."""

from dataclasses import dataclass

import numpy as np

from fer.runtime.errors import FerError


class MediaError(FerError):
    """A clip that cannot be read."""


@dataclass(frozen=True)
class Frame:
    number: int  # counted from 0
    time_s: float  # since the clip's first frame
    rgb: np.ndarray  # (height, width, 3) uint8, upright, with square pixels
